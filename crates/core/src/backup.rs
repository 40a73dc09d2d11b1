//! A store's records as lines of text, which any store can be made from, and what a restore does to them.
//!
//! A line is a table's name, a key in hex and a value. With no value it removes the key.

use std::{path::Path, str};

use jiff::Timestamp;
use serde_json::json;
use strum::VariantArray;

pub use crate::format::FORMAT;
use crate::{
    Records, UnfitStore,
    audit::{Ends, Entry, Kind, Link},
    format::{self, RESTORE, Restore},
    gate::Check,
    step::Step,
    table::Name,
    wording,
};

/// A key, and its value unless it is removed.
pub type Change = (Vec<u8>, Option<Vec<u8>>);

/// Starts a value that is written in hex. No JSON starts this way.
const BINARY: char = '#';

/// The name of every table, as a line has it.
pub fn tables() -> impl Iterator<Item = String> {
    Name::VARIANTS.iter().map(|name| format!("{name:?}"))
}

/// Whether a record would let someone in, here or in an app. No backup holds one.
pub fn is_secret(key: &[u8]) -> bool {
    crate::is_credential(key) || matches!(Name::of(key), Some(Name::Passes | Name::Sessions))
}

pub fn line((key, value): &Change) -> String {
    let table = Name::of(key).map_or_else(|| "Unknown".into(), |name| format!("{name:?}"));
    let key = hex::encode(key);
    let Some(value) = value else { return format!("{table} {key}\n") };
    let is_plain = |text: &&str| !text.is_empty() && !text.starts_with(BINARY) && !text.contains(char::is_control);
    match str::from_utf8(value).ok().filter(is_plain) {
        Some(text) => format!("{table} {key} {text}\n"),
        None => format!("{table} {key} {BINARY}{}\n", hex::encode(value)),
    }
}

pub fn read_line(line: &str) -> Option<Change> {
    let mut words = line.splitn(3, ' ').skip(1);
    let key = hex::decode(words.next()?).ok().filter(|key| !key.is_empty())?;
    let read = |value: &str| value.strip_prefix(BINARY).map_or_else(|| Ok(value.into()), hex::decode);
    Some((key, words.next().map(read).transpose().ok()?))
}

/// What a run of changes comes to.
#[derive(Debug, Default)]
pub struct Survey {
    format: Option<u32>,
    restore: Option<Restore>,
    ends: Option<Ends>,
}

impl Survey {
    pub fn note(&mut self, (key, value): &Change) {
        let value = value.as_deref().unwrap_or_default();
        match Name::of(key) {
            Some(Name::Format) => self.format = serde_json::from_slice(value).ok(),
            Some(Name::Restore) => self.restore = serde_json::from_slice(value).ok(),
            Some(Name::AuditEnds) => self.ends = serde_json::from_slice(value).ok(),
            _ => {}
        }
    }

    pub fn check(&self) -> Result<(), UnfitStore> {
        format::vet(self.format, self.restore.as_ref())
    }

    pub fn format(&self) -> u32 {
        self.format.unwrap_or(FORMAT)
    }

    pub fn audit_head(&self) -> Link {
        self.ends.unwrap_or_default().head
    }
}

/// From this commit until that of [`finish_restore`], the store cannot be served.
pub fn begin_restore(records: &mut dyn Records) {
    RESTORE.put(records, &(), &Restore::Unfinished);
}

/// Whether this is the record that [`begin_restore`] wrote.
pub fn guards_restore(key: &[u8]) -> bool {
    Name::of(key) == Some(Name::Restore)
}

/// What a restore makes of one of a backup's changes. The spool was at one path, and is now at the other.
pub fn revise((key, value): Change, spools: [&Path; 2]) -> Option<Change> {
    let value = match Name::of(&key) {
        // An adapter would catch up from its marks, on messages that the original has already acted on.
        Some(Name::Marks | Name::Restore) => return None,
        Some(Name::Checks) => value.map(|check| revoked(&check).unwrap_or(check)),
        Some(Name::Outbox | Name::Held | Name::Handovers | Name::Seen) => {
            value.map(|json| moved(&String::from_utf8_lossy(&json), spools).into())
        }
        Some(Name::Archive) => value.map(|filed| {
            serde_json::from_slice::<String>(&filed)
                .map_or(filed, |json| json!(moved(&json, spools)).to_string().into())
        }),
        _ => value,
    };
    Some((key, value))
}

fn revoked(check: &[u8]) -> Option<Vec<u8>> {
    let allowed = serde_json::from_slice::<Check>(check).ok().filter(|check| check.decision == Some(Ok(())))?;
    serde_json::to_vec(&Check { decision: Some(Err(wording::allowed_before_restore())), ..allowed }).ok()
}

/// Nobody's text can match, since its quotation marks are escaped.
fn moved(json: &str, spools: [&Path; 2]) -> String {
    let [from, to] = spools.map(|spool| {
        let quoted = json!(format!("{}/", spool.display())).to_string();
        format!(r#""path":{}"#, quoted.trim_end_matches('"'))
    });
    json.replace(&from, &to)
}

pub fn finish_restore(records: &mut dyn Records, taken_at: Timestamp, now: Timestamp) {
    RESTORE.put(records, &(), &Restore::Unsettled { taken_at });
    let detail = format!("from a backup taken at {taken_at:.0}");
    Entry { detail: Some(&detail), ..Entry::new(Kind::Restored) }.record(&mut Step::new(now, records));
}
