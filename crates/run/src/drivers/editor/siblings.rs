//! New files, and new names for old ones.

use super::language::extension;
use super::lexer::tokens;
use super::{Language, Source, edit, items, shell_path};

/// Endings of a stem by which a build chooses files, so that a new name must keep them.
const STEM_ENDINGS: &[&str] = &[
    "_test", "-test", "_spec", "Test", "Tests", "_linux", "_darwin", "_windows", "_amd64", "_arm64",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sibling {
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Sibling {
    /// One line for `sh` that writes the file.
    pub fn command(&self) -> String {
        format!("{} > {}", edit::printf(&self.bytes), shell_path(&self.path))
    }
}

pub fn sibling(source: &Source) -> Option<Sibling> {
    use Language::*;
    let after_package = |item: &str| format!("{}{item}", package_line(source).unwrap_or_default());
    let template = match source.language {
        _ if source.is_binary() => return None,
        Make | Cmake | Lex | Yacc | OtherHashes | OtherSlashes => return None,
        C if extension(source.path).starts_with('h') => items::C_CONSTRUCTOR.to_owned(),
        // Declared first, for `-Wmissing-prototypes`. The constructor outlives `--gc-sections`.
        C => format!(
            "int proofmark_id_@ID(void);\nint proofmark_id_@ID(void) {{ return @ID; }}\n{}",
            items::C_CONSTRUCTOR
        ),
        Assembly => format!(
            "{}\n.section .note.GNU-stack,\"\",%progbits",
            items::ASSEMBLY
        ),
        // In `src/bin`, `tests` or `examples` it is a program. Elsewhere no module names it.
        Rust => format!("//! Proofmark @ID.\n{}\nfn main() {{}}", items::RUST),
        // A file that its constraint leaves out may be of another package than the folder.
        Go => format!(
            "{}\n{}{}",
            line_starting(source, "//go:build"),
            package_line(source)?,
            items::GO
        )
        .trim_start()
        .to_owned(),
        Java => after_package(&format!("final class {} {{}}", new_stem(source))),
        Kotlin => after_package(items::KOTLIN),
        // The generator for Go refuses a file without its option.
        Proto => format!(
            "syntax = \"proto3\";\n{}{}",
            line_starting(source, "option go_package"),
            after_package(items::PROTO)
        ),
        TypeScript if source.name().contains(".d.") => {
            "interface Proofmark@ID { id: @ID }".to_owned()
        }
        TypeScript => "export const proofmark@ID: number = @ID;".to_owned(),
        JavaScript => items::JAVASCRIPT.to_owned(),
        Python => items::PYTHON.to_owned(),
        Shell => "#!/bin/sh\n: proofmark @ID".to_owned(),
        Sql => items::SQL.to_owned(),
        Css => items::CSS.to_owned(),
        Html if extension(source.path) == "vue" => {
            "<template><p>proofmark @ID</p></template>".to_owned()
        }
        Html => "<p>proofmark @ID</p>".to_owned(),
        Properties => "proofmark_@ID=@ID".to_owned(),
        // What reads a folder of data expects one shape, so a small file is copied.
        Xml | Json | Yaml | Toml | Table | Markdown if (1..=400).contains(&source.bytes.len()) => {
            let (path, bytes) = (new_path(source), source.bytes.to_vec());
            return Some(Sibling { path, bytes });
        }
        Xml if extension(source.path) == "svg" => {
            r#"<svg xmlns="http://www.w3.org/2000/svg" id="proofmark@ID"/>"#.to_owned()
        }
        Xml => "<proofmark@ID/>".to_owned(),
        Json if source.bytes.trim_ascii_start().starts_with(b"[") => "[]".to_owned(),
        Json => r#"{"proofmark@ID": "@ID"}"#.to_owned(),
        Yaml => "proofmark_@ID: @ID".to_owned(),
        Toml => "proofmark_@ID = @ID".to_owned(),
        Table => String::from_utf8_lossy(source.lines().next()?.1).into_owned(),
        Markdown if source.bytes.starts_with(b"---") => {
            "---\ntitle: proofmark @ID\n---\nproofmark @ID".to_owned()
        }
        Markdown | Text => items::TEXT.to_owned(),
    };
    let bytes = format!("{}\n", source.fill(&template)).into_bytes();
    Some(Sibling {
        path: new_path(source),
        bytes,
    })
}

pub fn renamed(source: &Source) -> Option<String> {
    let stem = source.name().split('.').next().unwrap_or_default();
    let is_tied = match source.language {
        Language::Java => stem.ends_with("-info") || has_public_type(source),
        Language::Rust => matches!(stem, "main" | "lib" | "mod" | "build"),
        Language::Python => stem.starts_with("__"),
        Language::Make | Language::Cmake => true,
        _ => false,
    };
    (!is_tied).then(|| new_path(source))
}

fn has_public_type(source: &Source) -> bool {
    tokens(source)
        .take_while(|token| {
            !token.is("class") && !token.is("interface") && !token.is("enum") && !token.is("record")
        })
        .any(|token| token.is("public"))
}

/// The old stem comes first, so that a pattern such as `test_*.c` matches the new one too.
fn new_stem(source: &Source) -> String {
    let stem = source.name().split('.').next().unwrap_or_default();
    let ending = STEM_ENDINGS
        .iter()
        .find(|ending| stem.ends_with(**ending))
        .unwrap_or(&"");
    let start = &stem[..stem.len() - ending.len()];
    match source.language {
        Language::Java => format!("{}Pm{}{ending}", start.replace('-', ""), source.id),
        _ => format!("{start}_pm{}{ending}", source.id),
    }
}

fn new_path(source: &Source) -> String {
    let name = source.name();
    let folder = &source.path[..source.path.len() - name.len()];
    let extensions = name.find('.').map_or("", |dot| &name[dot..]);
    format!("{folder}{}{extensions}", new_stem(source))
}

/// The line that names the package, without any comment after it.
fn package_line(source: &Source) -> Option<String> {
    let keyword = tokens(source).find(|token| token.is("package"))?;
    let line = source.bytes[keyword.start..]
        .split(|byte| b"\r\n/;".contains(byte))
        .next()?;
    let end = if matches!(source.language, Language::Java | Language::Proto) {
        ";"
    } else {
        ""
    };
    Some(format!(
        "{}{end}\n",
        String::from_utf8_lossy(line).trim_end()
    ))
}

/// The first such line with its end, or nothing.
fn line_starting(source: &Source, start: &str) -> String {
    let found = source
        .lines()
        .find(|(_, line)| line.starts_with(start.as_bytes()));
    found.map_or_else(String::new, |(_, line)| {
        format!("{}\n", String::from_utf8_lossy(line))
    })
}
