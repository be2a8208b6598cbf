//! Finds secrets in base64 and in hexadecimal. Tools wrap both into lines, and loggers put words
//! before each line, so any stretch that is too long to be there by chance counts.

use super::escapes::{DEEPEST, EscapedText, may_open_a_terminal_code, may_open_an_escape};
use super::found::{FoundSecrets, SecretSpan, WIDEST_GAP};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustc_hash::FxHashMap;

/// A secret with fewer bytes gives too few digits to be told from chance.
pub const SHORTEST: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum Encoding {
    Base64,
    Hex,
}

enum Symbol {
    Digit(u64),
    /// May stand between digits.
    Blank,
    Other,
}

impl Encoding {
    /// How many bits a digit has, and how many digits make a stretch.
    fn measures(self) -> (u32, usize) {
        match self {
            Self::Base64 => (6, 8),
            Self::Hex => (4, 16),
        }
    }

    fn symbol(self, byte: u8) -> Symbol {
        let digit = match (self, byte) {
            (_, b' ' | b'\t' | b'\r' | b'\n') | (Self::Hex, b':') => return Symbol::Blank,
            (Self::Hex, b'0'..=b'9') => byte - b'0',
            (Self::Hex, b'a'..=b'f' | b'A'..=b'F') => (byte | 0x20) - b'a' + 10,
            (Self::Base64, b'A'..=b'Z') => byte - b'A',
            (Self::Base64, b'a'..=b'z') => byte - b'a' + 26,
            (Self::Base64, b'0'..=b'9') => byte - b'0' + 52,
            (Self::Base64, b'+' | b'-') => 62,
            (Self::Base64, b'/' | b'_') => 63,
            _ => return Symbol::Other,
        };
        Symbol::Digit(digit.into())
    }

    /// The digits that depend on the secret alone. Base64 has three such texts, since what comes
    /// before the secret shifts it by 0, 1 or 2 bytes.
    pub fn spellings(self, secret: &[u8]) -> Vec<String> {
        let core = |shift: usize| {
            let encoded = STANDARD_NO_PAD.encode([&vec![0; shift], secret].concat());
            let own = (shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6;
            encoded.get(own).map(str::to_owned)
        };
        match self {
            Self::Base64 => (0..3).filter_map(core).collect(),
            Self::Hex => vec![hex::encode(secret)],
        }
    }
}

#[derive(Debug, Clone)]
pub struct Stretches {
    encoding: Encoding,
    /// Maps each run of digits, read as a number, to its secret.
    known: FxHashMap<u64, u32>,
}

/// Visits each run of digits in a text, with its start and end, undoing up to `depth` escapes. Returns
/// where the last, unfinished run starts.
fn each_stretch(
    encoding: Encoding,
    bytes: &[u8],
    depth: u8,
    mut visit: impl FnMut(u64, usize, usize),
) -> usize {
    let (bits, length) = encoding.measures();
    let mask = u64::MAX >> (64 - bits * length as u32);
    let (text, mut starts) = (EscapedText::new(bytes), [0; 16]);
    let (mut at, mut number, mut digits, mut gap) = (0, 0_u64, 0, 0);
    let mut open_from = None;
    let run_start = |starts: &[usize; 16], digits: usize, at| match digits {
        0 => at,
        _ => starts[digits.saturating_sub(length - 1) % length],
    };
    while let Some(&raw) = bytes.get(at) {
        let (mut byte, mut next) = (raw, at + 1);
        if (may_open_an_escape(raw) || may_open_a_terminal_code(raw))
            && let Some((meaning, end)) = text.read(at, depth)
        {
            let depth = if end == next { 0 } else { depth };
            (byte, next) = match text.past_terminal_code(meaning, end, depth) {
                Some(end) if digits > 0 => (b' ', end),
                _ => (meaning.ascii().unwrap_or(0), end),
            };
            if text.ran_out.get() {
                open_from.get_or_insert(run_start(&starts, digits, at));
            }
        }
        match encoding.symbol(byte) {
            Symbol::Digit(digit) => {
                starts[digits % length] = at;
                (number, digits, gap) = ((number << bits | digit) & mask, digits + 1, 0);
                if digits >= length {
                    visit(number, starts[digits % length], next);
                }
            }
            Symbol::Blank if gap < WIDEST_GAP => gap += 1,
            Symbol::Blank | Symbol::Other => digits = 0,
        }
        at = next;
    }
    open_from.unwrap_or(run_start(&starts, digits, at))
}

impl Stretches {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            known: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, text: &str, secret: u32) {
        for spelling in self.encoding.spellings(text.as_bytes()) {
            each_stretch(self.encoding, spelling.as_bytes(), 0, |number, _, _| {
                self.known.entry(number).or_insert(secret);
            });
        }
    }

    pub fn search(&self, bytes: &[u8], found: &mut FoundSecrets) {
        if self.known.is_empty() {
            return;
        }
        // What looks like an escape may be none: in `100%ab…` the digits can start at `ab`.
        let has_escapes = bytes.iter().copied().any(may_open_an_escape);
        for depth in [0].into_iter().chain(has_escapes.then_some(DEEPEST)) {
            let open_from = each_stretch(self.encoding, bytes, depth, |number, start, end| {
                if let Some(&secret) = self.known.get(&number) {
                    found.add(SecretSpan { start, end, secret });
                }
            });
            found.open_from = found.open_from.min(open_from);
        }
    }
}
