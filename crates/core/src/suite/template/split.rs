//! Finds the `${{ }}` in a text.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`${{{{` has no closing `}}}}`")]
pub struct Unclosed;

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Expression(&'a str),
}

/// Splits text at `${{ }}`. Braces and quotes inside an expression do not end it.
pub fn split(mut text: &str) -> Result<Vec<Piece<'_>>, Unclosed> {
    let mut pieces = Vec::new();
    while let Some((before, rest)) = text.split_once("${{") {
        let length = expression_length(rest.as_bytes()).ok_or(Unclosed)?;
        pieces.extend([
            Piece::Text(before),
            Piece::Expression(rest[..length].trim()),
        ]);
        text = &rest[length + 2..];
    }
    pieces.push(Piece::Text(text));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Ok(pieces)
}

fn expression_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    for (index, &byte) in bytes.iter().enumerate() {
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) => quote = Some(open).filter(|&open| open != byte),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 0 && bytes.get(index + 1) == Some(&b'}') => {
                return Some(index);
            }
            (None, b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}
