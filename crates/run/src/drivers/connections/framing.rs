//! Cuts a stream of bytes into messages, and joins messages into one.

use crate::drivers::line_splitter::LineSplitter;
use crate::drivers::transport::Duplex;
use crate::journal::MAX_MESSAGE;
use crate::suite::actions::connection::Framing;
use bytes::BytesMut;
use futures_util::{Sink, Stream};
use std::io;
use std::pin::Pin;
use tokio_util::codec::{Decoder, Encoder, FramedRead, FramedWrite};

const MAX_HEADERS: usize = 8 << 10;

pub(super) type Outgoing = Pin<Box<dyn Sink<String, Error = io::Error>>>;

/// Both directions of a connection, message by message.
pub(super) struct Channel {
    pub incoming: Pin<Box<dyn Stream<Item = io::Result<String>>>>,
    pub outgoing: Outgoing,
}

pub(super) fn channel(stream: Duplex, framing: Framing) -> Channel {
    Channel {
        incoming: Box::pin(FramedRead::new(stream.from, Codec::new(framing))),
        outgoing: Box::pin(FramedWrite::new(stream.to, Codec::new(framing))),
    }
}

struct Codec {
    framing: Framing,
    lines: LineSplitter,
}

#[derive(Debug, thiserror::Error)]
enum BadFrame {
    #[error("a message is longer than {} MiB", MAX_MESSAGE >> 20)]
    TooLong,
    #[error("`{0}` stands where a header such as `Content-Length: 52` should")]
    NoHeader(String),
    #[error("a message has no `Content-Length` that is a number")]
    NoLength,
    #[error("a header's line must end in CRLF")]
    BareLineFeed,
    #[error("it ended in the middle of a message")]
    Cut,
    #[error("a message for a connection of lines holds a line break")]
    LineBreak,
}

impl From<BadFrame> for io::Error {
    fn from(error: BadFrame) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}

pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Codec {
    fn new(framing: Framing) -> Self {
        let lines = LineSplitter::new(MAX_MESSAGE);
        Self { framing, lines }
    }
}

/// The size of the headers with their blank line, and that of the body.
fn measure(buffer: &[u8]) -> Result<Option<(usize, usize)>, BadFrame> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (mut used, mut length) = (0, None);
    while let Some(end) = memchr::memchr(b'\n', &buffer[used..]) {
        let line = text(&buffer[used..used + end]);
        used += end + 1;
        match line.split_once(':').filter(|(name, _)| is_name(name)) {
            None if line == "\r" => return Ok(Some((used, length.ok_or(BadFrame::NoLength)?))),
            None => return Err(BadFrame::NoHeader(line.trim_end().to_owned())),
            Some(_) if !line.ends_with('\r') => return Err(BadFrame::BareLineFeed),
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
        }
    }
    match buffer.len() > MAX_HEADERS {
        true => Err(BadFrame::NoLength),
        false => Ok(None),
    }
}

impl Decoder for Codec {
    type Item = String;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<String>> {
        if matches!(self.framing, Framing::Lines) {
            self.lines.push(&buffer.split());
            let line = self.lines.next().transpose().or(Err(BadFrame::TooLong))?;
            return Ok(line.as_deref().map(text));
        }
        match measure(buffer)? {
            Some((_, body)) if body > MAX_MESSAGE => Err(BadFrame::TooLong.into()),
            Some((headers, body)) if buffer.len() >= headers + body => {
                Ok(Some(text(&buffer.split_to(headers + body)[headers..])))
            }
            _ => Ok(None),
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<String>> {
        match (self.decode(buffer)?, self.framing) {
            (None, Framing::Lines) => Ok(self.lines.finish().as_deref().map(text)),
            (None, _) if !buffer.is_empty() => Err(BadFrame::Cut.into()),
            (message, _) => Ok(message),
        }
    }
}

impl Encoder<String> for Codec {
    type Error = io::Error;

    fn encode(&mut self, message: String, buffer: &mut BytesMut) -> io::Result<()> {
        let framed = match self.framing {
            Framing::Lines if message.contains('\n') => return Err(BadFrame::LineBreak.into()),
            Framing::Lines => message + "\n",
            Framing::ContentLength => format!("Content-Length: {}\r\n\r\n{message}", message.len()),
        };
        buffer.extend_from_slice(framed.as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn decode(framing: Framing, bytes: &[u8], size: usize) -> io::Result<Vec<String>> {
        let (mut codec, mut buffer, mut messages) =
            (Codec::new(framing), BytesMut::new(), Vec::new());
        for chunk in bytes.chunks(size) {
            buffer.extend_from_slice(chunk);
            while let Some(message) = codec.decode(&mut buffer)? {
                messages.push(message);
            }
        }
        messages.extend(codec.decode_eof(&mut buffer)?);
        Ok(messages)
    }

    #[test]
    fn what_is_no_frame_is_named() {
        for (bytes, words) in [
            (
                "Starting up\nContent-Length: 2\r\n\r\n{}",
                "`Starting up` stands where",
            ),
            ("Content-Length: 2\n\n{}", "CRLF"),
            ("Content-Type: x\r\n\r\n{}", "no `Content-Length`"),
            ("Content-Length: -1\r\n\r\n", "no `Content-Length`"),
            ("Content-Length: 99999999999\r\n\r\n", "longer than"),
            ("Content-Length: 3\r\n\r\n{}", "in the middle"),
        ] {
            let error = decode(Framing::ContentLength, bytes.as_bytes(), 5)
                .unwrap_err()
                .to_string();
            assert!(error.contains(words), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn messages_come_back_however_the_bytes_are_split(messages in prop::collection::vec("[a:é🔥 ]{0,20}", 0..6), size in 1..40_usize) {
            for framing in [Framing::Lines, Framing::ContentLength] {
                let mut bytes = BytesMut::new();
                messages.iter().try_for_each(|message| Codec::new(framing).encode(message.clone(), &mut bytes)).unwrap();
                prop_assert_eq!(&decode(framing, &bytes, size).unwrap(), &messages);
            }
        }

        #[test]
        fn any_bytes_give_the_same_however_they_are_split(text in "(Content-Length: [0-9]|\r\n|\n|x|:){0,16}", size in 1..9_usize) {
            let split = |size| decode(Framing::ContentLength, text.as_bytes(), size).ok();
            prop_assert_eq!(split(size), split(1000));
        }
    }
}
