//! Asks Make or Ninja for its own graph. That costs no build, and only chooses suspects.

use super::site::{RunSettings, Site};
use super::survey::{RuleTool, Survey};
use super::{CURRENT, folder_of, name_of};
use crate::journal::builds::BuildStep;
use crate::protocol::build_graph::BuildGraph;
use std::collections::{BTreeSet, HashMap};

/// Stands for the project's folder, so that the spaces in its path part no names.
const ROOT: &str = "\u{1}";

/// The rules of one run of Make or Ninja, with paths from the project's folder.
#[derive(Debug, Default, PartialEq)]
pub struct RuleSet {
    pub folder: String,
    pub is_serial: bool,
    pub rules: Vec<BuildRule>,
}

#[derive(Debug, Default, PartialEq)]
pub struct BuildRule {
    /// As the tool spells it.
    pub name: String,
    pub target: String,
    pub inputs: Vec<String>,
    pub order_only: Vec<String>,
    /// Whether this run needed it.
    pub is_used: bool,
}

/// With `has_order`, an order-only input counts too.
pub fn graph<'a>(rules: impl Iterator<Item = &'a BuildRule>, has_order: bool) -> BuildGraph {
    let step = |rule: &BuildRule| {
        let ordered = rule.order_only.iter().filter(|_| has_order);
        BuildStep {
            reads: rule.inputs.iter().chain(ordered).cloned().collect(),
            writes: BTreeSet::from([rule.target.clone()]),
        }
    };
    BuildGraph::new(rules.map(step).collect())
}

/// The rules as they stand in `current`; the outermost run is last. Empty if the tool does not tell.
pub async fn ask(site: Site<'_>, survey: &Survey) -> Vec<RuleSet> {
    match (survey.tool, &survey.ninja) {
        _ if cfg!(windows) => Vec::new(),
        (Some(RuleTool::Make), _) => {
            let command = Vec::from_iter(site.spec.command.0.iter().map(String::as_str));
            let script = r#"MAKEFLAGS="pnk $MAKEFLAGS" LC_ALL=C "$@""#;
            of_make(&printed(site, script, &command).await)
        }
        (Some(RuleTool::Ninja), Some((program, file))) => {
            let script = r#"cd "$1" && shift && "$@" -t targets all | sed 's/: [^ ]*$//' | tr '\n' '\0' |
                xargs -0 "$@" -t query; echo; "$@" -t deps"#;
            let text = printed(
                site,
                script,
                &[folder_of(file), program, "-f", name_of(file)],
            )
            .await;
            vec![of_ninja(&text, folder_of(file))]
        }
        _ => Vec::new(),
    }
}

/// It goes through a file, since it is too long for the lane's logs.
async fn printed(site: Site<'_>, script: &str, words: &[&str]) -> String {
    let script = format!("({script}) > ../rules 2> /dev/null");
    site.ask(
        &[&["sh", "-c", &script, "sh"], words].concat(),
        &RunSettings::default(),
    )
    .await;
    let bytes = std::fs::read(site.stage(CURRENT).join("rules")).unwrap_or_default();
    let root = site.stage(CURRENT).join(site.folder);
    let roots = [root.canonicalize().unwrap_or_else(|_| root.clone()), root];
    let text = String::from_utf8_lossy(&bytes).into_owned();
    roots.iter().fold(text, |text, root| {
        text.replace(&*root.to_string_lossy(), ROOT)
    })
}

/// A tool's name for a file, as a path from the project's folder.
fn resolved(folder: &str, name: &str) -> String {
    let whole = match name.strip_prefix(ROOT) {
        Some(rest) => rest.to_owned(),
        None if name.starts_with('/') => return name.to_owned(),
        None => format!("{folder}/{name}"),
    };
    let mut parts = Vec::new();
    for part in whole.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Reads what `make -p` prints, which is one data base for each run.
fn of_make(text: &str) -> Vec<RuleSet> {
    let of_run = |base: &str| {
        let folder = base
            .lines()
            .find_map(|line| line.strip_prefix("CURDIR := "));
        let mut set = RuleSet {
            folder: resolved("", folder.unwrap_or_default()),
            ..RuleSet::default()
        };
        let files = base.split_once("\n# Files\n").map_or("", |(_, rest)| rest);
        let files = files
            .split("\n# files hash-table")
            .next()
            .unwrap_or_default();
        for entry in files
            .split("\n\n")
            .filter(|it| !it.contains("# Not a target:"))
        {
            let is_rule = |line: &&str| !line.starts_with(['#', '\t']) && !line.contains("= ");
            let Some((name, rest)) = entry
                .lines()
                .filter(is_rule)
                .find_map(|it| it.split_once(':'))
            else {
                continue;
            };
            let rest = rest.trim_start_matches(':');
            let (inputs, order_only) = rest.split_once('|').unwrap_or((rest, ""));
            let paths = |names: &str| {
                names
                    .split_whitespace()
                    .map(|it| resolved(&set.folder, it))
                    .collect()
            };
            set.is_serial |= name == ".NOTPARALLEL";
            set.rules.push(BuildRule {
                name: name.to_owned(),
                target: resolved(&set.folder, name),
                inputs: paths(inputs),
                order_only: paths(order_only),
                is_used: entry.contains("#  File has been updated."),
            });
        }
        set
    };
    text.split("# Make data base, printed on")
        .skip(1)
        .map(of_run)
        .collect()
}

/// Reads what `ninja -t query` prints of each target, and then `ninja -t deps`.
fn of_ninja(text: &str, folder: &str) -> RuleSet {
    let (mut rules, mut places) = (Vec::<BuildRule>::new(), HashMap::new());
    let (mut at, mut is_input) = (None, false);
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(name) = line.strip_prefix("    ") {
            let Some(rule) = at
                .and_then(|at: usize| rules.get_mut(at))
                .filter(|_| is_input)
            else {
                continue;
            };
            match name.strip_prefix("|| ") {
                Some(name) => rule.order_only.push(resolved(folder, name)),
                None => rule
                    .inputs
                    .push(resolved(folder, name.trim_start_matches("| "))),
            }
        } else if line.starts_with("  ") {
            is_input = line.starts_with("  input:");
        } else {
            let found = line.split_once(": #deps");
            let name = found.map_or(line.trim_end_matches(':'), |(name, _)| name);
            let place = places.entry(name).or_insert_with(|| {
                rules.push(BuildRule {
                    name: name.to_owned(),
                    target: resolved(folder, name),
                    is_used: true,
                    ..BuildRule::default()
                });
                rules.len() - 1
            });
            (at, is_input) = (Some(*place), found.is_some());
        }
    }
    RuleSet {
        folder: folder.to_owned(),
        is_serial: false,
        rules,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn shape(set: &RuleSet) -> Vec<String> {
        let line = |it: &BuildRule| format!("{}: {:?} | {:?}", it.target, it.inputs, it.order_only);
        set.rules.iter().map(line).collect()
    }

    #[test]
    fn the_rules_of_a_make_in_a_subfolder_have_paths_from_the_project() {
        let text = "# Make data base, printed on x\nCURDIR := \u{1}/lib\n# Files\n\n# Not a target:\na.c:\n\n\
            # makefile\na.o: FLAGS += -g\na.o: a.c ../inc/a.h \u{1}/b.h | gen\n#  File has been updated.\n\tcc: x\n\n\
            .NOTPARALLEL:\n\n# files hash-table stats:\nx: y\n";
        let sets = of_make(text);
        assert_eq!(
            shape(&sets[0])[0],
            r#"lib/a.o: ["lib/a.c", "inc/a.h", "b.h"] | ["lib/gen"]"#
        );
        assert!(sets[0].is_serial && sets[0].rules[0].is_used && sets[0].rules.len() == 2);
    }

    #[test]
    fn the_headers_that_ninja_has_found_join_the_inputs_of_their_rule() {
        let text = "a.o:\n  input: cc\n    ../a b.c\n    | x\n    || gen\n  outputs:\n    app\n\na.o: #deps 1\n    ../a.h\n";
        let expected = r#"build/a.o: ["a b.c", "build/x", "a.h"] | ["build/gen"]"#;
        assert_eq!(shape(&of_ninja(text, "build")), [expected]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(27), ..Default::default() })]

        #[test]
        fn no_text_gives_more_rules_than_it_has_lines(
            text in "(# Make data base, printed on|\n# Files\n|  input:|: #deps|[ \n:|./é\u{1}a])*",
        ) {
            let of_make: usize = of_make(&text).iter().map(|set| set.rules.len()).sum();
            prop_assert!(of_make.max(of_ninja(&text, ".").rules.len()) <= text.lines().count());
        }
    }
}
