//! `extends`: a file that gives a built-in suite its vars, tools and matrix.

use super::error::Problem;
use super::source::{self, BUILT_IN};
use super::yaml::{Kind, Node, Pair};
use super::{Suite, schema, shape};

impl Suite {
    /// The built-in suite that `own` extends, with the keys of `own` in place of its own.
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
        for pair in own.pairs().iter().filter(|pair| !pair.value.is_null()) {
            let mut pair = pair.clone();
            if let ("vars" | "requires", Some(old)) = (&*pair.key, base.get(&pair.key)) {
                let mut merged = old.clone();
                (pair.value.pairs().iter()).for_each(|inner| put(&mut merged, inner.clone()));
                pair.value = merged;
            }
            put(&mut base, pair);
        }
        Ok(base)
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
