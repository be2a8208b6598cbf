//! The secrets that are known before a lane starts.

use super::outline::{GAP, outline};
use crate::journal::json::stringify;
use crate::journal::redact::env_files::{self, Reach};
use crate::journal::redact::places::{self, Author, Credential};
use crate::journal::redact::{Redactor, looks};
use crate::suite::actions::Action;
use crate::suite::plan::Plan;
use crate::suite::source::Origin;
use crate::suite::template::Scope;
use crate::suite::{Suite, user_files};
use serde_json::{Map, Value, json};

pub struct Planned {
    pub redactor: Redactor,
    /// All that the suite's files and vars say, and where the lane starts.
    spelled: String,
}

/// The names that expressions read of `env`, and whether one of them is nothing but that name.
fn variables(plan: &Plan) -> impl Iterator<Item = (&String, bool)> {
    plan.expressions.iter().flat_map(|(program, _)| {
        let read = program.references.iter().filter(|read| read.root == "env");
        read.filter_map(|read| Some((read.key.as_ref()?, program.path.is_some())))
    })
}

/// `env` as expressions read it. A variable that is not set is empty.
pub fn environment(plan: &Plan) -> Map<String, Value> {
    let value = |name| Value::from(std::env::var(name).unwrap_or_default());
    (variables(plan).map(|(name, _)| (name.clone(), value(name)))).collect()
}

/// One that is not set, although no expression has another value for that case.
pub fn missing_variable(plan: &Plan) -> Option<&String> {
    let mut needed = variables(plan).filter(|(_, is_alone)| *is_alone);
    needed.find_map(|(name, _)| std::env::var_os(name).is_none().then_some(name))
}

impl Planned {
    pub fn of(suite: &Suite, vars: &Map<String, Value>, plan: &Plan) -> Self {
        let cwd = std::env::current_dir().unwrap_or_default();
        let (files, folder) = match &suite.sources.origin {
            Origin::Disk(folder) => {
                let files = suite.sources.tree().0;
                let texts = files
                    .values()
                    .flat_map(|bytes| user_files::possible_texts(bytes));
                (texts.collect::<Vec<_>>(), folder)
            }
            Origin::Memory(..) => (suite.texts().map(str::to_owned).collect(), &cwd),
        };
        let env = environment(plan);
        let asked = suite.asked.iter().map(|(_, step)| step);
        let given = vars
            .values()
            .chain(env.values())
            .chain(asked)
            .map(stringify);
        let given = given.chain([cwd.to_string_lossy(), folder.to_string_lossy()]);
        let mut known = Self {
            redactor: Redactor::default(),
            spelled: files.join("\n") + "\n" + &Vec::from_iter(given).join("\n"),
        };
        let declared = suite.secrets();
        let declared =
            Vec::from_iter(declared.map(|it| (it, std::env::var(it).unwrap_or_default())));
        for (name, value) in &declared {
            known.redactor.add(name, value);
        }
        // A program prints the password of an address by itself.
        (declared.iter()).for_each(|(_, value)| known.redactor.learn(value));
        for (name, value) in &env {
            (known.redactor).learn_all(&places::in_variable(name, &stringify(value)));
        }
        let changes = plan.witnesses.iter().map(|witness| &witness.set);
        for vars in [vars, &suite.vars()].into_iter().chain(changes) {
            (known.redactor).learn_all(&places::in_map(vars, Author::User));
        }
        known.learn_requests(plan, env);
        for text in &files {
            // Comments, scripts and expressions are no plainer than a subject's output.
            (known.redactor).learn_all(&places::in_text(text, Author::Subject));
        }
        for folder in [&cwd, folder] {
            let found = env_files::around(folder, Reach::Near);
            found.iter().for_each(|found| known.learn_from_file(found));
        }
        known
    }

    /// Whether the stored suite, or the journal's first entry, has this text unless it is redacted.
    pub fn spells(&self, text: &str) -> bool {
        memchr::memmem::find(self.spelled.as_bytes(), text.as_bytes()).is_some()
    }

    fn learn_requests(&mut self, plan: &Plan, env: Map<String, Value>) {
        let mut scope = Scope::default();
        scope.context.insert("env".to_owned(), env.into());
        for root in ["work", "nonce", "cwd", "lane"] {
            scope.context.insert(root.to_owned(), json!(GAP));
        }
        for (root, names) in [("ports", &plan.ports), ("secrets", &plan.secrets)] {
            (names.iter()).for_each(|name| scope.set(root, name, json!(GAP)));
        }
        scope.set("suite", "dir", json!(GAP));
        for step in &plan.steps {
            if step.action == Action::Start {
                let service = step.request.known_text("service").unwrap_or_default();
                let url = format!("http://{GAP}");
                scope.set("services", &service, json!({ "url": url, "port": GAP }));
            }
            for found in places::in_value("", &outline(&step.request, &scope), Author::User) {
                // What is pieced together would still be in the stored suite, piece by piece.
                let may_be_escaped = |c: char| !c.is_ascii_graphic() || "\"'\\".contains(c);
                if !self.redactor.knows(&found.value)
                    && (found.value.contains(may_be_escaped) || self.spells(&found.value))
                {
                    self.redactor.learn_all([&found]);
                }
            }
        }
    }

    /// A password is often the project's own name, which its paths and its suite need to stay whole.
    fn learn_from_file(&mut self, found: &Credential) {
        match !looks::is_random(&found.value) && self.spells(&found.value) {
            true => self.redactor.learn_in_place(found),
            false => self.redactor.guess(found),
        }
    }
}
