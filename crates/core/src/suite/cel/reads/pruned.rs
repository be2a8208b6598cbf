//! Parses only the part of a long JSON text that is read. A tree takes 50 times the text's memory.

use super::Reads;
use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// Stands for each item that is only counted.
const UNREAD: &str = "...";

impl Reads {
    /// Gives a value of which these reads see the same as of the whole text's.
    pub fn parse(&self, text: &str, precision: Precision) -> serde_json::Result<Value> {
        let members = || serde_json::from_str::<BTreeMap<String, &RawValue>>(text);
        match (self, text.trim_start().as_bytes().first()) {
            (Self::Keys(keys), Some(b'{')) => {
                let members = members()?;
                let read = keys
                    .iter()
                    .filter_map(|(key, reads)| Some((key, reads, members.get(key)?)));
                read.map(|(key, reads, raw)| Ok((key, reads.parse(raw.get(), precision)?)))
                    .collect()
            }
            (Self::Size, Some(b'{')) => {
                Ok(members()?.into_keys().map(|key| (key, UNREAD)).collect())
            }
            (Self::Size, Some(b'[')) => {
                Ok(
                    vec![Value::from(UNREAD); serde_json::from_str::<Vec<IgnoredAny>>(text)?.len()]
                        .into(),
                )
            }
            _ => parse(text, precision),
        }
    }
}
