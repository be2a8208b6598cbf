//! The suite that `init --build` writes, and what it says about it.

use super::project::with_slashes;
use super::recipes::{Recipe, Rewrites};
use super::trial::Built;
use crate::cli::Exit;
use crate::cli::init::{Args, next};
use crate::report::text;
use crate::suite::writing::{flow, inert, scalar, string};
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

/// A recipe that has built a copy of `root`.
pub(super) struct Working {
    pub root: PathBuf,
    pub recipe: Recipe,
    pub built: Built,
    pub warnings: Vec<String>,
}

#[derive(serde::Serialize)]
pub(super) struct Draft {
    #[serde(skip)]
    pub text: String,
    kind: &'static str,
    setup: Vec<String>,
    configure: Vec<String>,
    command: Vec<String>,
    outputs: Vec<String>,
    waive: Map<String, Value>,
    warnings: Vec<String>,
}

/// The project as the suite in `folder` finds it, in any clone.
fn project_var(project: &Path, folder: &Path) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (to, from) = (real(project), real(folder));
    let mut ways = from.ancestors().enumerate();
    match ways.find_map(|(up, shared)| Some((up, to.strip_prefix(shared).ok()?))) {
        Some((up, down)) => {
            let way = PathBuf::from_iter(std::iter::repeat_n(Path::new(".."), up).chain([down]));
            let text = format!("${{{{ suite.dir }}}}/{}", inert(&with_slashes(&way)));
            scalar(text.trim_end_matches('/'))
        }
        // They are on two drives.
        None => string(&project.to_string_lossy()),
    }
}

fn reason_to_rebuild(recipe: &Recipe, built: &Built) -> Option<&'static str> {
    match recipe.rewrites {
        Rewrites::AreExpected(reason) if built.rewritten > 0 => Some(reason),
        Rewrites::AllAreExpected if built.rewritten == built.outputs.products.len() => {
            Some("the command builds everything from scratch each time")
        }
        _ => None,
    }
}

impl Draft {
    /// `folder` is where the suite will lie.
    pub fn new(found: Working, folder: &Path) -> Self {
        let Working {
            root,
            recipe,
            built,
            warnings,
        } = found;
        let waived = reason_to_rebuild(&recipe, &built);
        let waive =
            Map::from_iter(waived.map(|reason| ("nothing-to-do".to_owned(), reason.into())));
        let mut text = "extends: build-contract\n".to_owned();
        if !recipe.requires.is_empty() {
            let tools = recipe
                .requires
                .iter()
                .map(|tool| ((*tool).to_owned(), json!("*")));
            text += &format!("requires: {}\n", flow(&Map::from_iter(tools).into()));
        }
        if !recipe.caches.is_empty() {
            text += &format!("caches: {}\n", flow(&json!(recipe.caches)));
        }
        text += &format!("\nvars:\n  project: {}\n", project_var(&root, folder));
        let filled = |value: Value| (value != json!([]) && value != json!({})).then_some(value);
        let vars = [
            ("setup", filled(json!(recipe.setup)), " # runs once"),
            (
                "configure",
                filled(json!(recipe.configure)),
                " # comes before each clean build",
            ),
            ("command", filled(json!(recipe.command)), ""),
            ("env", filled(json!(recipe.env)), ""),
            ("outputs", filled(json!(built.outputs.paths)), ""),
            (
                "ignore",
                filled(json!(built.outputs.ignore)),
                " # neither sources nor compared",
            ),
            (
                "keep",
                recipe.keep.as_ref().map(|keep| json!(keep)),
                " # copied although git ignores it",
            ),
            ("waive", filled(json!(waive)), ""),
        ];
        for (name, value, comment) in vars {
            text.extend(value.map(|value| format!("  {name}: {}{comment}\n", flow(&value))));
        }
        if waive.is_empty() {
            text += "  # waive: { FINDING: REASON }\n";
        }
        text += "  # history: 5\n";
        Self {
            text,
            kind: recipe.kind,
            setup: recipe.setup,
            configure: recipe.configure,
            command: recipe.command,
            outputs: built.outputs.paths,
            waive,
            warnings,
        }
    }

    pub fn conclude(&self, args: &Args) -> Exit {
        for warning in &self.warnings {
            text::err(&text::inert(&format!("warning: {warning}")));
        }
        if args.json {
            let mut facts = json!(self);
            facts["file"] = args.file.to_string_lossy().into();
            text::json(&facts);
            return Exit::Passed;
        }
        text::out(&format!("wrote {}: {}", args.file.display(), self.kind));
        text::out(&text::inert(&format!(
            "outputs: {}",
            self.outputs.join(", ")
        )));
        for (name, reason) in &self.waive {
            text::out(&format!(
                "waived {name}: {}",
                reason.as_str().unwrap_or_default()
            ));
        }
        next(&args.file);
        Exit::Passed
    }
}
