//! CEL: parsing within limits, the names that an expression reads, and evaluation over JSON.

pub mod allowance;
mod culprit;
mod empty;
mod error;
mod false_parts;
mod functions;
mod guards;
mod names;
mod numbers;
mod reads;
pub mod regexes;
mod syntax;
mod values;

pub use empty::Origins;
pub use error::{Error, SyntaxError};
pub use false_parts::{FalsePart, Relation};
pub use names::UnknownFunction;
pub use reads::Reads;
pub use syntax::Reference;

use crate::journal::numbers::Precision;
use cel::ExecutionError;
use cel::common::ast::{CallExpr, Expr, IdedExpr, LiteralValue};
use functions::with_functions;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use syntax::{Callee, Inventory, Receiver, path_of};
use values::to_json;

const MAX_LENGTH: usize = 8192;
const MAX_DEPTH: u16 = 64;
/// Rounds of nested macros such as `all` and `map`.
const MAX_COST: u64 = 10_000_000;

/// What a name in an expression stands for.
pub enum Binding<'a> {
    Value(Cow<'a, Value>),
    /// A map of values that are kept apart, such as `steps`.
    Members(Vec<(&'a str, Cow<'a, Value>)>),
}

#[derive(Debug, Clone)]
pub struct Program {
    pub source: String,
    pub references: BTreeSet<Reference>,
    /// Set if the whole expression is `a.b.c`, which needs no interpreter.
    pub path: Option<Vec<String>>,
    pub reads: Reads,
    /// Each `a.b[index]` in it: the path, and the index as a program of its own.
    pub indexings: Vec<(Vec<String>, Arc<Program>)>,
    calls: BTreeSet<Callee>,
    precision: Precision,
    tree: IdedExpr,
}

/// An evaluation that gave no value.
#[derive(Debug)]
pub struct NoValue {
    pub error: Error,
    /// What the part of the expression that failed reads.
    pub reads: BTreeSet<Reference>,
}

impl Program {
    pub fn compile(source: &str, precision: Precision) -> Result<Self, SyntaxError> {
        Self::compile_with(source, precision, Vec::new())
    }

    /// The same program, in which each of [`Self::indexings`] that has a key reads that key.
    pub fn with_picks(&self, keys: Vec<Option<String>>) -> Result<Self, SyntaxError> {
        // Without the interpreter, a wrong key would give another error.
        Ok(Self {
            path: None,
            ..Self::compile_with(&self.source, self.precision, keys)?
        })
    }

    fn compile_with(
        source: &str,
        precision: Precision,
        picks: Vec<Option<String>>,
    ) -> Result<Self, SyntaxError> {
        if source.len() > MAX_LENGTH {
            return Err(SyntaxError::TooLong(MAX_LENGTH));
        }
        let parser = cel::parser::PrattParser::new()
            .max_recursion_depth(MAX_DEPTH)
            .enable_optional_syntax(true);
        let tree = parser
            .parse(source)
            .map_err(|errors| SyntaxError::Invalid {
                expression: source.to_owned(),
                cause: (errors.errors.first()).map_or(String::new(), |error| error.msg.clone()),
            })?;
        Self::of(source, tree, precision, picks)
    }

    fn of(
        source: &str,
        mut tree: IdedExpr,
        precision: Precision,
        picks: Vec<Option<String>>,
    ) -> Result<Self, SyntaxError> {
        let mut walk = Inventory::new(precision);
        walk.picks = picks;
        if walk.visit(&mut tree) > MAX_COST {
            return Err(SyntaxError::TooCostly(MAX_COST));
        }
        let index = |(path, mut node): (_, IdedExpr)| {
            let mut inner = Inventory::new(precision);
            inner.visit(&mut node);
            (
                path,
                Arc::new(Self {
                    source: source.to_owned(),
                    references: inner.references,
                    path: None,
                    reads: inner.reads,
                    indexings: Vec::new(),
                    calls: inner.calls,
                    precision,
                    tree: node,
                }),
            )
        };
        Ok(Self {
            indexings: walk.indexings.into_iter().map(index).collect(),
            source: source.to_owned(),
            references: walk.references,
            reads: walk.reads,
            calls: walk.calls,
            path: path_of(&tree),
            precision,
            tree,
        })
    }

    /// The first function that it calls and that does not exist, in any branch.
    pub fn unknown_function(&self) -> Option<UnknownFunction> {
        let unknown = self.calls.iter().find(|call| !exists(call))?;
        Some(UnknownFunction(unknown.name.clone()))
    }

    pub fn evaluate(&self, variables: &[(&str, Binding<'_>)]) -> Result<Value, Box<NoValue>> {
        let _allowance = allowance::Allowance::open();
        let value = self.interpret(variables);
        // It may have given a value all the same, as `huge || true` does.
        allowance::check(0).map_err(|error| NoValue {
            error: error.into(),
            reads: BTreeSet::new(),
        })?;
        value
    }

    fn with_context<T>(
        &self,
        variables: &[(&str, Binding<'_>)],
        work: impl FnOnce(&cel::Context<'_, '_>) -> T,
    ) -> T {
        with_functions(self.precision, |root| {
            let mut context = root.new_inner_scope();
            for (name, variable) in variables {
                let reads = self.reads.below(name);
                context.add_variable_as_val(
                    *name,
                    match variable {
                        Binding::Value(value) => reads.value(value),
                        Binding::Members(members) => {
                            reads.map(members.iter().map(|(key, value)| (*key, &**value)))
                        }
                    },
                );
            }
            work(&context)
        })
    }

    fn interpret(&self, variables: &[(&str, Binding<'_>)]) -> Result<Value, Box<NoValue>> {
        self.with_context(variables, |context| {
            let value = context.resolve(&self.tree).map_err(|error| NoValue {
                error: Error::of(&error, &self.source),
                reads: culprit::reads(&mut self.tree.clone(), context, &error),
            })?;
            Ok(to_json(&value).map_err(|error| NoValue {
                error,
                reads: self.references.clone(),
            })?)
        })
    }
}

/// Calls a function with no arguments. One that exists complains about those, not about its name.
fn exists(call: &Callee) -> bool {
    let node = |expr| IdedExpr { id: 0, expr };
    let target = match &call.on {
        Receiver::Nothing => None,
        Receiver::Value => Some(Expr::Literal(LiteralValue::Null)),
        Receiver::Namespace(name) => Some(Expr::Ident(name.clone())),
    };
    let probe = node(Expr::Call(CallExpr {
        func_name: call.name.clone(),
        target: target.map(node).map(Box::new),
        args: Vec::new(),
    }));
    let answer = with_functions(Precision::Exact, |root| root.resolve(&probe));
    !matches!(answer, Err(ExecutionError::UndeclaredReference(_)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    /// Ways to use a value, some of which see the keys that the expression does not name.
    const USES: &[&str] = &[
        "@",
        "size(@)",
        "has(@.a)",
        "@.?b.orValue(0)",
        "'b' in @",
        "@['a' + '']",
        "@.map(key, key)",
        "[@].map(v, v.a)",
        "@ == {'a': 1}",
        "toJson(@)",
        "@[0]",
        "@[1 - 1].a",
        "@[size(@)]",
        "@[0u]",
        "@.size()",
    ];

    /// Ways to get an error that could quote a map, or that depends on the order of its keys.
    const MISUSES: &[&str] = &[
        "@ + 1",
        "1 - @",
        "@ < @",
        "{@: 1}",
        "[1][@]",
        "@[@]",
        "string(@)",
        "sha256(@)",
        "range(@)",
        "merge(@, 1)",
        "[@, @].sort()",
        "[@].join()",
        "'%d'.format([@])",
        "path(@, @)",
        "v.all(key, v[key] + @)",
        "v.exists(key, v[key].size() > @)",
        "v.exists_one(key, -v[key])",
    ];

    fn expression() -> impl Strategy<Value = String> {
        let keys = prop::sample::select(&[".a", ".b", "['a']", ".?b", ".gone"][..]);
        let one = (
            prop::sample::select(USES),
            prop::collection::vec(keys, 0..4),
        )
            .prop_map(|(form, keys)| form.replace('@', &format!("v{}", keys.concat())));
        prop::collection::vec(one, 1..4).prop_map(|parts| format!("[{}]", parts.join(", ")))
    }

    #[test]
    fn every_function_that_is_suggested_exists() {
        let is_known = |source: &str| {
            let program = Program::compile(source, Precision::Exact).unwrap();
            program.unknown_function().is_none()
        };
        for name in names::FUNCTIONS {
            assert!(
                is_known(&format!("{name}(x)")) || is_known(&format!("x.{name}()")),
                "{name}"
            );
        }
        for source in ["optional.of(-1)", "lists.range(2).map(x, !(x in [1]))"] {
            assert!(is_known(source), "{source}");
        }
        for source in [
            "true || x.find('a')",
            "trim(x)",
            "optional.some(1)",
            "_f(1)",
            "x.all(y)",
        ] {
            assert!(!is_known(source), "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn leaving_out_what_is_not_read_changes_no_value(source in expression()) {
            let leaf = json!({"a": 1, "b": [{"a": 2, "b": 3}]});
            let inner = json!({"a": leaf, "b": leaf, "c": 4});
            let value = json!({"a": inner, "b": inner, "c": 5});
            let variables = [("v", Binding::Value(Cow::Borrowed(&value)))];
            let mut program = Program::compile(&source, Precision::Exact).unwrap();
            let narrow = program.evaluate(&variables).ok();
            let pruned = program.reads.below("v").parse(&value.to_string(), Precision::Exact).unwrap();
            prop_assert_eq!(&narrow, &program.evaluate(&[("v", Binding::Value(Cow::Owned(pruned)))]).ok());
            program.reads = Reads::Whole;
            prop_assert_eq!(narrow, program.evaluate(&variables).ok());
        }

        #[test]
        fn an_error_has_the_same_text_every_time(form in prop::sample::select(MISUSES), inner in expression()) {
            let wide = json!({"a": {"a": 1, "b": "x", "c": [], "d": null}, "b": 2, "c": {}, "d": 0.5});
            let variables = [("v", Binding::Value(Cow::Borrowed(&wide)))];
            for operand in ["v", "[v]", "optional.of(v)", &inner] {
                let program = Program::compile(&form.replace('@', operand), Precision::Exact).unwrap();
                let said = || program.evaluate(&variables).map_err(|failed| format!("{failed:?}"));
                prop_assert_eq!(said(), said());
            }
        }
    }
}
