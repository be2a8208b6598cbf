//! Whether redaction can have hidden what a step's checks needed. Only then may an attempt bring
//! its own verdict.

use super::state::Judge;
use crate::journal::redact::MARK;
use crate::suite::rules::REDACTED_EARLIER;
use serde_json::Value;

fn has_placeholder(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(MARK),
        Value::Array(items) => items.iter().any(has_placeholder),
        Value::Object(fields) => {
            (fields.iter()).any(|(key, field)| key.contains(MARK) || has_placeholder(field))
        }
        _ => false,
    }
}

impl Judge {
    pub(super) fn may_be_redacted(&self, request: &Value, reply: &Value) -> bool {
        let (plan, scope) = (&self.plan, &self.scope);
        let vars = self.begin.iter().flat_map(|begin| begin.vars.values());
        let results = (0..plan.steps.len()).filter_map(|step| scope.result(step));
        let mut earlier = vars.chain(scope.context.values()).chain(results);
        !plan.secrets.is_empty()
            || [request, reply].into_iter().any(has_placeholder)
            || plan.rules.has(REDACTED_EARLIER)
                && (plan.has_placeholder || earlier.any(has_placeholder))
    }
}
