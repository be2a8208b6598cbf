//! A request as far as it is known.

use crate::journal::json::stringify;
use crate::journal::redact::MARK;
use crate::suite::template::{Scope, Template};
use serde_json::Value;
use std::borrow::Cow;

/// Stands for what is not known yet, or is the lane's own. Nothing that holds it is a credential.
pub const GAP: &str = MARK;

pub fn outline<'a>(template: &'a Template, scope: &'a Scope) -> Cow<'a, Value> {
    let owned = |part| outline(part, scope).into_owned();
    Cow::Owned(match template {
        Template::Map(pairs) => (pairs.iter())
            .map(|(key, part)| (key.clone(), owned(part)))
            .collect(),
        Template::List(items) => items.iter().map(owned).collect(),
        Template::Text(parts) => {
            let spelled = |part| stringify(&outline(part, scope)).into_owned();
            String::from_iter(parts.iter().map(spelled)).into()
        }
        _ => return (template.render(scope, None)).unwrap_or_else(|_| Cow::Owned(GAP.into())),
    })
}
