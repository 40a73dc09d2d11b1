//! Says which records may pass a filter, without reading any.
//!
//! Each record has a row of small cells: a fingerprint of each field that can be filtered on, and its time. New rows go
//! into a short *strip*, so a commit writes one more small key. When a *block* of strips is full it is turned into one
//! value for each column, so a filter reads two bytes a record, and the store gains seven keys in a thousand records.

use std::ops::RangeInclusive;

use countersign_types::Digest;
use jiff::Timestamp;
use serde_json::Value;
use strum::VariantArray;

use super::Record;
use crate::{
    Records,
    table::{Name, Numbered},
};

const STRIPS: Numbered = Numbered(Name::AuditStrips, 0);
const STRIP_ROWS: u8 = 25;
/// So that the widest column still fits one piece of the store.
pub(super) const BLOCK_ROWS: u64 = 1000;
const BLOCK_STRIPS: u64 = BLOCK_ROWS / STRIP_ROWS as u64;

/// Those that usually rule out most come first. Their order is part of the stored format.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Column {
    Request,
    Question,
    Person,
    Outcome,
    Event,
    Agent,
    At,
}

/// The values that one column's cell must lie within.
pub(super) struct Condition(Column, RangeInclusive<u32>);

impl Condition {
    pub(super) fn equals(column: Column, text: &str) -> Self {
        let cell = fingerprint(text);
        Self(column, cell..=cell)
    }

    pub(super) fn between(since: Timestamp, until: Timestamp) -> Self {
        Self(Column::At, second(since)..=second(until))
    }
}

/// Never 0, which stands for a field that is left out.
fn fingerprint(text: &str) -> u32 {
    let [high, low, ..] = Digest::of(text.to_ascii_lowercase()).0;
    u16::from_le_bytes([low, high]).max(1).into()
}

fn second(time: Timestamp) -> u32 {
    time.as_second().max(0).try_into().unwrap_or(u32::MAX)
}

impl Column {
    pub(super) fn text_in(self, record: &Record) -> Option<&str> {
        record.fields.get(<&str>::from(self)).and_then(Value::as_str)
    }

    fn width(self) -> usize {
        if self == Self::At { 4 } else { 2 }
    }

    fn cell_of(self, record: &Record) -> impl Iterator<Item = u8> {
        let cell = if self == Self::At { second(record.at) } else { self.text_in(record).map_or(0, fingerprint) };
        cell.to_le_bytes().into_iter().take(self.width())
    }

    fn cut_from(self, rows: &[u8]) -> Vec<u8> {
        let start: usize = Self::VARIANTS.iter().take(self as usize).map(|column| column.width()).sum();
        rows.chunks(row_width()).filter_map(|row| row.get(start..start + self.width())).flatten().copied().collect()
    }

    fn table(self) -> Numbered {
        Numbered(Name::AuditColumns, self as u8)
    }
}

fn row_width() -> usize {
    Column::VARIANTS.iter().map(|column| column.width()).sum()
}

fn block_of(seq: u64) -> u64 {
    (seq - 1) / BLOCK_ROWS
}

fn strip_of(seq: u64) -> u64 {
    (seq - 1) / u64::from(STRIP_ROWS)
}

fn strips_of(block: u64) -> RangeInclusive<u64> {
    block * BLOCK_STRIPS..=(block + 1) * BLOCK_STRIPS - 1
}

/// The rows of the block that is being filled. Those that are pruned or still to come are blank.
fn rows_of(records: &mut dyn Records, block: u64) -> Vec<u8> {
    let mut strips = STRIPS.each(records, strips_of(block));
    for strip in &mut strips {
        strip.resize(usize::from(STRIP_ROWS) * row_width(), 0);
    }
    strips.concat()
}

pub(super) fn add(records: &mut dyn Records, record: &Record) {
    let strip = strip_of(record.seq);
    let mut rows = STRIPS.get(records, strip).unwrap_or_default();
    rows.extend(Column::VARIANTS.iter().flat_map(|column| column.cell_of(record)));
    STRIPS.set(records, strip, Some(rows));
    if record.seq.is_multiple_of(BLOCK_ROWS) {
        let block = block_of(record.seq);
        let rows = rows_of(records, block);
        for column in Column::VARIANTS {
            column.table().set(records, block, Some(column.cut_from(&rows)));
        }
        strips_of(block).for_each(|strip| STRIPS.set(records, strip, None));
    }
}

/// A strip or a block goes with its last record.
pub(super) fn prune(records: &mut dyn Records, seq: u64) {
    if seq.is_multiple_of(STRIP_ROWS.into()) {
        STRIPS.set(records, strip_of(seq), None);
    }
    if seq.is_multiple_of(BLOCK_ROWS) {
        for column in Column::VARIANTS {
            column.table().set(records, block_of(seq), None);
        }
    }
}

/// Those of `seqs` that may meet every condition, in order. `head` is the log's last.
pub(super) fn candidates(
    records: &mut dyn Records,
    conditions: &[Condition],
    seqs: RangeInclusive<u64>,
    head: u64,
) -> Vec<u64> {
    let (first, last) = (block_of(*seqs.start()), block_of(*seqs.end()));
    let mut found: Vec<_> = seqs.collect();
    for Condition(column, wanted) in conditions {
        if found.is_empty() {
            break;
        }
        let mut blocks = column.table().each(records, first..=last);
        if let Some(open) = blocks.last_mut().filter(|_| last == head / BLOCK_ROWS) {
            *open = column.cut_from(&rows_of(records, last));
        }
        let width = column.width();
        let cell = |seq: u64| {
            let cells = blocks.get(usize::try_from(block_of(seq) - first).ok()?)?;
            let start = usize::try_from((seq - 1) % BLOCK_ROWS).ok()? * width;
            Some(cells.get(start..start + width)?.iter().rfold(0, |cell, &byte| cell << 8 | u32::from(byte)))
        };
        found.retain(|&seq| cell(seq).is_none_or(|cell| wanted.contains(&cell)));
    }
    found
}
