//! docs/troubleshooting.md has every failure code, and no other.

use super::page;
use crate::common::{files_below, repo};
use proofmark_core::judge::codes::is_code;
use proofmark_core::suite::rules::{self, Kind, Rulebook, TABLE};
use std::collections::BTreeSet;

/// The texts in each `fn code` of the judge.
fn spelt_out() -> BTreeSet<String> {
    let function = regex::Regex::new(r"(?s)fn code\(&self\) -> &str \{.*?\n    \}").unwrap();
    let mut codes = BTreeSet::new();
    for file in files_below(repo("crates/core/src/judge").as_ref()) {
        let source = std::fs::read_to_string(file).unwrap();
        for body in function.find_iter(&source) {
            let texts = body.as_str().split('"').skip(1).step_by(2);
            codes.extend(texts.map(str::to_owned));
        }
    }
    assert!(codes.len() > 15);
    codes
}

/// The rules whose names become codes. docs/mcp-rules.md has those of MCP, each with its fix.
fn named_by_rules() -> impl Iterator<Item = String> {
    let mcp = page("mcp-rules");
    let fixed = [
        rules::TOO_DEEP,
        rules::WIRE_OVERFLOW,
        rules::UNCONTROLLED_SILENCE,
    ];
    let can_fail = TABLE.iter().filter(move |rule| {
        matches!(rule.kind, Kind::Fatal | Kind::Warning | Kind::OptIn)
            || rule.name.starts_with("default-")
            || fixed.contains(rule)
    });
    can_fail
        .map(|rule| rule.name.to_owned())
        .filter(move |name| !mcp.contains(&format!("\n| `{name}` |")))
}

#[test]
fn troubleshooting_gives_each_failure_code_a_meaning_a_cause_and_a_remedy() {
    let text = page("troubleshooting");
    let section = text
        .split("\n## ")
        .find(|one| one.starts_with("Failure codes"));
    let mut explained = BTreeSet::new();
    for row in section
        .unwrap()
        .lines()
        .filter(|row| row.starts_with("| `"))
    {
        let cells: Vec<_> = row.trim_matches('|').split(" | ").map(str::trim).collect();
        assert!(cells.len() == 4 && !cells.contains(&""), "{row}");
        explained.extend(cells[0].split('`').skip(1).step_by(2).map(str::to_owned));
    }
    let mut codes = spelt_out();
    codes.extend(named_by_rules());
    for code in &codes {
        assert!(
            is_code(code, Rulebook::TODAY),
            "`because: {code}` would match words"
        );
    }
    let odd: Vec<_> = codes.symmetric_difference(&explained).collect();
    assert!(
        odd.is_empty(),
        "only in the judge, or only on the page: {odd:?}"
    );
}
