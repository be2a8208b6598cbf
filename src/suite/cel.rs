//! CEL: parsing within limits, the names that an expression reads, and evaluation over JSON.

mod functions;
mod reads;
mod values;

use cel::Context;
use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue};
use functions::functions;
use reads::Reads;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;
use values::to_json;

const MAX_LENGTH: usize = 8192;
const MAX_DEPTH: u16 = 64;
const MAX_RANGE: i64 = 1_000_000;
/// Rounds of nested macros such as `all` and `map`; a list of unknown length counts as `UNKNOWN_LENGTH`.
const MAX_COST: u64 = 10_000_000;
const UNKNOWN_LENGTH: u64 = 50;
const ORDERED: &str = "inOrder";
/// Names that CEL itself defines.
const TYPES: &[&str] = &[
    "int",
    "uint",
    "double",
    "string",
    "bool",
    "bytes",
    "list",
    "map",
    "null_type",
    "type",
    "optional",
    "strings",
    "lists",
];

/// A variable, and the key that is read from it if that is plain to see.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub root: String,
    pub key: Option<String>,
    /// It is only tested with `has`.
    pub tested: bool,
}

/// What a name in an expression stands for.
pub enum Variable<'a> {
    Value(Cow<'a, Value>),
    /// A map of values that are kept apart, such as `steps`.
    Members(Vec<(&'a str, Cow<'a, Value>)>),
}

#[derive(Default)]
struct Found {
    references: BTreeSet<Reference>,
    reads: Reads,
}

#[derive(Debug)]
pub struct Program {
    pub source: String,
    pub references: BTreeSet<Reference>,
    /// Set if the whole expression is `a.b.c`, which needs no interpreter.
    pub path: Option<Vec<String>>,
    reads: Reads,
    tree: IdedExpr,
}

impl Program {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes"));
        }
        let parser = cel::parser::PrattParser::new()
            .max_recursion_depth(MAX_DEPTH)
            .enable_optional_syntax(true);
        let mut tree = parser.parse(source).map_err(|errors| {
            let cause = errors.errors.first().map_or("", |error| &error.msg);
            format!("`{source}` is not valid CEL: {cause}")
        })?;
        let mut found = Found::default();
        if visit(&mut tree, &mut Vec::new(), &mut found) > MAX_COST {
            return Err(format!(
                "the expression would take more than {MAX_COST} steps"
            ));
        }
        Ok(Self {
            source: source.to_owned(),
            references: found.references,
            reads: found.reads,
            path: path_of(&tree),
            tree,
        })
    }

    pub fn evaluate(&self, variables: &[(&str, Variable<'_>)]) -> Result<Value, String> {
        thread_local!(static ROOT: Context<'static, 'static> = functions());
        ROOT.with(|root| {
            let mut context = root.new_inner_scope();
            for (name, variable) in variables {
                let reads = self.reads.below(name);
                context.add_variable_as_val(
                    *name,
                    match variable {
                        Variable::Value(value) => reads.value(value),
                        Variable::Members(members) => {
                            reads.map(members.iter().map(|(key, value)| (*key, &**value)))
                        }
                    },
                );
            }
            let value = context
                .resolve(&self.tree)
                .map_err(|error| self.explain(&error))?;
            to_json(&value)
        })
    }

    fn explain(&self, error: &cel::ExecutionError) -> String {
        let cause = crate::journal::excerpt(&error.to_string(), 300);
        match cause.contains("'_._'") && self.source.contains(".length") {
            true => cause + "; CEL has `size(x)` for `x.length`",
            false => cause,
        }
    }
}

/// The operand and key of `a.b` or `a['b']`.
fn selection(node: &IdedExpr) -> Option<(&IdedExpr, String, bool)> {
    match &node.expr {
        Expr::Select(select) => Some((&select.operand, select.field.clone(), select.test)),
        Expr::Call(call) => match (call.func_name.as_str(), &call.args[..]) {
            (
                name @ ("_[_]" | "_?._" | "_[?_]"),
                [
                    operand,
                    IdedExpr {
                        expr: Expr::Literal(LiteralValue::String(key)),
                        ..
                    },
                ],
            ) => Some((operand, key.inner().to_owned(), name != "_[_]")),
            _ => None,
        },
        _ => None,
    }
}

/// The names in `a.b.?c`, each with whether it may be absent.
fn chain(node: &IdedExpr) -> Option<Vec<(String, bool)>> {
    if let Expr::Ident(name) = &node.expr {
        return (!TYPES.contains(&name.as_str())).then(|| vec![(name.clone(), false)]);
    }
    let (operand, key, tested) = selection(node)?;
    let mut names = chain(operand)?;
    names.push((key, tested));
    Some(names)
}

fn path_of(node: &IdedExpr) -> Option<Vec<String>> {
    let names = chain(node)?.into_iter();
    names
        .map(|(name, tested)| (!tested).then_some(name))
        .collect()
}

/// Collects what is read and gives the cost. It also makes `map` and `filter` walk a map's keys in
/// order, since the judge must get the same list as the engine did.
fn visit(node: &mut IdedExpr, bound: &mut Vec<String>, found: &mut Found) -> u64 {
    if let Some(names) = chain(node) {
        let (path, tested): (Vec<String>, Vec<bool>) = names.into_iter().unzip();
        if !bound.contains(&path[0]) {
            found.reads.add(&path);
            found.references.insert(Reference {
                root: path[0].clone(),
                key: path.get(1).cloned(),
                tested: tested.get(1) == Some(&true),
            });
        }
        return 1;
    }
    let children: Vec<&mut IdedExpr> = match &mut node.expr {
        Expr::Call(call) => call
            .target
            .as_deref_mut()
            .into_iter()
            .chain(&mut call.args)
            .collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map
            .entries
            .iter_mut()
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        Expr::Comprehension(each) => {
            let rounds = length_of(&each.iter_range);
            let outside = visit(&mut each.iter_range, bound, found).saturating_add(visit(
                &mut each.accu_init,
                bound,
                found,
            ));
            let outer = bound.len();
            bound.extend(
                [each.iter_var.clone(), each.accu_var.clone()]
                    .into_iter()
                    .chain(each.iter_var2.clone()),
            );
            let inside = [&mut each.loop_cond, &mut each.loop_step, &mut each.result]
                .map(|part| visit(part, bound, found));
            bound.truncate(outer);
            if each.iter_var2.is_none() && matches!(each.accu_init.expr, Expr::List(_)) {
                let args = vec![each.iter_range.clone()];
                each.iter_range.expr = Expr::Call(CallExpr {
                    func_name: ORDERED.to_owned(),
                    target: None,
                    args,
                });
            }
            return rounds.saturating_mul(inside[1]).max(outside);
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .map(|child| visit(child, bound, found))
        .max()
        .unwrap_or(1)
}

fn length_of(node: &IdedExpr) -> u64 {
    match &node.expr {
        Expr::List(list) => list.elements.len() as u64,
        Expr::Call(call) if call.func_name.ends_with("range") => {
            match call.args.first().map(|arg| &arg.expr) {
                Some(Expr::Literal(LiteralValue::Int(length))) => length.inner().unsigned_abs(),
                _ => MAX_RANGE.unsigned_abs(),
            }
        }
        _ => UNKNOWN_LENGTH,
    }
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
            let variables = [("v", Variable::Value(Cow::Borrowed(&value)))];
            let mut program = Program::compile(&source).unwrap();
            let narrow = program.evaluate(&variables).ok();
            program.reads = Reads::Whole;
            prop_assert_eq!(narrow, program.evaluate(&variables).ok());
        }
    }
}
