//! A verdict with tables and notes, to be shown in a terminal or as Markdown.

use super::text::{inert, table};

pub enum Block {
    /// The first row names the columns.
    Table(Vec<Vec<String>>),
    Note(String),
    /// A caption, and text whose lines and spaces matter.
    Quote(String, String),
}

#[derive(Default)]
pub struct Sheet {
    pub verdict: String,
    pub blocks: Vec<Block>,
}

impl Sheet {
    /// A table without rows is left out.
    pub fn table(&mut self, head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let head = head.iter().map(|name| (*name).to_owned()).collect();
        let rows: Vec<Vec<String>> = [head].into_iter().chain(rows).collect();
        self.blocks
            .extend((rows.len() > 1).then_some(Block::Table(rows)));
    }

    pub fn notes(&mut self, label: &str, notes: impl IntoIterator<Item = impl std::fmt::Display>) {
        self.blocks.extend(
            notes
                .into_iter()
                .map(|note| Block::Note(format!("{label}: {note}"))),
        );
    }

    /// The verdict comes last, where a terminal leaves it in sight.
    pub fn text(&self) -> String {
        let block = |block: &Block| match block {
            Block::Table(rows) => table(rows) + "\n\n",
            Block::Note(note) => inert(&note.replace('\n', "\n  ")) + "\n",
            Block::Quote(caption, text) => {
                inert(&format!("{caption}\n{text}").replace('\n', "\n  ")) + "\n\n"
            }
        };
        self.blocks.iter().map(block).collect::<String>() + &inert(&self.verdict)
    }

    pub fn markdown(&self) -> String {
        let row = |cells: &Vec<String>| {
            format!(
                "| {} |\n",
                cells
                    .iter()
                    .map(|cell| escape(cell))
                    .collect::<Vec<_>>()
                    .join(" | ")
            )
        };
        let block = |block: &Block| match block {
            Block::Table(rows) => {
                let mut lines: Vec<String> = rows.iter().map(row).collect();
                lines.insert(1, format!("|{}\n", "---|".repeat(rows[0].len())));
                format!("\n{}", lines.concat())
            }
            Block::Note(note) => format!("\n- {}\n", escape(note)),
            Block::Quote(caption, text) => {
                let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(longest.max(2) + 1);
                format!(
                    "\n**{}**\n\n{fence}text\n{}\n{fence}\n",
                    escape(caption.trim()),
                    inert(text)
                )
            }
        };
        format!(
            "### {}\n{}",
            escape(&self.verdict),
            self.blocks.iter().map(block).collect::<String>()
        )
    }
}

/// One line in which nothing is markup, a link or a mention.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in inert(text).chars() {
        match c {
            '\n' | '\t' => escaped.push(' '),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '$' | '!'
            | '@' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}
