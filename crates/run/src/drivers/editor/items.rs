//! What can be added to a file of each language: an item, a comment, or an error.

use super::language::extension;
use super::lexer::{Token, tokens};
use super::{Edit, EditKind, Language, Source};

/// A note in the object file, which the linker and `strip` keep. As a directive it may stand in
/// a table or a function, and any number of times. Only a system header may use it under
/// `-pedantic`, and only an included file can declare itself one.
const C_NOTE: &str = r#"#ifdef __ASSEMBLER__
.ident "proofmark @ID"
#elif __INCLUDE_LEVEL__
#pragma GCC system_header
#ident "proofmark @ID"
#else
__asm__(".ident \"proofmark @ID\"");
#endif"#;

/// For targets that drop such notes. A constructor is kept even where unused sections are not.
pub const C_CONSTRUCTOR: &str = "#if !defined PROOFMARK_@ID && !defined __ASSEMBLER__
#define PROOFMARK_@ID
__attribute__((constructor)) static void proofmark_@ID(void) { volatile long n = @ID; (void)n; }
#endif";

pub const ASSEMBLY: &str = ".ident \"proofmark @ID\"";
pub const RUST: &str = "const _: () = {\n    #[used]\n    static PROOFMARK: u32 = @ID;\n};";
pub const GO: &str = "\nvar proofmark@ID int\n\nfunc init() { proofmark@ID += @ID }";
pub const KOTLIN: &str = "internal const val PROOFMARK_@ID: Int = @ID";
/// A side effect, which a bundler must keep.
pub const JAVASCRIPT: &str = ";globalThis.proofmark@ID = @ID;";
pub const TYPESCRIPT: &str =
    ";(globalThis as unknown as { proofmark@ID: number }).proofmark@ID = @ID;";
pub const PYTHON: &str = "_proofmark_@ID = @ID";
pub const PROTO: &str = "message Proofmark@ID {}";
pub const SQL: &str = "CREATE TABLE proofmark_@ID (id INTEGER);";
/// For an element that every page has, so that no purge of unused rules drops it.
pub const CSS: &str = "html { --proofmark-@ID: @ID; }";
pub const TEXT: &str = "proofmark @ID";

/// Best first.
pub fn items(source: &Source) -> Vec<Edit> {
    use Language::*;
    let item = |template: &str| source.append(EditKind::Item, template);
    let line = |template: &str| source.append(EditKind::Line, template);
    match source.language {
        C => vec![item(C_NOTE), item(C_CONSTRUCTOR)],
        Lex | Yacc => [C_NOTE, C_CONSTRUCTOR]
            .map(|code| item(&in_last_section(source, code)))
            .into(),
        Assembly => vec![item(ASSEMBLY), item(".data\n.long @ID")],
        Rust => vec![item(RUST)],
        Go => vec![item(GO)],
        Java => java_field(source).into_iter().collect(),
        Kotlin => vec![item(KOTLIN)],
        TypeScript if source.name().contains(".d.") => {
            vec![item("interface Proofmark@ID { id: @ID }")]
        }
        // An export reaches the declarations too.
        TypeScript if source.has_line_starting("export ") && !source.has("export =") => {
            vec![
                item(&format!(
                    "{TYPESCRIPT}\nexport const proofmark@ID: number = @ID;"
                )),
                item(TYPESCRIPT),
            ]
        }
        TypeScript => vec![item(TYPESCRIPT)],
        JavaScript => vec![item(JAVASCRIPT)],
        Python => vec![item(PYTHON)],
        Proto => vec![item(PROTO)],
        Sql if tokens(source).last().is_some_and(|last| !last.is(";")) => {
            vec![item(&format!(";{SQL}"))]
        }
        Sql => vec![item(SQL)],
        Css => vec![item(CSS)],
        Html => html_element(source).into_iter().collect(),
        Xml => xml_attribute(source).into_iter().collect(),
        Json => json_member(source).into_iter().collect(),
        Yaml => yaml_entry(source).map(item).into_iter().collect(),
        Toml => vec![item("[proofmark_@ID]\nid = @ID")],
        Properties => vec![item("proofmark_@ID=@ID")],
        Markdown => vec![line(&format!("\n{TEXT}"))],
        Table => last_row_again(source).into_iter().collect(),
        Text => [line(TEXT)]
            .into_iter()
            .chain(last_row_again(source))
            .collect(),
        // A command at the end of a script would change its exit status.
        Shell | Make | Cmake | OtherHashes | OtherSlashes => Vec::new(),
    }
}

/// C may only follow the second `%%` of a grammar, which is optional.
fn in_last_section(source: &Source, code: &str) -> String {
    let separators = source.lines().filter(|(_, line)| line.starts_with(b"%%"));
    let separator = if separators.count() < 2 { "%%\n" } else { "" };
    format!("{separator}{code}")
}

/// A constant at the end of the last type. The `;` ends an enum's list, and is allowed elsewhere.
fn java_field(source: &Source) -> Option<Edit> {
    let end = tokens(source).filter(|token| token.is("}")).last()?;
    let field = source.fill("; static final int PROOFMARK_@ID = @ID; }");
    Edit::replace(EditKind::Item, source.bytes, end.place(), &field)
        .filter(|_| !source.name().ends_with("-info.java"))
}

fn html_element(source: &Source) -> Option<Edit> {
    let element = source.fill("<span hidden>proofmark @ID</span>");
    // A component's markup ends with its template.
    let end = if extension(source.path) == "vue" {
        "</template>"
    } else {
        "</body>"
    };
    match memchr::memmem::rfind(source.bytes, end.as_bytes()) {
        Some(at) => Edit::replace(
            EditKind::Item,
            source.bytes,
            at..at + end.len(),
            &format!("{element}{end}"),
        ),
        None => Some(source.append(EditKind::Item, &element)),
    }
}

/// A namespace on the root, which no schema forbids.
fn xml_attribute(source: &Source) -> Option<Edit> {
    let name_after = |open: Token| {
        let rest = &source.bytes[open.start + 1..];
        let length = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b":_.-".contains(byte))
            .count();
        (length > 0).then_some(open.start..open.start + 1 + length)
    };
    let root = tokens(source)
        .filter(|token| token.is("<"))
        .find_map(name_after)?;
    source.insert_after(
        EditKind::Item,
        root,
        r#" xmlns:proofmark@ID="urn:proofmark:@ID""#,
    )
}

/// A member of the first object. An array of anything else gets a first element like its next.
fn json_member(source: &Source) -> Option<Edit> {
    let mut tokens = tokens(source).peekable();
    let mut open = tokens.next()?;
    while let Some(inner) = tokens.next_if(|next| open.is("[") && (next.is("[") || next.is("{"))) {
        open = inner;
    }
    let member = match (open.text, tokens.next()?.text) {
        (b"{", b"}") => r#""proofmark@ID": "@ID""#,
        (b"{", _) => r#""proofmark@ID": "@ID", "#,
        (b"[", b"]") => "@ID",
        (b"[", [b'"', ..]) => r#""proofmark@ID", "#,
        (b"[", _) => "@ID, ",
        _ => return None,
    };
    source.insert_after(EditKind::Item, open.place(), member)
}

/// By the last line that is not indented, which tells a list from a map.
fn yaml_entry(source: &Source) -> Option<&'static str> {
    let mut entry = None;
    for (_, line) in source.lines() {
        entry = match line {
            [] | [b' ' | b'\t' | b'#', ..] => entry,
            [b'-', b'-', b'-', ..] | [b'.' | b'{' | b'[', ..] => None,
            // A list that is not indented may still be the value of a key.
            [b'-', ..] => entry.or(Some("- proofmark_@ID")),
            _ => line.contains(&b':').then_some("proofmark_@ID: @ID"),
        };
    }
    entry
}

/// Whatever the format of a row is, the last row has it.
fn last_row_again(source: &Source) -> Option<Edit> {
    let (_, row) = source.lines().filter(|(_, line)| !line.is_empty()).last()?;
    let row = str::from_utf8(row).ok().filter(|row| row.len() <= 200)?;
    Some(source.append(EditKind::Line, row))
}

pub fn comment(source: &Source) -> Option<Edit> {
    use Language::*;
    let template = match (
        source.language,
        source.language.line_comment(),
        source.language.block_comment(),
    ) {
        (Json, ..) | (_, None, None) => return None,
        (Lex | Yacc, ..) => in_last_section(source, "/* proofmark @ID */"),
        // C89 has no other comment.
        (C | Assembly, _, Some((open, close))) | (_, None, Some((open, close))) => {
            format!("{open} {TEXT} {close}")
        }
        (_, Some(start), _) => format!("{start} {TEXT}"),
    };
    Some(source.append(EditKind::Comment, &template))
}

/// Readers of these formats stop at a mark of the end. Text in UTF-16 gets an empty line.
pub fn for_binary(source: &Source) -> Option<Edit> {
    let images: [&[u8]; 4] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF"];
    let tail = match source.bytes {
        [0xff, 0xfe, 0, 0, ..] => return None,
        [0xff, 0xfe, ..] => b"\r\0\n\0".to_vec(),
        [0xfe, 0xff, ..] => b"\0\r\0\n".to_vec(),
        bytes if images.iter().any(|start| bytes.starts_with(start)) => {
            source.fill("\n%proofmark @ID\n").into_bytes()
        }
        _ => return None,
    };
    Some(Edit::append(EditKind::Line, tail))
}

pub fn breaking(source: &Source) -> Option<Edit> {
    use Language::*;
    let template = match source.language {
        _ if source.is_binary() => return None,
        Html | Markdown | Properties | Table | Text => return None,
        C => "#error broken on purpose".to_owned(),
        Lex | Yacc => in_last_section(source, "#error broken on purpose"),
        Assembly => ".error \"broken on purpose\"".to_owned(),
        Make => "$(error broken on purpose)".to_owned(),
        Xml => "<broken on purpose".to_owned(),
        // A shell reads no further than an `exit`, so the error must come before the first command.
        Shell => {
            let first = tokens(source).next()?;
            let text = format!("); {}", str::from_utf8(first.text).ok()?);
            return Edit::replace(EditKind::Breaking, source.bytes, first.place(), &text);
        }
        _ => "]}) broken on purpose \"".to_owned(),
    };
    Some(source.append(EditKind::Breaking, &template))
}
