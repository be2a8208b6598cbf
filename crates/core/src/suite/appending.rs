//! Adds to the text of a suite, and leaves every other byte of it as it is.

use super::yaml::{self, Kind, Node, Numbers};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
#[error("its layout leaves no sure place for this, so add it by hand:\n{0}")]
pub struct NoPlace(String);

/// The text with a step at the end of this scenario, which is made if there is none. The step is
/// YAML as an item of a list would have it, without the dash.
pub fn step(text: &str, scenario: &str, step: &str) -> Result<String, NoPlace> {
    let added = || {
        let root = yaml::parse(0, text).ok()?;
        let is_it = |node: &Node| node.get("name").is_some_and(|name| name.text() == scenario);
        match root.items_of("scenarios").iter().position(is_it) {
            Some(at) => item(text, &format!("/scenarios/{at}/steps"), step),
            None => {
                let name = super::writing::string(scenario);
                self::scenario(text, &format!("name: {name}\nsteps:\n{}", dashed(step, 2))).ok()
            }
        }
    };
    added().ok_or_else(|| NoPlace(dashed(step, 0)))
}

pub fn scenario(text: &str, scenario: &str) -> Result<String, NoPlace> {
    // A file with `extends` may have no scenario yet.
    let first = || keys(text, &format!("scenarios:\n{}", dashed(scenario, 2))).ok();
    (item(text, "/scenarios", scenario).or_else(first)).ok_or_else(|| NoPlace(dashed(scenario, 0)))
}

/// The text with more top-level keys, none of which it may have.
pub fn keys(text: &str, more: &str) -> Result<String, NoPlace> {
    let added = || {
        let (mut wanted, own) = (value(text)?, value(more)?);
        let (fields, own) = wanted.as_object_mut().zip(own.as_object())?;
        own.keys()
            .all(|key| !fields.contains_key(key))
            .then_some(())?;
        fields.extend(own.clone());
        let new = match text
            .trim_end()
            .strip_suffix('}')
            .filter(|_| text.trim_start().starts_with('{'))
        {
            Some(open) => format!(
                "{},\n  {}\n",
                open.trim_end(),
                &Value::from(own.clone()).to_string()[1..]
            ),
            None => format!("{}\n\n{more}", text.trim_end()),
        };
        (value(&new)? == wanted).then_some(new)
    };
    added().ok_or_else(|| NoPlace(more.to_owned()))
}

fn value(text: &str) -> Option<Value> {
    Some(yaml::parse(0, text).ok()?.value(Numbers::Spelled))
}

fn dashed(item: &str, indent: usize) -> String {
    let marks = ["- "].into_iter().chain(std::iter::repeat("  "));
    marks
        .zip(item.lines())
        .map(|(mark, line)| format!("{:indent$}{mark}{line}\n", ""))
        .collect()
}

/// None unless the new text reads as the old one with just this item more.
fn item(text: &str, pointer: &str, item: &str) -> Option<String> {
    let root = yaml::parse(0, text).ok()?;
    let list =
        pointer
            .split('/')
            .skip(1)
            .try_fold(&root, |node, key| match key.parse::<usize>() {
                Ok(at) => node.items().get(at),
                Err(_) => node.get(key),
            })?;
    let mut wanted = root.value(Numbers::Spelled);
    wanted
        .pointer_mut(pointer)?
        .as_array_mut()?
        .push(value(item)?);
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let offset = |line: usize| {
        lines
            .iter()
            .take(line)
            .map(|line| line.len())
            .sum::<usize>()
    };
    let first = (list.span.line as usize).checked_sub(1)?;
    let column = lines
        .get(first)?
        .char_indices()
        .nth((list.span.column as usize).checked_sub(1)?)?
        .0;
    let start = offset(first) + column;
    let is_right = |new: &String| value(new).is_some_and(|new| new == wanted);
    let Kind::List(items) = &list.kind else {
        return None;
    };
    if text[start..].starts_with('[') {
        // As JSON, which is YAML too. Of the brackets after its last item, one is its own.
        let (json, last) = (
            value(item)?,
            offset(last_line(list).saturating_sub(1)).max(start),
        );
        let ends = text[last..]
            .match_indices(']')
            .map(|(at, _)| text[..last + at].trim_end().len());
        let comma = |end| {
            if items.is_empty() || text[..end].ends_with(',') {
                ""
            } else {
                ","
            }
        };
        let each = ends
            .take(200)
            .map(|end| format!("{}{} {json}{}", &text[..end], comma(end), &text[end..]));
        return each.into_iter().find(is_right);
    }
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let dash = indent(lines.get(first)?);
    let is_remark = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let is_inside = |line: &str| {
        is_remark(line)
            || indent(line) > dash
            || indent(line) == dash && line[dash..].starts_with('-')
    };
    let inside = lines[first..]
        .iter()
        .take_while(|line| is_inside(line))
        .count();
    // Comments that are as deep as the list belong to it, and the item comes after them.
    let is_own = |line: &&str| {
        !line.trim().is_empty() && indent(line) >= dash && (dash > 0 || !is_remark(line))
    };
    let end = offset(first + lines[first..first + inside].iter().rposition(is_own)? + 1);
    let newline = if text[..end].ends_with('\n') {
        ""
    } else {
        "\n"
    };
    Some(format!(
        "{}{newline}{}{}",
        &text[..end],
        dashed(item, dash),
        &text[end..]
    ))
    .filter(is_right)
}

fn last_line(node: &Node) -> usize {
    let last = match &node.kind {
        Kind::List(items) => items.last(),
        Kind::Map(pairs) => pairs.last().map(|pair| &pair.value),
        Kind::Scalar { .. } => None,
    };
    last.map_or(node.span.line as usize, last_line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_added_in_any_layout_and_nothing_else_changes() {
        let new = "run: [x]\nexpect: { exit: 0 }";
        for (before, after) in [
            (
                "scenarios:\n  - name: a # é\n    steps:\n      - run: [y]\n",
                "  # next\n  - name: b\n",
            ),
            (
                "scenarios:\n- name: a\n  steps:\n  - run: |\n      y\n",
                "\n# last\nfatal: []",
            ),
            (
                "scenarios:\n  - { name: a, steps: [{ run: [\"]\"] }",
                "] } # ]\n",
            ),
            (
                "{\n  \"scenarios\": [\n    {\"name\": \"a\", \"steps\": [\n      {\"run\": [\"y\"]}",
                "\n    ]}\n  ]\n}\n",
            ),
        ] {
            let text = format!("{before}{after}");
            let added = step(&text, "a", new).unwrap();
            assert!(
                added.starts_with(before) && added.ends_with(after),
                "{added}"
            );
            assert_eq!(
                value(&added).unwrap()["scenarios"][0]["steps"][1]["run"][0],
                "x"
            );
            let added = keys(
                &step(&text, "no: yes", new).unwrap(),
                "matrix: { a: [1] }\n",
            )
            .unwrap();
            let scenarios = value(&added).unwrap()["scenarios"].take();
            assert_eq!(
                scenarios.as_array().unwrap().last().unwrap()["name"],
                "no: yes"
            );
        }
    }

    #[test]
    fn a_list_that_another_scenario_shares_is_refused() {
        let text = "scenarios:\n  - name: a\n    steps: &both\n      - run: [y]\n  - { name: b, steps: *both }\n";
        assert!(step(text, "a", "run: [x]").is_err() && step(text, "b", "run: [x]").is_err());
    }
}
