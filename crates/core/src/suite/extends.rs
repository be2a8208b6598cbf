//! `extends`: a file that gives a built-in suite its vars, tools and matrix.

use super::error::Problem;
use super::source::{self, BUILT_IN};
use super::yaml::{Kind, Node, Pair};
use super::{Suite, rules, schema, shape};

impl Suite {
    /// The built-in suite that `own` extends, with the keys of `own` added.
    pub(super) fn extend(&mut self, mut own: Node) -> Result<Node, Problem> {
        shape::check(&mut own, schema::extension())?;
        let named = own.get("extends").unwrap_or(&own);
        let path = format!("{BUILT_IN}{}.yaml", named.text());
        let text = self.text(&path).map_err(|_| {
            let problem = format!("there is no built-in suite `{}`", named.text());
            let known = source::built_in_names();
            (named.span.problem(problem)).suggest(named.text(), known.iter().map(String::as_str))
        })?;
        let mut base = self.parse(&path, text)?;
        // Its folders would have to lie beside the user's file.
        if base.get("files").is_some() {
            let problem = format!("`{}` cannot be extended", named.text());
            let help = format!("`proofmark copy {}` gives a copy to edit", named.text());
            return Err(named.span.problem(problem).help(help));
        }
        base = self.read(&path, base, schema::suite())?;
        for var in own.pairs_of("vars") {
            fits(var, base.pairs_of("vars"))?;
        }
        let adds = self.rules.has(rules::EXTENDS_ADDS);
        for pair in own.pairs().iter().filter(|pair| !pair.value.is_null()) {
            let is_map = |node: &Node| matches!(node.kind, Kind::Map(_));
            let value = match (&*pair.key, base.get(&pair.key)) {
                ("vars" | "requires", Some(old)) => merged(old, &pair.value),
                ("matrix", Some(old)) if adds && is_map(old) && is_map(&pair.value) => {
                    merged(old, &pair.value)
                }
                ("secrets", Some(old)) if adds => all_secrets(old, &pair.value),
                // Either may be an expression, so the planner joins them.
                ("fatal", Some(_)) if adds => {
                    if let Kind::Map(pairs) = &mut base.kind {
                        pairs.push(pair.clone());
                    }
                    continue;
                }
                _ => pair.value.clone(),
            };
            put(
                &mut base,
                Pair {
                    value,
                    ..pair.clone()
                },
            );
        }
        Ok(base)
    }
}

fn merged(base: &Node, own: &Node) -> Node {
    let mut merged = base.clone();
    (own.pairs().iter()).for_each(|pair| put(&mut merged, pair.clone()));
    merged
}

/// Of a name in both, the file's own says whether it is optional.
fn all_secrets(base: &Node, own: &Node) -> Node {
    let is_own = |secret: &&Node| {
        let name = secret.text().trim_end_matches('?');
        (own.items().iter()).any(|own| own.text().trim_end_matches('?') == name)
    };
    let inherited = base.items().iter().filter(|secret| !is_own(secret));
    Node {
        kind: Kind::List(inherited.chain(own.items()).cloned().collect()),
        span: own.span,
    }
}

/// A key keeps its place, since a var can read only those before it.
fn put(map: &mut Node, pair: Pair) {
    if let Kind::Map(pairs) = &mut map.kind {
        match pairs.iter_mut().find(|old| old.key == pair.key) {
            Some(old) => *old = pair,
            None => pairs.push(pair),
        }
    }
}

/// A misspelt var, or one of another kind, would leave the default in force or fail far from here.
fn fits(var: &Pair, known: &[Pair]) -> Result<(), Problem> {
    let Some(default) = known.iter().find(|default| default.key == var.key) else {
        let problem = var.span.problem(format!("there is no var `{}`", var.key));
        return Err(problem.suggest(&var.key, known.iter().map(|default| &*default.key)));
    };
    let kind = |node: &Node| match node.value(super::yaml::Numbers::Spelled) {
        serde_json::Value::Array(_) => "a list, as in [a, b]",
        serde_json::Value::Object(_) => "a map, as in {a: b}",
        serde_json::Value::Bool(_) => "true or false",
        serde_json::Value::Null => "nothing",
        _ => "text or a number",
    };
    let is_expression = |node: &Node| node.text().contains("${{");
    let wanted = kind(&default.value);
    match wanted == kind(&var.value) || is_expression(&var.value) || is_expression(&default.value) {
        true => Ok(()),
        false => Err(var.span.problem(format!("`{}` takes {wanted}", var.key))),
    }
}
