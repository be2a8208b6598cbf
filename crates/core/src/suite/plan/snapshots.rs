//! Plans a step's `snapshot`.

use super::planner::Planner;
use super::step::Snapshot;
use crate::suite::actions::About;
use crate::suite::error::Problem;
use crate::suite::user_files::decode_lines;
use crate::suite::values::Pattern;
use crate::suite::yaml::Node;

/// The var by which `run --update-snapshots` reaches the planner. No suite can declare it.
pub const UPDATE: &str = "--update-snapshots";

impl Planner<'_> {
    pub(super) fn snapshot(&mut self, node: &Node, action: &About) -> Result<Snapshot, Problem> {
        let named = node.get("file").unwrap_or(node);
        let file = self.typed::<String>(Some(named))?;
        let file = (self.suite.beside(named.span, &file)).ok_or_else(|| {
            named
                .span
                .problem("this must be a plain path, relative to this file")
        })?;
        let stored = self.suite.sources.get(&file).map(decode_lines).transpose();
        let stored =
            stored.map_err(|cause| named.span.problem(format!("cannot read {file}: {cause}")))?;
        let has = |field| action.fields.contains(&field);
        let parsed = ["data", "json"].into_iter().find(|field| has(field));
        let plain = ["text", "stdout", "value", "files"]
            .into_iter()
            .find(|field| has(field));
        let usual = match (parsed, plain) {
            (Some(parsed), Some(plain)) => {
                format!("has(result.{parsed}) ? result.{parsed} : result.{plain}")
            }
            (Some(only), None) | (None, Some(only)) => format!("result.{only}"),
            (None, None) => "result".to_owned(),
        };
        self.typed::<Vec<Pattern>>(node.get("mask_text"))?;
        Ok(Snapshot {
            of: match node.get("of") {
                Some(of) => self.condition(of)?,
                None => self.expression(&usual, node.span)?,
            },
            mask: self.typed(node.get("mask"))?,
            mask_text: self.typed(node.get("mask_text"))?,
            is_updated: self.inputs.vars.contains_key(UPDATE),
            stored: stored.map(Into::into),
            span: node.span,
            file,
        })
    }
}
