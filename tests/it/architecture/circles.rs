//! Finds sibling modules that import each other, directly or through others.

use super::imports::Crate;
use std::collections::{BTreeMap, BTreeSet};

/// For each pair of siblings of which the first imports the second, one import that does so.
/// What a module's children import counts as its own. A parent and its children are no pair.
fn edges(krate: &Crate) -> BTreeMap<(String, String), String> {
    let mut edges = BTreeMap::new();
    for (from, path) in krate.imports() {
        let to = krate.module_of(&path);
        if let Some(fork) = from.iter().zip(to).position(|(left, right)| left != right) {
            let pair = (from[1..=fork].join("::"), to[1..=fork].join("::"));
            let import = format!("{} uses {}", from.join("::"), path.join("::"));
            edges.entry(pair).or_insert(import);
        }
    }
    edges
}

/// Each largest set of siblings that all reach each other, as in `a::b, a::c`, with the imports
/// that tie it.
pub fn circles(krate: &Crate) -> BTreeMap<String, Vec<String>> {
    let edges = edges(krate);
    let reached = |start: &str| {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start.to_owned()]);
        while let Some(module) = next.pop() {
            for (_, to) in edges.keys().filter(|(from, _)| *from == module) {
                if reached.insert(to.clone()) {
                    next.push(to.clone());
                }
            }
        }
        reached
    };
    let mut circles = BTreeMap::<_, Vec<_>>::new();
    for ((from, to), import) in &edges {
        let mut members = reached(to);
        if members.contains(from) {
            members.retain(|member| reached(member).contains(from));
            let name = Vec::from_iter(members).join(", ");
            circles.entry(name).or_default().push(import.clone());
        }
    }
    circles
}

mod tests {
    use super::*;

    fn found(files: &[(&str, &str)]) -> Vec<String> {
        let files = [&[("lib.rs", "mod a; mod b; mod c; mod d;")], files].concat();
        circles(&Crate::parse(&files)).into_keys().collect()
    }

    #[test]
    fn a_circle_is_found_through_others_children_and_re_exports() {
        let direct = [("a.rs", "use crate::b::B;"), ("b.rs", "use super::{a};")];
        assert_eq!(found(&direct), ["a, b"]);
        let through_others = [
            ("a.rs", "use crate::{b, d};"),
            ("b.rs", "use crate::c;"),
            ("c.rs", "fn f() { crate::a::f() }"),
        ];
        assert_eq!(found(&through_others), ["a, b, c"]);
        let through_children = [("a/x.rs", "use crate::b;"), ("b/y.rs", "use crate::a::x;")];
        assert_eq!(found(&through_children), ["a, b"]);
        let through_a_re_export = [
            ("a/mod.rs", "pub use x::X;"),
            ("a/x.rs", "use super::y::Y;"),
            ("a/y.rs", "use super::X;"),
        ];
        assert_eq!(found(&through_a_re_export), ["a::x, a::y"]);
    }

    #[test]
    fn a_parent_with_its_children_or_a_diamond_is_no_circle() {
        let family = [
            ("a/mod.rs", "use x::X; use y::Y; struct A;"),
            ("a/x.rs", "use super::{A, y::Y};"),
            ("a/y.rs", "use crate::a::A;"),
        ];
        assert_eq!(found(&family), [""; 0]);
        let diamond = [
            ("a.rs", "use crate::{b, c};"),
            ("b.rs", "use crate::d;"),
            ("c.rs", "use crate::d;"),
        ];
        assert_eq!(found(&diamond), [""; 0]);
    }
}
