//! What each module of a crate refers to, however it spells that.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};

/// As in `["crate", "suite", "Plan"]`.
pub type Path = Vec<String>;

/// Pairs of a module and a path that it refers to.
pub type Imports = BTreeSet<(Path, Path)>;

/// The paths of one module as they are written.
#[derive(Default)]
struct Module {
    /// What each `use` binds. One inside a function counts for the whole module.
    names: BTreeMap<String, Path>,
    globs: Vec<Path>,
    paths: BTreeSet<Path>,
}

pub struct Crate(BTreeMap<Path, Module>);

impl Crate {
    /// Takes each file's name below `src`, and its text.
    pub fn parse(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let mut reader = Reader::default();
        for (name, text) in files {
            let name = name.as_ref();
            let parts = name.trim_end_matches(".rs").split(['/', '\\']);
            let parts = parts.filter(|part| !["lib", "mod"].contains(part));
            reader.at = ["crate"].into_iter().chain(parts).map(Into::into).collect();
            reader.module();
            let file = syn::parse_file(text.as_ref());
            reader.visit_file(&file.unwrap_or_else(|error| panic!("{name}: {error}")));
        }
        Self(reader.modules)
    }

    /// Each module with each full path that it refers to. A path that leads through a re-export
    /// counts both as it is written and as what it stands for.
    pub fn imports(&self) -> Imports {
        let mut imports = BTreeSet::new();
        for (at, module) in &self.0 {
            let mut found = BTreeSet::new();
            for path in &module.paths {
                self.follow(at, path, &mut found, &mut BTreeSet::new());
            }
            imports.extend(found.into_iter().map(|path| (at.clone(), path)));
        }
        imports
    }

    /// The innermost of our modules on this path, or nothing for another crate's.
    pub fn module_of<'a>(&self, path: &'a [String]) -> &'a [String] {
        let prefixes = (1..=path.len()).map(|length| &path[..length]);
        let modules = prefixes.take_while(|prefix| self.0.contains_key(*prefix));
        modules.last().unwrap_or_default()
    }

    /// Adds what `path` means in the module `at`. `tried` ends loops, as of globs.
    fn follow(
        &self,
        at: &[String],
        path: &[String],
        found: &mut BTreeSet<Path>,
        tried: &mut BTreeSet<(Path, String)>,
    ) {
        let Some((first, rest)) = path.split_first() else {
            return;
        };
        let child = [at, &path[..1]].concat();
        let full = match first.as_str() {
            "crate" | "self" | "super" => absolute(at, path),
            _ if self.0.contains_key(&child) => [at, path].concat(),
            _ => {
                let module = &self.0[at];
                if !tried.insert((at.to_vec(), first.clone())) {
                    found.insert(path.to_vec());
                } else if let Some(bound) = module.names.get(first) {
                    self.follow(at, &[bound, rest].concat(), found, tried);
                } else {
                    found.insert(path.to_vec());
                    for glob in &module.globs {
                        self.follow(at, &[glob, path].concat(), found, tried);
                    }
                }
                return;
            }
        };
        let module = self.module_of(&full);
        self.follow(module, &full[module.len()..], found, tried);
        found.insert(full);
    }
}

/// Replaces a leading `crate`, `self` and `super`.
fn absolute(at: &[String], path: &[String]) -> Path {
    let mut full = at.to_vec();
    for part in path {
        match part.as_str() {
            "crate" => full.truncate(1),
            "self" => {}
            "super" => drop(full.pop()),
            _ => full.push(part.clone()),
        }
    }
    full
}

#[derive(Default)]
struct Reader {
    modules: BTreeMap<Path, Module>,
    at: Path,
}

impl Reader {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.at.clone()).or_default()
    }

    fn expand(&mut self, mut path: Path, tree: &syn::UseTree) {
        let (last, rename) = match tree {
            syn::UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.expand(path, &tree.tree);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    self.expand(path.clone(), tree);
                }
                return;
            }
            syn::UseTree::Glob(_) => {
                self.module().paths.insert(path.clone());
                return self.module().globs.push(path);
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let name = rename.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().paths.insert(path.clone());
        self.module().names.insert(name, path);
    }

    /// A path of one word is a local name, or else is seen in its `use`.
    fn note(&mut self, path: Path) {
        if path.len() > 1 {
            self.module().paths.insert(path);
        }
    }

    /// Finds paths in the arguments of macros and attributes, which have no grammar. Those of
    /// attributes may be quoted, as in `#[serde(with = "crate::a")]`.
    fn scan(&mut self, tokens: TokenStream, in_attribute: bool) {
        let (mut path, mut colons) = (Path::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(word) if colons == 2 => path.push(word.to_string()),
                TokenTree::Ident(word) => {
                    self.note(std::mem::replace(&mut path, vec![word.to_string()]));
                }
                TokenTree::Group(group) => self.scan(group.stream(), in_attribute),
                TokenTree::Literal(text) if in_attribute => {
                    let quoted = text.to_string().trim_matches('"').parse();
                    self.scan(quoted.unwrap_or_default(), false);
                }
                _ => self.note(std::mem::take(&mut path)),
            }
            colons = 0;
        }
        self.note(path);
    }
}

impl Visit<'_> for Reader {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.at.push(item.ident.to_string());
        self.module();
        visit::visit_item_mod(self, item);
        self.at.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.expand(Path::new(), &item.tree);
    }

    /// `pub(in crate::a)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let parts = path.segments.iter().map(|part| part.ident.to_string());
        self.note(parts.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone(), false);
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.visit_path(&list.path);
        self.scan(list.tokens.clone(), true);
    }
}

mod tests {
    use super::*;

    /// Whether `a::b`, with this text, refers to `wanted` or to something in it.
    fn sees(text: &str, wanted: &str) -> bool {
        let files = [
            ("lib.rs", ""),
            (
                "a/mod.rs",
                "pub use crate::c::Shown; use crate::c as private;",
            ),
            ("a/b.rs", text),
            ("c.rs", "pub mod d {}"),
        ];
        let imports = Crate::parse(&files).imports();
        let wanted: Path = wanted.split("::").map(Into::into).collect();
        imports
            .iter()
            .any(|(from, to)| from.join("::").starts_with("crate::a::b") && to.starts_with(&wanted))
    }

    #[test]
    fn every_spelling_of_an_import_is_seen() {
        for (text, wanted) in [
            ("use crate::{a, c::{d::{E}}};", "crate::c::d::E"),
            ("use crate::{c::{self}};", "crate::c"),
            ("use std::{fs, io};", "std::io"),
            ("use ::std::{fs as disk};", "std::fs"),
            ("use super::super::c;", "crate::c"),
            ("use self::super::{super::c::*};", "crate::c"),
            ("mod tests { use super::super::super::c; }", "crate::c"),
            ("use std as s; fn f() { s::fs::read(); }", "std::fs"),
            ("use crate as top; type T = top::c::T;", "crate::c"),
            ("use std::*; fn f() { fs::read(); }", "std::fs"),
            ("fn f() { use std::{env}; }", "std::env"),
            ("fn f(_: Vec<super::super::c::T>) {}", "crate::c"),
            ("fn f() { g(|| ::std::fs::read()); }", "std::fs"),
            ("fn f() { vec![a, (super::super::c::X)]; }", "crate::c"),
            ("fn f() { json!({ key: std::env::var() }); }", "std::env"),
            (r#"#[serde(with = "crate::c")] struct S;"#, "crate::c"),
            ("use super::Shown;", "crate::c::Shown"),
            ("use super::Shown;", "crate::a::Shown"),
            ("use super::*; type T = private::T;", "crate::c::T"),
        ] {
            assert!(sees(text, wanted), "{wanted} is not seen in: {text}");
        }
    }

    #[test]
    fn what_only_looks_like_an_import_is_not() {
        for text in [
            "/// As [`crate::c`] does.\nfn f() {}",
            r#"fn f() { println!("crate::c"); }"#,
            "use crate::cc; use other::c;",
            "mod tests { use super::super::c; }",
            "use regex::regex; use super::*;",
        ] {
            assert!(!sees(text, "crate::c"), "{text}");
        }
    }
}
