//! Reads text through its escapes: `%22`, `&quot;`, `\"` and `\u0022` can all be a quote.

use std::borrow::Cow;
use std::cell::Cell;

/// How many escapes may wrap one character. A secret in a URL, in JSON, in the journal has three.
pub const DEEPEST: u8 = 3;
/// The longest name of an HTML entity.
const LONGEST_ENTITY: usize = 32;
/// The longest terminal code. A hyperlink's code contains its URL.
const LONGEST_CODE: usize = 2048;
const ESC: u8 = 0x1b;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Byte(u8),
    Char(char),
}

impl Meaning {
    pub fn ascii(self) -> Option<u8> {
        match self {
            Self::Byte(byte) => Some(byte),
            Self::Char(c) => c.try_into().ok(),
        }
        .filter(u8::is_ascii)
    }

    pub fn bytes(self, buffer: &mut [u8; 4]) -> &[u8] {
        match self {
            Self::Byte(byte) => {
                buffer[0] = byte;
                &buffer[..1]
            }
            Self::Char(c) => c.encode_utf8(buffer).as_bytes(),
        }
    }
}

pub fn may_open_an_escape(byte: u8) -> bool {
    matches!(byte, b'%' | b'&' | b'\\')
}

/// Whether the byte can begin a code that colours, links or shifts a terminal's text.
pub fn may_open_a_terminal_code(byte: u8) -> bool {
    matches!(byte, ESC | 0x0e | 0x0f | 0xc2)
}

pub fn without_terminal_codes(text: &str) -> Cow<'_, str> {
    if memchr::memchr(ESC, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let (read, mut at, mut plain) = (EscapedText::new(text.as_bytes()), 0, Vec::new());
    while let Some(&byte) = read.bytes.get(at) {
        let end = read.past_terminal_code(Meaning::Byte(byte), at + 1, 0);
        plain.extend(end.is_none().then_some(byte));
        at = end.unwrap_or(at + 1);
    }
    Cow::Owned(String::from_utf8_lossy(&plain).into_owned())
}

pub struct EscapedText<'a> {
    pub bytes: &'a [u8],
    /// Set when a read went past the end, so that later bytes could change its result.
    pub ran_out: Cell<bool>,
}

impl<'a> EscapedText<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            ran_out: Cell::new(false),
        }
    }

    /// What stands at `at` with up to `depth` escapes undone, and where the next thing starts.
    /// `%2522` is `%` at depth 0 and 1, with different ends, and a quote at depth 2.
    pub fn read(&self, at: usize, depth: u8) -> Option<(Meaning, usize)> {
        let Some(&byte) = self.bytes.get(at) else {
            self.ran_out.set(true);
            return None;
        };
        if depth == 0 || !may_open_an_escape(byte) {
            return Some((Meaning::Byte(byte), at + 1));
        }
        let first = self.read(at, depth - 1)?;
        let mut rest = Rest {
            text: self,
            at: first.1,
            depth: depth - 1,
        };
        let meaning = match first.0.ascii() {
            Some(b'%') => rest.number(16, 2).map(|byte| Meaning::Byte(byte as u8)),
            Some(b'&') => rest.entity().map(Meaning::Char),
            Some(b'\\') => rest.backslash(),
            _ => None,
        };
        Some(meaning.map_or(first, |meaning| (meaning, rest.at)))
    }

    /// Where a terminal code ends, if `first` opens one whose rest starts at `at`.
    pub fn past_terminal_code(&self, first: Meaning, at: usize, depth: u8) -> Option<usize> {
        let mut rest = Rest {
            text: self,
            at,
            depth,
        };
        let kind = match (first, first.ascii()) {
            (_, Some(0x0e | 0x0f)) => return Some(at),
            (_, Some(ESC)) => rest.next()?,
            (Meaning::Char('\u{9b}'), _) => '[',
            (Meaning::Byte(0xc2), _) => (rest.meaning()? == Meaning::Byte(0x9b)).then_some('[')?,
            _ => return None,
        };
        rest.terminal_code(kind).map(|()| rest.at)
    }
}

/// What follows the character that opens an escape.
struct Rest<'t> {
    text: &'t EscapedText<'t>,
    at: usize,
    depth: u8,
}

impl Rest<'_> {
    fn meaning(&mut self) -> Option<Meaning> {
        let (meaning, next) = self.text.read(self.at, self.depth)?;
        self.at = next;
        Some(meaning)
    }

    fn next(&mut self) -> Option<char> {
        self.meaning()?.ascii().map(char::from)
    }

    /// What follows `ESC` and `kind`, by ECMA-48.
    fn terminal_code(&mut self, kind: char) -> Option<()> {
        if ('0'..='~').contains(&kind) && !matches!(kind, '[' | ']') {
            return Some(());
        }
        for _ in 0..LONGEST_CODE {
            match (kind, self.meaning()?.ascii()) {
                (']', Some(7)) | ('[', Some(b'@'..=b'~')) | (' '..='/', Some(b'0'..=b'~')) => {
                    return Some(());
                }
                (']', Some(ESC)) => return (self.next()? == '\\').then_some(()),
                (']', _) | ('[' | ' '..='/', Some(b' '..=b'?')) => {}
                _ => return None,
            }
        }
        None
    }

    fn number(&mut self, radix: u32, digits: u8) -> Option<u32> {
        (0..digits).try_fold(0, |sum, _| {
            Some(sum * radix + self.next()?.to_digit(radix)?)
        })
    }

    fn entity(&mut self) -> Option<char> {
        let mut name = String::from("&");
        while !name.ends_with(';') {
            let is_part = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '#' | ';');
            name.push(
                self.next()
                    .filter(|c| is_part(c) && name.len() < LONGEST_ENTITY)?,
            );
        }
        html_escape::decode_html_entities(&name).parse().ok()
    }

    /// As JSON, Rust, Python, C and shells write them.
    fn backslash(&mut self) -> Option<Meaning> {
        let byte = match self.next()? {
            'n' => b'\n',
            'r' => b'\r',
            't' => b'\t',
            'b' => 8,
            'f' => 12,
            'e' => ESC,
            'x' => self.number(16, 2)? as u8,
            high @ '0'..='3' => (high.to_digit(8)? * 64 + self.number(8, 2)?) as u8,
            'u' => return self.unicode().map(Meaning::Char),
            'U' => return char::from_u32(self.number(16, 8)?).map(Meaning::Char),
            sign if sign.is_ascii_punctuation() || sign == ' ' => sign as u8,
            _ => return None,
        };
        Some(Meaning::Byte(byte))
    }

    /// `\u{1f525}`, `\u00e9` or the pair `\ud83d\udd25`.
    fn unicode(&mut self) -> Option<char> {
        let first = self.next()?;
        if first == '{' {
            let mut sum = 0;
            for _ in 0..7 {
                match self.next()? {
                    '}' => return char::from_u32(sum),
                    digit => sum = sum * 16 + digit.to_digit(16)?,
                }
            }
            return None;
        }
        let unit = first.to_digit(16)? << 12 | self.number(16, 3)?;
        char::from_u32(unit).or_else(|| {
            (self.next()? == '\\' && self.next()? == 'u').then_some(())?;
            char::decode_utf16([unit as u16, self.number(16, 4)? as u16])
                .next()?
                .ok()
        })
    }
}
