//! Finds the comparisons that make a condition false, so that a failure can say what was found and
//! what was wanted. No verdict depends on it.

use super::empty::unwrapped;
use super::syntax::{Reference, references};
use super::values::to_json;
use super::{Binding, Program, allowance, numbers};
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, SelectExpr, operators};
use cel::{Context, Value as Cel};
use serde_json::Value;

/// A value in a condition that is not as the condition wants it.
#[derive(Debug)]
pub struct FalsePart {
    /// Such as `result.items[2].id`; none for a value that is computed.
    pub path: Option<String>,
    /// The value is the size of what is at `path`.
    pub is_size: bool,
    /// None if it is missing.
    pub found: Option<Value>,
    pub wanted: Relation,
    /// Whether the value comes from something that a step observed.
    pub is_observed: bool,
}

#[derive(Debug)]
pub enum Relation {
    Equal(Value),
    /// Each with whether it should be in the text.
    Contains(Value, bool),
    Matches(Value, bool),
    /// Any other, as in "at most" and 5.
    Words(&'static str, Option<Value>),
}

/// Each comparison: its operator, then its opposite, its mirror image and its words.
const COMPARISONS: [(&str, usize, usize, &str); 6] = [
    (operators::EQUALS, 1, 0, ""),
    (operators::NOT_EQUALS, 0, 1, "anything but"),
    (operators::LESS, 5, 4, "less than"),
    (operators::LESS_EQUALS, 4, 5, "at most"),
    (operators::GREATER, 3, 2, "more than"),
    (operators::GREATER_EQUALS, 2, 3, "at least"),
];

impl Program {
    /// Any one of these parts would make the condition true. There are none if its form is unknown.
    pub fn false_parts(
        &self,
        variables: &[(&str, Binding<'_>)],
        is_observed: &dyn Fn(&Reference) -> bool,
    ) -> Vec<FalsePart> {
        let _allowance = allowance::Allowance::open();
        self.with_context(variables, |context| {
            let explainer = Explainer {
                context,
                is_observed,
                elements: Vec::new(),
            };
            explainer.parts(&self.tree, true).unwrap_or_default()
        })
    }
}

/// Higher for the side of a comparison that is more likely the one under test.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    /// It reads the step's own result, or an element.
    is_own: bool,
    is_observed: bool,
    has_names: bool,
}

struct Explainer<'a, 'c, 'v> {
    context: &'a Context<'c, 'v>,
    is_observed: &'a dyn Fn(&Reference) -> bool,
    /// The variables of the macros around the node, each with the path of its element.
    elements: Vec<(String, Option<String>)>,
}

impl Explainer<'_, '_, '_> {
    fn value(&self, node: &IdedExpr) -> Option<Value> {
        to_json(&self.context.resolve(node).ok()?).ok()
    }

    fn gives(&self, node: &IdedExpr, wanted: bool) -> bool {
        self.value(node) == Some(wanted.into())
    }

    fn path(&self, node: &IdedExpr) -> Option<String> {
        let (whole, key) = match &unwrapped(node).expr {
            Expr::Ident(root) => {
                let element = self.elements.iter().rfind(|(name, _)| name == root);
                return element.map_or(Some(root.clone()), |(_, path)| path.clone());
            }
            Expr::Select(select) if !select.test => {
                (&*select.operand, select.field.as_str().into())
            }
            Expr::Call(call) => match (call.func_name.as_str(), &call.args[..]) {
                ("orValue", _) => return self.path(call.target.as_deref()?),
                ("_[_]" | "_?._" | "_[?_]", [whole, key]) => (whole, self.value(key)?),
                _ => return None,
            },
            _ => return None,
        };
        let whole = self.path(whole)?;
        Some(match key {
            // An element that the planner has picked.
            Value::String(index) if index.starts_with('[') => whole + &index,
            Value::String(key) => format!("{whole}.{key}"),
            index => format!("{whole}[{index}]"),
        })
    }

    fn rank(&self, node: &IdedExpr) -> Rank {
        let reads = references(node);
        let is_own = (reads.iter()).any(|read| {
            read.root == "result" || self.elements.iter().any(|(name, _)| *name == read.root)
        });
        Rank {
            is_own,
            is_observed: is_own || reads.iter().any(self.is_observed),
            has_names: !reads.is_empty(),
        }
    }

    fn part(&self, node: &IdedExpr, wanted: Relation) -> Option<Vec<FalsePart>> {
        let sized = match &unwrapped(node).expr {
            Expr::Call(call) if call.func_name == "size" => {
                call.target.as_deref().or(call.args.first())
            }
            _ => None,
        };
        Some(vec![FalsePart {
            path: self.path(sized.unwrap_or(node)),
            is_size: sized.is_some(),
            found: Some(self.value(node)?),
            wanted,
            is_observed: self.rank(node).is_observed,
        }])
    }

    /// Why `node` does not give `wanted`.
    fn parts(&self, node: &IdedExpr, wanted: bool) -> Option<Vec<FalsePart>> {
        match &unwrapped(node).expr {
            Expr::Select(select) if select.test => {
                let words = if wanted { "a value" } else { "no such field" };
                let mut field = node.clone();
                field.expr = Expr::Select(SelectExpr {
                    test: false,
                    ..select.clone()
                });
                Some(vec![FalsePart {
                    path: self.path(&field),
                    is_size: false,
                    found: if wanted {
                        None
                    } else {
                        Some(self.value(&field)?)
                    },
                    wanted: Relation::Words(words, None),
                    is_observed: self.rank(node).is_observed,
                }])
            }
            Expr::Comprehension(each) => self.in_macro(each, wanted),
            Expr::Call(call) if self.path(node).is_none() => self.in_call(call, wanted),
            _ => self.part(node, Relation::Equal(wanted.into())),
        }
    }

    fn in_call(&self, call: &CallExpr, wanted: bool) -> Option<Vec<FalsePart>> {
        let operands = Vec::from_iter(call.target.as_deref().into_iter().chain(&call.args));
        let is = |operator| {
            call.func_name == operator || numbers::replacement(operator) == Some(&call.func_name)
        };
        let name = call.func_name.as_str();
        let (subject, other) = match operands[..] {
            [only] if name == operators::LOGICAL_NOT => return self.parts(only, !wanted),
            [test, yes, no] if name == operators::CONDITIONAL => {
                return self.parts(if self.gives(test, true) { yes } else { no }, wanted);
            }
            [left, right] if name == operators::LOGICAL_AND || name == operators::LOGICAL_OR => {
                if wanted == (name == operators::LOGICAL_AND) {
                    return self.parts(
                        if self.gives(left, !wanted) {
                            left
                        } else {
                            right
                        },
                        wanted,
                    );
                }
                let (left, right) = (self.parts(left, wanted)?, self.parts(right, wanted)?);
                return Some(left.into_iter().chain(right).collect());
            }
            [left, right] => (left, right),
            _ => return None,
        };
        let is_mirrored = self.rank(other) > self.rank(subject);
        let words = |yes, no, value| Relation::Words(if wanted { yes } else { no }, Some(value));
        if let Some(mut index) = COMPARISONS.iter().position(|(operator, ..)| is(operator)) {
            index = if wanted { index } else { COMPARISONS[index].1 };
            let (subject, other, index) = match is_mirrored {
                true => (other, subject, COMPARISONS[index].2),
                false => (subject, other, index),
            };
            return self.part(
                subject,
                match (COMPARISONS[index].3, self.value(other)?) {
                    ("", value) => Relation::Equal(value),
                    (words, value) => Relation::Words(words, Some(value)),
                },
            );
        }
        if is(operators::IN) && is_mirrored {
            return self.part(
                other,
                words(
                    "something that has",
                    "something without",
                    self.value(subject)?,
                ),
            );
        }
        let value = self.value(other)?;
        self.part(
            subject,
            match name.trim_start_matches('@') {
                _ if is(operators::IN) => words("one of", "none of", value),
                "contains" => Relation::Contains(value, wanted),
                "matches" => Relation::Matches(value, wanted),
                "startsWith" => words(
                    "text that starts with",
                    "text that does not start with",
                    value,
                ),
                "endsWith" => words("text that ends with", "text that does not end with", value),
                _ => return None,
            },
        )
    }

    /// For `all` and `exists`: looks into the element that decides it.
    fn in_macro(&self, each: &ComprehensionExpr, wanted: bool) -> Option<Vec<FalsePart>> {
        let Expr::Call(step) = &each.loop_step.expr else {
            return None;
        };
        let is_all = step.func_name == operators::LOGICAL_AND;
        if !is_all && step.func_name != operators::LOGICAL_OR || each.iter_var2.is_some() {
            return None;
        }
        if is_all != wanted {
            let words = if wanted {
                "an element that meets the check"
            } else {
                "an element that fails the check"
            };
            return self.part(&each.iter_range, Relation::Words(words, None));
        }
        let (body, list_path) = (step.args.last()?, self.path(&each.iter_range));
        let is_map = matches!(
            self.context.resolve(unwrapped(&each.iter_range)),
            Ok(Cel::Map(_))
        );
        let list = Cel::resolve_val(&each.iter_range, self.context).ok()?;
        let (mut items, mut index) = (list.as_iterable()?.iter(), 0);
        let mut context = self.context.new_inner_scope();
        while let Some(item) = items.next() {
            context.add_variable_as_val(&each.iter_var, item.clone_as_boxed());
            if context.resolve(body) == Ok(Cel::Bool(!wanted)) {
                let path = list_path.map(|list| match is_map {
                    true => format!("a key of {list}"),
                    false => format!("{list}[{index}]"),
                });
                let elements = [&self.elements[..], &[(each.iter_var.clone(), path)]].concat();
                let inner = Explainer {
                    context: &context,
                    is_observed: self.is_observed,
                    elements,
                };
                return inner.parts(body, wanted);
            }
            index += 1;
        }
        None
    }
}
