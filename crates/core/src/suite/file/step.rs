//! One step as a suite writes it.

use super::{Cel, Values};
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::error::Problem;
use crate::suite::schema::dynamic;
use crate::suite::typed::{
    Dynamic, FromNode, HasShortForm, KeyedMap, OneOrMore, OrShort, Spelled, keys,
};
use crate::suite::values::{Period, Text, UserRegex};
use crate::suite::yaml::{Node, Pair};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};
use std::borrow::Cow;

/// The keys that a step can have in place of an action.
const CONTAINERS: [&str; 4] = ["use", "parallel", "steps", "let"];
/// The keys that need an action.
const CHECK_KEYS: [&str; 11] = [
    "expect", "assert", "check", "until", "holds", "timeout", "claim", "proves", "identity",
    "hint", "snapshot",
];

keys! {
    /// One action, and what must be true of its result.
    pub struct StepKeys {
        /// Its result is `steps.ID` from then on.
        id: Option<Spelled<String>>,
        /// Shown in progress and failures.
        name: Option<Spelled<String>>,
        /// CEL over vars, matrix, data, args, item and os: whether the lane has this step.
        r#if: Option<Cel>,
        /// CEL over earlier results. If it is false, the step is left out and has no result.
        when: Option<Cel>,
        /// Repeats the step for each `item` of this list.
        each: Option<Dynamic<Vec<Value>>>,
        /// Runs a group of steps.
        r#use: Spelled<String>,
        /// The group's arguments.
        with: Values,
        /// Runs these steps at once.
        parallel: Vec<StepSpec>,
        /// Runs these steps in order, as one step.
        steps: Vec<StepSpec>,
        /// Names values for the steps that follow it.
        r#let: Values,
        /// Fields of the result and what they must be.
        expect: Option<Dynamic<Map<String, Value>>>,
        /// CEL over `result`; anything but true fails.
        assert: OneOrMore<Spelled<String>>,
        /// `false` switches off what the action expects by default, such as exit status 0.
        check: Option<Dynamic<bool>>,
        /// A file that holds what the result must be.
        snapshot: Option<OrShort<SnapshotSpec>>,
        /// Text to show if a check fails, such as how to reproduce it.
        hint: Option<Spelled<Text>>,
        /// Repeats until the checks hold.
        until: Option<Dynamic<Period>>,
        /// Repeats for this long; the checks must hold each time.
        holds: Option<Dynamic<Period>>,
        /// For one attempt.
        timeout: Option<Dynamic<Period>>,
        /// This reply claims a completion, which a later step `proves`.
        claim: Option<OrShort<ClaimSpec>>,
        proves: OneOrMore<Spelled<String>>,
        /// Values of `result` that name the running subject. A change is a restart.
        identity: KeyedMap<Spelled<String>>,
    }

    pub struct ClaimSpec {
        #[schemars(required)]
        name: Spelled<String>,
        /// CEL over `result`: whether this reply claims completion. By default, a step that passes does.
        when: Option<Cel>,
    }

    pub struct SnapshotSpec {
        #[schemars(required)]
        file: Spelled<String>,
        /// CEL over `result`; by default its data, or else its text.
        of: Option<Cel>,
        /// Fields whose values do not count, such as `id` or `items.createdAt`.
        mask: Option<Dynamic<Vec<String>>>,
        /// Regular expressions for parts of texts that do not count.
        mask_text: Option<Dynamic<Vec<UserRegex>>>,
    }
}

impl HasShortForm for ClaimSpec {
    const MAIN_KEY: &str = "name";
    type Short = String;
}

impl HasShortForm for SnapshotSpec {
    const MAIN_KEY: &str = "file";
    type Short = String;
}

#[derive(Debug)]
pub struct StepSpec {
    keys: StepKeys,
    /// A step that makes no sense is an error only in a lane that has it.
    pub kind: Result<StepKind, Problem>,
}

#[derive(Debug)]
pub enum StepKind {
    Action(ActionSpec),
    Use,
    Parallel,
    Steps,
    Let,
}

#[derive(Debug)]
pub struct ActionSpec {
    pub action: Action,
    /// Where the action's key stands.
    pub span: Span,
    pub request: Node,
    /// An `expect` or `assert` with nothing in it.
    pub empty_check: Option<Problem>,
}

impl std::ops::Deref for StepSpec {
    type Target = StepKeys;

    fn deref(&self) -> &StepKeys {
        &self.keys
    }
}

impl Default for StepSpec {
    fn default() -> Self {
        Self::from_node(Node::default())
    }
}

impl FromNode for StepSpec {
    fn from_node(node: Node) -> Self {
        Self {
            kind: kind_of(&node),
            keys: StepKeys::from_node(node),
        }
    }
}

impl StepSpec {
    /// None for a step of another kind.
    pub fn request_of(&self, action: Action) -> Option<&Node> {
        match &self.kind {
            Ok(StepKind::Action(own)) if own.action == action => Some(&own.request),
            _ => None,
        }
    }

    /// Whether it would check anything. A group is taken to.
    pub fn has_checks(&self) -> bool {
        let has_own = self.expect.is_some() || self.snapshot.is_some();
        match &self.kind {
            _ if has_own || !self.assert.0.is_empty() || !self.proves.0.is_empty() => true,
            Ok(StepKind::Action(own)) => !own.action.about().defaults.is_empty(),
            Ok(StepKind::Use) => true,
            _ => self
                .steps
                .iter()
                .chain(&self.parallel)
                .any(Self::has_checks),
        }
    }
}

fn action_of(pair: &Pair) -> Option<Action> {
    Action::writable().find(|action| action.name() == pair.key)
}

fn kind_of(node: &Node) -> Result<StepKind, Problem> {
    let pairs = || node.pairs().iter();
    let mut mains =
        pairs().filter(|pair| action_of(pair).is_some() || CONTAINERS.contains(&&*pair.key));
    let Some(main) = mains.next() else {
        let names = Vec::from_iter(Action::writable().map(Action::name).chain(CONTAINERS));
        let problem = node.span.problem("this step has no action");
        return Err(problem.help(format!("add one of: {}", names.join(", "))));
    };
    if let Some(second) = mains.next() {
        let problem = format!("this step already has the action `{}`", main.key);
        return Err(second
            .span
            .problem(problem)
            .help("start another step with `- `"));
    }
    let is_misplaced = |pair: &&Pair| match &*pair.key {
        "with" => main.key != "use",
        "id" | "each" | "when" => main.key == "let",
        key => CHECK_KEYS.contains(&key) && action_of(main).is_none(),
    };
    if let Some(pair) = pairs().find(is_misplaced) {
        let problem = format!("`{}` has no meaning on a `{}` step", pair.key, main.key);
        let problem = pair.span.problem(problem);
        return Err(match (&*pair.key, &*main.key) {
            ("expect" | "assert", "use") => problem
                .help("put the check on a step of the group, and pass what it expects in `with`"),
            _ => problem,
        });
    }
    let is_an_empty_check = |Pair { key, value, .. }: &&Pair| {
        ["expect", "assert"].contains(&&**key)
            && value.pairs().is_empty()
            && value.items().is_empty()
    };
    Ok(match (action_of(main), &*main.key) {
        (Some(action), _) => StepKind::Action(ActionSpec {
            action,
            span: main.span,
            request: main.value.clone(),
            empty_check: pairs().find(is_an_empty_check).map(|pair| {
                let problem = format!("an empty `{}` checks nothing", pair.key);
                pair.span
                    .problem(problem)
                    .help("name what must be true, or remove it")
            }),
        }),
        (None, "use") => StepKind::Use,
        (None, "parallel") => StepKind::Parallel,
        (None, "let") => StepKind::Let,
        (None, _) => StepKind::Steps,
    })
}

impl JsonSchema for StepSpec {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = StepKeys::json_schema(generator).to_value();
        for action in Action::writable() {
            let mut request = dynamic(action.schema(generator));
            request.insert("description".to_owned(), action.about().help.into());
            schema["properties"][action.name()] = request.to_value();
        }
        Schema::try_from(schema).unwrap_or_default()
    }
}
