//! Every expression and operator that a suite spells out, whether or not a lane's plan has it.

use super::template::{Piece, split};
use super::yaml::{self, Kind, Node};
use super::{Span, Suite};

impl Suite {
    /// A payload's own key `if` or `when` is taken for a condition too, so no verdict rests on this.
    pub fn spelled_expressions(&self) -> Vec<(String, Span)> {
        self.search(collect)
    }

    /// The keys within each `expect` where an operator may stand. This is for remarks only.
    pub fn expected_keys(&self) -> Vec<(String, Span)> {
        self.search(collect_keys)
    }

    /// Few commands ask, so the trees are not kept.
    fn search(
        &self,
        collect: for<'a> fn(&'a Node, bool, &mut Vec<(&'a str, Span)>),
    ) -> Vec<(String, Span)> {
        let parse = |&file: &u32| yaml::parse(file, &self.texts.get(file as usize)?.1).ok();
        let (trees, mut found) = (
            Vec::from_iter(self.with_steps.iter().filter_map(parse)),
            Vec::new(),
        );
        trees
            .iter()
            .for_each(|tree| collect(tree, false, &mut found));
        found
            .into_iter()
            .map(|(text, span)| (text.to_owned(), span))
            .collect()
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
