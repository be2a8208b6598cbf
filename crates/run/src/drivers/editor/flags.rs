//! Changed flags in build files. Each changes the code that is generated, and still builds.

use super::lexer::tokens;
use super::{Edit, EditKind, Language, Source};

/// GCC and Clang take it for C and C++, few projects set it, and it changes every object with code.
const C_FLAG: &str = "-fstack-protector-all";

/// Best first.
pub fn flags(source: &Source) -> Vec<Edit> {
    let append = |template: &str| Some(source.append(EditKind::Flag, template));
    let after = |anchor: &str, text: &str| {
        let at = memchr::memmem::find(source.bytes, anchor.as_bytes())?;
        source.insert_after(EditKind::Flag, at..at + anchor.len(), text)
    };
    let candidates = match (source.name(), source.language) {
        _ if source.is_binary() => Vec::new(),
        ("Makefile.am", _) => vec![in_variable(source), optimisation(source)],
        (_, Language::Make)
            if ["CFLAGS", "CXXFLAGS", ".o"]
                .iter()
                .any(|word| source.has(word)) =>
        {
            let added = append(&format!("CFLAGS += {C_FLAG}\nCXXFLAGS += {C_FLAG}"));
            vec![in_variable(source), optimisation(source), added]
        }
        // These variables are read when the whole folder has been, so the end will do.
        ("CMakeLists.txt", _) => vec![append(&format!(
            "string(APPEND CMAKE_C_FLAGS \" {C_FLAG}\")\nstring(APPEND CMAKE_CXX_FLAGS \" {C_FLAG}\")"
        ))],
        ("meson.build", _) => vec![meson_arguments(source)],
        ("Cargo.toml", _) => ["dev", "release"]
            .map(|profile| cargo_profile(source, profile))
            .into(),
        ("tsconfig.json", _) if !source.has("\"newLine\"") => {
            vec![after("\"compilerOptions\": {", "\"newLine\": \"crlf\",")]
        }
        ("pom.xml", _) if !source.has("maven.compiler.debug") => vec![after(
            "<properties>",
            "<maven.compiler.debug>true</maven.compiler.debug><maven.compiler.debuglevel>source</maven.compiler.debuglevel>",
        )],
        ("build.gradle", _) => vec![append(
            "tasks.withType(JavaCompile).configureEach { options.debug = false }",
        )],
        ("build.gradle.kts", _) => vec![append(
            "tasks.withType<JavaCompile>().configureEach { options.isDebug = false }",
        )],
        (_, Language::Make) => vec![optimisation(source), number_in_variable(source)],
        (name, language) if name.ends_with(".ninja") || language == Language::Shell => {
            vec![in_variable(source), optimisation(source)]
        }
        _ => Vec::new(),
    };
    candidates.into_iter().flatten().collect()
}

/// Adds the flag to the first plain assignment of a variable such as `CFLAGS`.
fn in_variable(source: &Source) -> Option<Edit> {
    source.lines().find_map(|(start, line)| {
        let equals = memchr::memchr(b'=', line)?;
        let name = str::from_utf8(&line[..equals])
            .ok()?
            .trim_end_matches([' ', '\t', ':', '+', '?'])
            .to_ascii_lowercase();
        let is_flags = matches!(
            name.trim_start_matches("override ")
                .trim_start_matches("am_"),
            "cflags" | "cxxflags"
        );
        if !is_flags {
            return None;
        }
        // In a script, only a quoted value can take another word.
        let is_quoted = matches!(line.get(equals + 1), Some(b'"' | b'\''));
        let (end, text) = match source.language {
            Language::Shell if is_quoted => (equals + 2, format!("{C_FLAG} ")),
            Language::Shell => return None,
            _ => (equals + 1, format!(" {C_FLAG} ")),
        };
        source.insert_after(EditKind::Flag, start + equals..start + end, &text)
    })
}

/// Raises the first variable that is a plain number, as a `config.mk` passes them on by `-D`.
fn number_in_variable(source: &Source) -> Option<Edit> {
    source.lines().find_map(|(start, line)| {
        let (name, value) = str::from_utf8(line).ok()?.split_once('=')?;
        let digits = value.trim();
        let raised = digits.parse::<u32>().ok()?.checked_add(1)?;
        let at = start + line.len() - value.trim_start().len();
        let place = at..at + digits.len();
        (!name.starts_with(['\t', '#']))
            .then(|| Edit::replace(EditKind::Flag, source.bytes, place, &raised.to_string()))?
    })
}

/// Changes the first level of optimisation. Never to none, which fortified headers refuse.
fn optimisation(source: &Source) -> Option<Edit> {
    source.lines().find_map(|(start, line)| {
        let code = line.split(|&byte| byte == b'#').next()?;
        let at = (code.windows(4)).position(|four| {
            matches!(four, [b' ' | b'=' | b'"', b'-', b'O', b'0'..=b'3' | b's'])
        })? + 1;
        let new = if code[at + 2] == b'1' { "-O2" } else { "-O1" };
        Edit::replace(
            EditKind::Flag,
            source.bytes,
            start + at..start + at + 3,
            new,
        )
    })
}

/// Arguments must come before the first target, and a line holds one statement. So the level of
/// optimisation is no use either: `default_options` count only at the first set-up.
fn meson_arguments(source: &Source) -> Option<Edit> {
    let mut tokens = tokens(source).skip_while(|token| {
        !token.is("add_project_arguments") && !token.is("executable") && !token.is("library")
    });
    let (call, open) = (tokens.next()?, tokens.next().filter(|token| token.is("("))?);
    if call.is("add_project_arguments") {
        return source.insert_after(EditKind::Flag, open.place(), &format!("'{C_FLAG}', "));
    }
    let mut depth = 0_usize;
    let mut last = open;
    for token in tokens {
        match token.text {
            b"c_args" | b"cpp_args" => return None,
            b"(" => depth += 1,
            b")" if depth > 0 => depth -= 1,
            b")" => {
                let comma = if last.is(",") { "" } else { ", " };
                let text = format!("{comma}c_args: '{C_FLAG}', cpp_args: '{C_FLAG}')");
                return Edit::replace(EditKind::Flag, source.bytes, token.place(), &text);
            }
            _ => {}
        }
        last = token;
    }
    None
}

/// A table for the package itself, which leaves its dependencies built.
fn cargo_profile(source: &Source, profile: &str) -> Option<Edit> {
    let mut tokens = tokens(source)
        .skip_while(|token| !token.is("package"))
        .skip_while(|token| !token.is("name"));
    let name = str::from_utf8(tokens.nth(2)?.text).ok()?;
    let table = format!("[profile.{profile}.package.{name}]\nopt-level = 1");
    let is_free = source.has_line_starting("[package]")
        && !source.has(&format!("[profile.{profile}.package"));
    is_free.then(|| source.append(EditKind::Flag, &table))
}
