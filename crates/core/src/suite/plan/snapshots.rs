//! Plans a step's `snapshot`.

use super::planner::Planner;
use super::step::Snapshot;
use crate::suite::actions::About;
use crate::suite::error::Problem;
use crate::suite::file::SnapshotSpec;
use crate::suite::user_files::decode_lines;

impl Planner<'_> {
    pub(super) fn snapshot(
        &mut self,
        spec: &SnapshotSpec,
        action: &About,
    ) -> Result<Snapshot, Problem> {
        let (named, file) = (&spec.file, self.known(&spec.file)?);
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
        let patterns = self.or_default(&spec.mask_text)?;
        Ok(Snapshot {
            of: match &spec.of {
                Some(of) => self.condition(of)?,
                None => self.expression(&usual, spec.span)?,
            },
            mask: self.or_default(&spec.mask)?,
            mask_text: patterns
                .iter()
                .map(|one| one.0.as_str().to_owned())
                .collect(),
            is_updated: self.inputs.options.updates_snapshots,
            stored: stored.map(Into::into),
            span: spec.span,
            file,
        })
    }
}
