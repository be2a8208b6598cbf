//! Errors in files that users write, each with its place and, where we know one, the fix.

pub use crate::evidence::Place;
use serde::Serialize;

/// A position in one of a suite's YAML files. Lines and columns count from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// An error whose file is not yet named.
#[derive(Debug, Clone)]
pub struct Problem {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Span {
    pub fn problem(self, message: impl ToString) -> Problem {
        Problem {
            span: self,
            message: message.to_string(),
            help: None,
        }
    }

    pub fn place(self, file: &str, text: &str) -> Place {
        let source = text
            .lines()
            .nth((self.line as usize).saturating_sub(1))
            .unwrap_or("");
        Place {
            file: file.to_owned(),
            line: self.line,
            column: self.column,
            source: source.to_owned(),
        }
    }
}

impl Problem {
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Says which item of an `each` it came with. With the first, any item may have it.
    pub fn in_row(mut self, row: usize) -> Self {
        if row > 0 {
            self.message += &format!(", with item {} of `each`", row + 1);
        }
        self
    }

    /// Suggests the known name nearest to `name`, or else lists them.
    pub fn suggest<'a>(mut self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        self.help = suggestion(name, known);
        self
    }

    pub fn locate(self, file: &str, text: &str) -> Error {
        Error {
            place: Some(Box::new(self.span.place(file, text))),
            message: self.message,
            help: self.help,
        }
    }
}

pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let mut known: Vec<&str> = known.into_iter().collect();
    known.sort_unstable();
    known.dedup();
    let name: String = name.to_lowercase().chars().take(100).collect();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    let nearest = known.iter().map(|other| (distance(other), other)).min()?;
    let has_loose_accent = |text: &str| text.chars().any(|c| ('\u{300}'..='\u{36f}').contains(&c));
    Some(match nearest {
        (..=4, other) if has_loose_accent(&name) != has_loose_accent(other) => {
            format!(
                "did you mean `{other}`? One of the two has an accent as a character of its own"
            )
        }
        (distance, other) if distance <= name.len().div_ceil(3) => {
            format!("did you mean `{other}`?")
        }
        _ if known.len() > 40 => format!("the choices include: {}", known[..40].join(", ")),
        _ => format!("the choices are: {}", known.join(", ")),
    })
}

#[derive(Debug, Clone, Serialize, thiserror::Error)]
pub struct Error {
    pub place: Option<Box<Place>>,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    pub fn new(message: impl ToString, help: Option<String>) -> Self {
        Self {
            place: None,
            message: message.to_string(),
            help,
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}
