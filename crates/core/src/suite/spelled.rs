//! Every expression and operator that a suite spells out, whether or not a lane's plan has it.

use super::template::{Piece, split};
use super::yaml::{Kind, Node};
use super::{Span, Suite};

impl Suite {
    /// A payload's own key `if` or `when` is taken for a condition too, so this is for remarks only.
    pub fn spelled_expressions(&self) -> Vec<(&str, Span)> {
        let mut found = Vec::new();
        for node in self.groups.values().chain([&self.root]) {
            collect(node, false, &mut found);
        }
        found
    }

    /// The keys within each `expect` where an operator may stand. This too is for remarks only.
    pub fn expected_keys(&self) -> Vec<(&str, Span)> {
        let mut found = Vec::new();
        for node in self.groups.values().chain([&self.root]) {
            collect_keys(node, false, &mut found);
        }
        found
    }
}

fn collect_keys<'a>(node: &'a Node, is_expected: bool, found: &mut Vec<(&'a str, Span)>) {
    if let Kind::List(items) = &node.kind {
        (items.iter()).for_each(|item| collect_keys(item, is_expected, found));
    }
    for pair in node.pairs() {
        found.extend(is_expected.then_some((pair.key.as_str(), pair.span)));
        // These take plain data.
        if !matches!(&*pair.key, "$exactly" | "$contains") {
            collect_keys(&pair.value, is_expected || pair.key == "expect", found);
        }
    }
}

fn collect<'a>(node: &'a Node, is_cel: bool, found: &mut Vec<(&'a str, Span)>) {
    match &node.kind {
        Kind::Scalar { text, .. } if text.contains("${{") => {
            for piece in split(text).unwrap_or_default() {
                if let Piece::Expression(source) = piece {
                    found.push((source, node.span));
                }
            }
        }
        Kind::Scalar { text, .. } => found.extend(is_cel.then_some((text.as_str(), node.span))),
        Kind::List(items) => items.iter().for_each(|item| collect(item, is_cel, found)),
        Kind::Map(pairs) => {
            for pair in pairs {
                let takes_cel = matches!(&*pair.key, "assert" | "if" | "when" | "identity");
                collect(&pair.value, is_cel || takes_cel, found);
            }
        }
    }
}
