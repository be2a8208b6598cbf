//! Editions 1 and 2 guessed UTF-16 in a suite's file that had no byte order mark, and dropped any
//! number of marks from UTF-8.

use crate::suite::user_files::decode_lines;

const UTF_8_MARK: &[u8] = "\u{feff}".as_bytes();

/// Rewrites a stored file so that it is read today as it was then.
pub fn mend_marks(bytes: &mut Vec<u8>) {
    let mended = match bytes[..] {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => [&[0xFF, 0xFE], &bytes[..]].concat(),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => [&[0xFE, 0xFF], &bytes[..]].concat(),
        _ => match bytes.chunks(3).take_while(|it| *it == UTF_8_MARK).count() {
            0 | 1 => return,
            marks => bytes[3 * marks..].to_vec(),
        },
    };
    // The digest of a file that is no text is that of its bytes.
    if decode_lines(&mended).is_ok() {
        *bytes = mended;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_file_reads_as_it_did() {
        let utf16 = |unit: fn(u16) -> [u8; 2]| "a: é".encode_utf16().flat_map(unit).collect();
        let marked_twice = "\u{feff}\u{feff}a: é".into();
        for mut bytes in [
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            marked_twice,
        ] {
            mend_marks(&mut bytes);
            assert_eq!(decode_lines(&bytes).unwrap(), "a: é");
        }
        let mut binary = b"a\0b\0\0\0".to_vec();
        mend_marks(&mut binary);
        assert_eq!(binary, b"a\0b\0\0\0");
    }
}
