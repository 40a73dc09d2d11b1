//! What the commands print. Nobody's text can move the cursor, change a colour or pass for a line of its own.

use countersign_types::{spelled, unicode::escape_hidden};
use jiff::Timestamp;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::link::Done;
use crate::say;

#[derive(Clone, Copy)]
pub(super) struct Screen {
    pub(super) json: bool,
}

impl Screen {
    /// Prints `found` as JSON, or else in the words that `describe` gives it.
    pub(super) fn show<T: Serialize>(self, found: &T, describe: impl FnOnce(&T) -> String) -> anyhow::Result<()> {
        say(escape_hidden(&if self.json { serde_json::to_string_pretty(found)? } else { describe(found) }));
        Ok(())
    }

    pub(super) fn confirm(self, done: &Done) -> anyhow::Result<()> {
        self.show(done, |Done { done }| done.clone())
    }
}

/// Lines up the rows under their headings, or with no rows says `none`.
pub(super) fn table<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    none: &str,
) -> String {
    let cell = |text: String| if text.is_empty() { "-".into() } else { escape_hidden(&text).replace('\n', "\\n") };
    let rows: Vec<_> = std::iter::once(headings.map(String::from)).chain(rows.map(|row| row.map(cell))).collect();
    if rows.len() == 1 {
        return none.into();
    }
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max();
    let widths: [usize; N] = std::array::from_fn(|column: usize| widest(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded = row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width() + 2));
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn listed(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// Such as `5 minutes ago` or `in 2 hours`.
pub(crate) fn from_now(moment: Timestamp) -> String {
    let ahead = moment.duration_since(Timestamp::now());
    let distance = spelled(ahead.unsigned_abs());
    if ahead.is_positive() { format!("in {distance}") } else { format!("{distance} ago") }
}
