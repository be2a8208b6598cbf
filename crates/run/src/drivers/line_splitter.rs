//! Splits a stream of bytes into lines, in bounded memory and linear time.

use bytes::{Buf, BytesMut};

/// Takes a stream piece by piece, and yields each line that is complete, without its LF or CRLF.
/// After `None`, more lines can follow the next [`push`](Self::push).
#[derive(Debug, Default)]
pub struct LineSplitter {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line ending.
    searched: usize,
    limit: usize,
    /// The current line was too long, and is dropped up to its end.
    is_skipping: bool,
    cr_ends_a_line: bool,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    is_after_cr: bool,
}

/// Stands once for a line over the limit.
#[derive(Debug, PartialEq, Eq)]
pub struct LineTooLong;

impl LineSplitter {
    /// `limit` is the most bytes that a line may have before its LF.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            ..Self::default()
        }
    }

    /// For server-sent events, in which a lone CR ends a line too.
    pub fn for_events(limit: usize) -> Self {
        Self {
            cr_ends_a_line: true,
            ..Self::new(limit)
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// What follows the last line that was yielded.
    pub fn unfinished(&self) -> &[u8] {
        &self.buffer
    }

    /// The same, for a stream that has ended. None if it ended with a line.
    pub fn finish(&mut self) -> Option<BytesMut> {
        self.searched = 0;
        Some(self.buffer.split()).filter(|rest| !rest.is_empty())
    }
}

impl Iterator for LineSplitter {
    type Item = Result<BytesMut, LineTooLong>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.searched < self.buffer.len() {
            if std::mem::take(&mut self.is_after_cr) && self.buffer.starts_with(b"\n") {
                self.buffer.advance(1);
            }
            let other = if self.cr_ends_a_line { b'\r' } else { b'\n' };
            let found = memchr::memchr2(b'\n', other, &self.buffer[self.searched..]);
            let length = found.map_or(self.buffer.len(), |at| self.searched + at);
            let is_kept = !self.is_skipping && length <= self.limit;
            if is_kept && found.is_none() {
                self.searched = length;
                break;
            }
            let mut line = self.buffer.split_to(length);
            self.searched = 0;
            self.is_after_cr = found.is_some() && self.buffer.get_u8() == b'\r';
            let was_skipping = std::mem::replace(&mut self.is_skipping, found.is_none());
            if is_kept {
                line.truncate(length - usize::from(line.ends_with(b"\r")));
                return Some(Ok(line));
            } else if !was_skipping {
                return Some(Err(LineTooLong));
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(26), failure_persistence: None, ..Default::default() })]

        #[test]
        fn lines_are_those_of_the_whole_text_however_it_arrives(
            text in "[ab\r\n]{0,40}", size in 1..9_usize, limit in 0..9_usize, is_events: bool,
        ) {
            let (mut splitter, whole) = match is_events {
                true => (LineSplitter::for_events(limit), text.replace("\r\n", "\n").replace('\r', "\n")),
                false => (LineSplitter::new(limit), text.clone()),
            };
            let mut expected = Vec::from_iter(whole.split('\n'));
            let rest = expected.pop_if(|rest| rest.len() <= limit).unwrap_or_default();
            let expected = Vec::from_iter(expected.iter().map(|line| match line.len() <= limit {
                true => Ok(BytesMut::from(line.strip_suffix('\r').unwrap_or(line))),
                false => Err(LineTooLong),
            }));
            let mut lines = Vec::new();
            for piece in text.as_bytes().chunks(size) {
                splitter.push(piece);
                lines.extend(&mut splitter);
                prop_assert!(splitter.unfinished().len() <= limit);
            }
            prop_assert_eq!(lines, expected);
            prop_assert_eq!(splitter.finish().unwrap_or_default(), rest.as_bytes());
        }
    }
}
