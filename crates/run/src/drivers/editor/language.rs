//! Which language a file is in, by its name or its first line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Also C++ and Objective-C, and the headers of all three.
    C,
    Assembly,
    Lex,
    Yacc,
    Rust,
    Go,
    Java,
    Kotlin,
    TypeScript,
    JavaScript,
    Proto,
    /// Any other with `//` comments. It gets changed literals, but no items.
    OtherSlashes,
    Python,
    Shell,
    Make,
    Cmake,
    /// Any other with `#` comments.
    OtherHashes,
    Sql,
    Css,
    Html,
    Xml,
    Markdown,
    Json,
    Yaml,
    Toml,
    Properties,
    /// Rows that must all have the same columns.
    Table,
    Text,
}

const TEMPLATE_ENDINGS: &[&str] = &[
    "in", "tmpl", "tpl", "template", "j2", "jinja", "jinja2", "erb", "mustache", "hbs",
];

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The extension that tells the language: `h` for `config.h.in` and `config.h.cmake` too.
pub fn extension(path: &str) -> &str {
    without_template_ending(file_name(path))
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

fn without_template_ending(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((rest, "cmake")) if rest.ends_with(".h") => rest,
        Some((rest, ending)) if TEMPLATE_ENDINGS.contains(&ending) => rest,
        _ => name,
    }
}

impl Language {
    pub fn of(path: &str, bytes: &[u8]) -> Self {
        match without_template_ending(file_name(path)) {
            "Makefile" | "makefile" | "GNUmakefile" => return Self::Make,
            "CMakeLists.txt" => return Self::Cmake,
            "meson.build" | "meson_options.txt" | "meson.options" | "Dockerfile" | "BUILD"
            | "requirements.txt" | ".gitignore" | "MANIFEST" => return Self::OtherHashes,
            "go.mod" | "go.work" => return Self::OtherSlashes,
            _ => {}
        }
        match extension(path).to_ascii_lowercase().as_str() {
            // These also name tables that a generator reads.
            "def" | "inc" if !bytes.iter().any(|byte| b"#(;{,".contains(byte)) => Self::Text,
            "c" | "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "h++" | "inc"
            | "inl" | "ipp" | "tcc" | "tpp" | "def" | "m" | "mm" | "cu" | "cuh" => Self::C,
            "s" | "sx" => Self::Assembly,
            "l" | "ll" | "lex" => Self::Lex,
            "y" | "yy" | "ypp" => Self::Yacc,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "kt" => Self::Kotlin,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "proto" => Self::Proto,
            "cs" | "scala" | "swift" | "dart" | "zig" | "groovy" | "gradle" | "kts" | "php"
            | "glsl" => Self::OtherSlashes,
            "py" | "pyi" | "pyx" => Self::Python,
            "sh" | "bash" | "zsh" => Self::Shell,
            "mk" | "mak" | "am" => Self::Make,
            "cmake" => Self::Cmake,
            "rb" | "pl" | "pm" | "awk" | "sed" | "r" | "ninja" | "ac" | "bzl" | "bazel" | "cfg"
            | "conf" | "ini" | "pc" | "po" | "graphql" | "lock" => Self::OtherHashes,
            "sql" => Self::Sql,
            "css" | "scss" | "less" => Self::Css,
            "html" | "htm" | "vue" | "svelte" => Self::Html,
            "xml" | "svg" | "xsd" | "xsl" | "xslt" | "xhtml" | "plist" | "ui" | "qrc"
            | "csproj" => Self::Xml,
            "md" | "markdown" | "mdx" | "rst" | "adoc" => Self::Markdown,
            "json" | "jsonc" | "webmanifest" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "properties" | "env" => Self::Properties,
            "csv" | "tsv" | "jsonl" | "ndjson" => Self::Table,
            _ => Self::by_first_line(bytes),
        }
    }

    fn by_first_line(bytes: &[u8]) -> Self {
        let first = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let has = |word: &str| memchr::memmem::find(first, word.as_bytes()).is_some();
        match first {
            [b'#', b'!', ..] if has("python") => Self::Python,
            [b'#', b'!', ..] if has("node") => Self::JavaScript,
            [b'#', b'!', ..] if has("sh") => Self::Shell,
            [b'#', b'!', ..] => Self::OtherHashes,
            _ if first.starts_with(b"<?xml") => Self::Xml,
            _ => Self::Text,
        }
    }

    /// What starts a comment that runs to the end of its line.
    pub fn line_comment(self) -> Option<&'static str> {
        use Language::*;
        match self {
            C | Assembly | Lex | Yacc | Rust | Go | Java | Kotlin | TypeScript | JavaScript
            | Proto | OtherSlashes | Json => Some("//"),
            Python | Shell | Make | Cmake | OtherHashes | Yaml | Toml | Properties => Some("#"),
            Sql => Some("--"),
            Css | Html | Xml | Markdown | Table | Text => None,
        }
    }

    pub fn block_comment(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Html | Self::Xml => Some(("<!--", "-->")),
            Self::Css | Self::Sql => Some(("/*", "*/")),
            _ => (self.line_comment() == Some("//")).then_some(("/*", "*/")),
        }
    }
}
