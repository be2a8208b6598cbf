//! YAML (and so JSON) as a tree that keeps each scalar's own spelling and place.

use super::error::{Error, Problem, Span};
use super::rules::{LONG_INTEGERS, Rulebook};
use crate::journal::json::stringify;
use crate::journal::numbers::{Precision, is_long};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};
use serde_json::{Number, Value};
use std::collections::{HashMap, HashSet};

const MAX_DEPTH: usize = 64;
/// Counted after anchors are expanded, so that a small file cannot unfold without bound.
const MAX_WEIGHT: usize = 128 << 20;
const NODE_WEIGHT: usize = 64;
const UNQUOTED: &str = "inside [...] or {...}, `${{` needs quotes";
const QUOTE_IT: &str = "write \"${{ ... }}\"";

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Kind {
    /// Only a plain (unquoted) scalar can be something other than text.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Pair>),
}

#[derive(Debug, Clone)]
pub struct Pair {
    pub key: String,
    pub span: Span,
    pub value: Node,
}

/// What to make of a number such as `3.10`, which would not print as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// It is the number 3.1, as in a JSON payload.
    Json,
    /// As `Json`, but an integer past 64 bits stays text.
    ShortJson,
    /// It stays text, as a version must.
    Spelled,
}

impl Numbers {
    /// As an older edition reads them.
    pub fn under(self, rules: Rulebook) -> Self {
        match self {
            Self::Json if !rules.has(LONG_INTEGERS) => Self::ShortJson,
            other => other,
        }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::of(&Value::Null, Span::default())
    }
}

impl Node {
    /// The tree that this value would be read from, with all of it at one place.
    pub fn of(value: &Value, span: Span) -> Self {
        let pair = |(key, value): (&String, &Value)| Pair {
            key: key.clone(),
            span,
            value: Self::of(value, span),
        };
        let kind = match value {
            Value::Object(map) => Kind::Map(map.iter().map(pair).collect()),
            Value::Array(items) => {
                Kind::List(items.iter().map(|item| Self::of(item, span)).collect())
            }
            Value::Null => Kind::Scalar {
                text: String::new(),
                plain: true,
            },
            scalar => Kind::Scalar {
                text: stringify(scalar).into_owned(),
                plain: !scalar.is_string(),
            },
        };
        Self { kind, span }
    }

    /// A map that has this node as its only value.
    pub fn below(self, key: &str) -> Self {
        let (key, span) = (key.to_owned(), self.span);
        let kind = Kind::Map(vec![Pair {
            key,
            span,
            value: self,
        }]);
        Self { kind, span }
    }

    pub fn into_pairs(self) -> Vec<Pair> {
        match self.kind {
            Kind::Map(pairs) => pairs,
            _ => Vec::new(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pairs()
            .iter()
            .find(|pair| pair.key == key)
            .map(|pair| &pair.value)
            .filter(|node| !node.is_null())
    }

    pub fn pairs(&self) -> &[Pair] {
        match &self.kind {
            Kind::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// A list's items; a lone scalar counts as a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            Kind::Scalar { .. } if !self.is_null() => std::slice::from_ref(self),
            _ => &[],
        }
    }

    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Self::items)
    }

    /// A scalar's spelling; empty for a list or a map.
    pub fn text(&self) -> &str {
        match &self.kind {
            Kind::Scalar { text, .. } => text,
            _ => "",
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, plain: true } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn value(&self, numbers: Numbers) -> Value {
        match &self.kind {
            _ if self.is_null() => Value::Null,
            Kind::Scalar { text, plain: true } => typed(text, numbers),
            Kind::Scalar { text, .. } => text.as_str().into(),
            Kind::List(items) => items.iter().map(|item| item.value(numbers)).collect(),
            Kind::Map(pairs) => pairs
                .iter()
                .map(|pair| (pair.key.clone(), pair.value.value(numbers)))
                .collect(),
        }
    }
}

/// `no`, `on`, dates and `007` stay text.
pub fn typed(text: &str, numbers: Numbers) -> Value {
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => number(text, numbers).unwrap_or_else(|| text.into()),
    }
}

fn number(text: &str, numbers: Numbers) -> Option<Value> {
    let number: Number = text.parse().ok()?;
    let is_whole = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-');
    let is_long = is_long(&number);
    let mut value = number.into();
    Precision::Exact.settle(&mut value).ok()?;
    let is_number = match numbers {
        _ if is_long => numbers == Numbers::Json,
        Numbers::Json | Numbers::ShortJson if !is_whole => true,
        _ => value
            .as_number()
            .is_some_and(|number| number.as_str() == text),
    };
    is_number.then_some(value)
}

/// Reads a whole file that has no expressions.
pub fn to_value(name: &str, text: &str) -> Result<Value, Error> {
    let node = parse(0, text).map_err(|problem| problem.locate(name, text))?;
    Ok(node.value(Numbers::Spelled))
}

/// JSON writes an emoji as two `\u` escapes, where YAML wants one `\U`.
fn join_surrogates(text: &str) -> Option<String> {
    if !text.contains("\\ud") && !text.contains("\\uD") {
        return None;
    }
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
    let escapes = regex::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..").ok()?;
    let join = |found: &regex::Captures| {
        let decoded = serde_json::from_str::<char>(&format!("\"{}\"", &found[0]));
        decoded.map_or(found[0].to_owned(), |c| format!("\\U{:08X}", u32::from(c)))
    };
    Some(escapes.replace_all(text, join).into_owned())
}

pub fn parse(file: u32, text: &str) -> Result<Node, Problem> {
    let joined = join_surrogates(text);
    let text = joined.as_deref().unwrap_or(text);
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        file,
        text,
        anchors: HashMap::new(),
        weight: 0,
    };
    let mut root = None;
    loop {
        match reader.next()? {
            (
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing,
                _,
            ) => {}
            (Event::StreamEnd, _) => break,
            (event, span) => match reader.node(event, span, 0)? {
                (node, _) if node.is_null() => {}
                _ if root.is_some() => {
                    return Err(span
                        .problem("a second YAML document starts here")
                        .help("remove the `---` above it"));
                }
                (node, _) => root = Some(node),
            },
        }
    }
    root.ok_or_else(|| {
        Span {
            file,
            line: 1,
            column: 1,
        }
        .problem("the file is empty")
    })
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: u32,
    text: &'a str,
    /// Each anchor's node, with its weight and height.
    anchors: HashMap<usize, (Node, usize, usize)>,
    weight: usize,
}

impl<'a> Reader<'a> {
    fn span(&self, marker: &Marker) -> Span {
        Span {
            file: self.file,
            line: marker.line() as u32,
            column: marker.col() as u32 + 1,
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.span(&span.start))),
            Some(Err(error)) => Err(self.explain(self.span(error.marker()), error.info())),
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    /// Names the usual causes, which the parser's own words do not.
    fn explain(&self, span: Span, info: &str) -> Problem {
        let line = span.place("", self.text).source;
        let indented_by_tab =
            |line: &str| line.trim_start_matches(' ').starts_with('\t') && !line.trim().is_empty();
        let near = self
            .text
            .lines()
            .zip(1..)
            .skip((span.line as usize).saturating_sub(1))
            .take(2);
        if let Some((_, line)) = near.into_iter().find(|(line, _)| indented_by_tab(line)) {
            Span {
                line,
                column: 1,
                ..span
            }
            .problem("this line is indented with a tab")
            .help("YAML allows only spaces there")
        } else if line.contains(['“', '”', '‘', '’']) {
            smart_quotes(span)
        } else if line
            .match_indices("${{")
            .any(|(at, _)| is_unquoted_in_flow(&line[..at]))
        {
            span.problem(UNQUOTED).help(QUOTE_IT)
        } else if let Some((_, line)) = self
            .text
            .lines()
            .zip(1..)
            .find(|(line, _)| line.contains(":\u{a0}") || line.starts_with('\u{a0}'))
        {
            Span {
                line,
                column: 1,
                ..span
            }
            .problem("this line has a no-break space")
            .help("type an ordinary space in its place")
        } else if line.starts_with("```") {
            span.problem("this is a Markdown fence")
                .help("remove it, and the one at the end")
        } else if let Some((_, line)) = (self.text.lines().zip(1..=span.line))
            .find(|(line, _)| matches!(line.trim_start().get(..2), Some("//" | "/*")))
        {
            Span {
                line,
                column: 1,
                ..span
            }
            .problem("this is a JavaScript comment")
            .help("start a comment with #, in JSON too")
        } else if info.contains("quoted scalar") && line.contains('\\') {
            span.problem(format!("invalid YAML: {info}"))
                .help("put text with backslashes in 'single quotes'")
        } else {
            span.problem(format!("invalid YAML: {info}"))
        }
    }

    /// Gives the node that `event` opens, and its height.
    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<(Node, usize), Problem> {
        let too_deep = || span.problem(format!("nested more than {MAX_DEPTH} levels deep"));
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let before = self.weight;
        self.weight += NODE_WEIGHT;
        let (kind, anchor, height) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let plain =
                    style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                if plain && text.starts_with(['“', '”', '‘', '’']) {
                    return Err(smart_quotes(span));
                }
                self.weight += text.len();
                (
                    Kind::Scalar {
                        text: text.into_owned(),
                        plain,
                    },
                    anchor,
                    0,
                )
            }
            Event::Alias(anchor) => {
                let known = self.anchors.get(&anchor);
                let (node, weight, height) =
                    known.ok_or_else(|| span.problem("this alias refers to its own anchor"))?;
                if depth + height > MAX_DEPTH {
                    return Err(too_deep());
                }
                self.weight += weight;
                (node.kind.clone(), 0, *height)
            }
            Event::SequenceStart(anchor, _) => {
                let (mut items, mut height) = (Vec::new(), 0);
                while let Some((item, below)) = self.child(depth)? {
                    height = height.max(below + 1);
                    items.push(item);
                }
                items.shrink_to_fit();
                (Kind::List(items), anchor, height)
            }
            Event::MappingStart(anchor, _) => {
                let (pairs, height) = self.pairs(depth)?;
                (Kind::Map(pairs), anchor, height)
            }
            _ => return Err(span.problem("invalid YAML: a value is missing")),
        };
        let node = Node { kind, span };
        if anchor != 0 {
            let weight = self.weight - before;
            self.anchors.insert(anchor, (node.clone(), weight, height));
            self.weight += weight;
        }
        if self.weight > MAX_WEIGHT {
            return Err(span.problem("the file is too large once its anchors are expanded"));
        }
        Ok((node, height))
    }

    fn child(&mut self, depth: usize) -> Result<Option<(Node, usize)>, Problem> {
        match self.next()? {
            (Event::SequenceEnd | Event::MappingEnd, _) => Ok(None),
            (event, span) => self.node(event, span, depth + 1).map(Some),
        }
    }

    fn pairs(&mut self, depth: usize) -> Result<(Vec<Pair>, usize), Problem> {
        let (mut pairs, mut merged, mut height) = (Vec::new(), Vec::new(), 0);
        let mut seen = HashSet::new();
        while let Some((key, _)) = self.child(depth)? {
            let span = key.span;
            let Kind::Scalar { text: key, plain } = key.kind else {
                return Err(span
                    .problem("a key must be text")
                    .help("an expression is written \"${{ ... }}\""));
            };
            let (value, below) = self
                .child(depth)?
                .ok_or_else(|| span.problem("this key has no value"))?;
            height = height.max(below + 1);
            let is_bare = matches!(&value.kind, Kind::Scalar { text, plain: true } if matches!(&**text, "" | "~"));
            if plain && is_bare && key.contains(':') {
                return Err(span
                    .problem(format!("`{key}` is read as one key, with no value"))
                    .help("put a space after the colon, or quote the key"));
            }
            if !seen.insert(key.clone()) {
                return Err(span
                    .problem(format!("duplicate key `{key}`"))
                    .help("keep one of the two, or merge them"));
            }
            if plain && key == "<<" {
                merged.extend(
                    std::iter::once(&value)
                        .chain(value.items())
                        .flat_map(Node::pairs)
                        .cloned(),
                );
            } else {
                pairs.push(Pair { key, span, value });
            }
        }
        pairs.extend(
            merged
                .into_iter()
                .filter(|pair| seen.insert(pair.key.clone())),
        );
        pairs.shrink_to_fit();
        Ok((pairs, height))
    }
}

fn smart_quotes(span: Span) -> Problem {
    span.problem("these are smart quotes, which YAML takes as part of the text")
        .help("use straight quotes: \" or '")
}

/// Whether what follows `before` on its line is outside quotes, in a flow collection or its sequel.
fn is_unquoted_in_flow(before: &str) -> bool {
    let quoted = before.matches('"').count() % 2 == 1 || before.matches('\'').count() % 2 == 1;
    !quoted && (before.contains(['[', '{', ',']) || before.trim().is_empty())
}
