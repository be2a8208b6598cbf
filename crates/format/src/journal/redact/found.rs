//! Where secrets stand in a text.

/// The most blank space that may lie between two parts of one secret.
pub const WIDEST_GAP: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct SecretSpan {
    pub start: usize,
    pub end: usize,
    /// The index of its placeholder.
    pub secret: u32,
}

pub struct FoundSecrets {
    pub spans: Vec<SecretSpan>,
    /// From this offset on, bytes that have yet to arrive could complete or lengthen a secret.
    pub open_from: usize,
}

impl FoundSecrets {
    pub fn add(&mut self, span: SecretSpan) {
        match self.spans.last_mut() {
            Some(last)
                if (last.start..last.end).contains(&span.start) && last.start < span.start =>
            {
                last.end = last.end.max(span.end);
            }
            _ => self.spans.push(span),
        }
    }

    /// Puts the spans in order, and makes one of any that overlap.
    pub fn merge(&mut self) {
        self.spans
            .sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        self.spans.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps {
                earlier.end.max(later.end)
            } else {
                earlier.end
            };
            overlaps
        });
    }
}
