//! The `--remote` option, and what the commands of the store print.

use crate::cli::Error;
use crate::report::text;
use proofmark_gate::store::{self, PendingEntry, StoreEntry};

#[derive(Debug, clap::Args)]
pub struct Remote {
    /// The git remote, by name or URL
    #[arg(long = "remote", value_name = "NAME", default_value = "origin")]
    pub name: String,
}

impl Remote {
    /// Gives whether all of them are stored.
    pub fn push(&self, offers: Vec<PendingEntry>) -> Result<bool, Error> {
        let pushed = store::push(&self.name, offers)?;
        for entry in &pushed.stored {
            text::out(&format!("stored {}", entry.name()));
        }
        for entry in pushed.told.iter().chain(&pushed.stand_ins) {
            text::out(&format!(
                "stored {}, a failed lane without its steps and logs",
                entry.name()
            ));
        }
        complain(
            "problem",
            pushed.clashes.iter().map(|entry| {
                format!(
                    "the run {} is stored already with other files, and nothing is replaced",
                    entry.id
                )
            }),
        );
        if let Some(cause) = pushed.cause {
            let ids = Vec::from_iter(pushed.unsent.iter().map(|entry| &*entry.id)).join(", ");
            let said = format!(
                "{cause}\nWhat was not pushed is kept in this clone; the next `store push` here offers it again: {ids}"
            );
            match pushed.has_failed {
                true => return Err(Error::CouldNotRun(said)),
                false => complain("warning", [said]),
            }
        }
        Ok(pushed.clashes.is_empty())
    }
}

pub fn complain(label: &str, lines: impl IntoIterator<Item = impl std::fmt::Display>) {
    for line in lines {
        text::err(&text::inert(&format!("{label}: {line}")));
    }
}

/// As in `3 runs and 1 exception`.
pub fn count(entries: &[StoreEntry]) -> String {
    let exceptions = entries.iter().filter(|entry| entry.is_exception()).count();
    let some = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let runs = some(entries.len() - exceptions, "run");
    match exceptions {
        0 => runs,
        _ => format!("{runs} and {}", some(exceptions, "exception")),
    }
}
