//! Reading the log, in visits to the store that are each too short to hold up chat.

use std::{num::NonZeroUsize, ops::RangeInclusive};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Direction, ENDS, Ends, Filter, LOG, Record, index};
use crate::Records;

const PAGE_RECORDS: usize = 1000;
/// A page takes no further visit once it holds this much.
const PAGE_BYTES: usize = 1 << 20;

const VISIT_RECORDS: usize = 250;
const VISIT_BYTES: usize = 256 << 10;
/// A visit looks through the index a window at a time, until it has enough.
const VISIT_WINDOWS: usize = 8;
const WINDOW_ROWS: u64 = 16 * index::BLOCK_ROWS;
/// How many neighbours are read at once, since one record can hold a large action.
const RUN_RECORDS: usize = 25;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Page {
    pub records: Vec<Record>,
    /// What to pass as `after` for the next page, unless this one reached the end.
    pub next: Option<u64>,
    #[serde(flatten)]
    pub ends: Ends,
}

/// What one visit found, not yet decoded.
#[derive(Debug)]
pub struct Excerpt {
    found: Vec<(u64, Vec<u8>)>,
    next: Option<u64>,
    ends: Ends,
}

/// Makes one visit.
pub fn excerpt(records: &mut dyn Records, filter: &Filter) -> Excerpt {
    let ends = ENDS.get(records, &()).unwrap_or_default();
    let wanted = filter.limit.map_or(VISIT_RECORDS, NonZeroUsize::get).min(VISIT_RECORDS);
    let conditions = filter.conditions();
    let (mut seqs, mut after) = (Vec::new(), filter.after);
    for _ in 0..VISIT_WINDOWS {
        let Some(window) = window(filter.order, after, &ends).filter(|_| seqs.len() < wanted) else { break };
        let mut candidates = index::candidates(records, &conditions, window.clone(), ends.head.seq);
        after = Some(*window.end());
        if filter.order == Direction::Newest {
            candidates.reverse();
            after = Some(*window.start());
        }
        seqs.extend(candidates);
    }
    let found = fetch(records, seqs.get(..wanted).unwrap_or(&seqs));
    if found.len() < seqs.len() {
        after = found.last().map(|&(seq, _)| seq);
    }
    Excerpt { found, next: window(filter.order, after, &ends).and(after), ends }
}

/// The next stretch of the log, if there is any left.
fn window(order: Direction, after: Option<u64>, ends: &Ends) -> Option<RangeInclusive<u64>> {
    let (first, last) = (ends.pruned.seq + 1, ends.head.seq);
    let window = match order {
        Direction::Oldest => {
            let start = after.unwrap_or(0).saturating_add(1).max(first);
            start..=start.saturating_add(WINDOW_ROWS - 1).min(last)
        }
        Direction::Newest => {
            let end = after.unwrap_or(u64::MAX).saturating_sub(1).min(last);
            end.saturating_sub(WINDOW_ROWS - 1).max(first)..=end
        }
    };
    (!window.is_empty()).then_some(window)
}

/// Stops early if the records are large.
fn fetch(records: &mut dyn Records, seqs: &[u64]) -> Vec<(u64, Vec<u8>)> {
    let (mut found, mut bytes) = (Vec::new(), 0);
    for run in seqs.chunk_by(|one, next| one.abs_diff(*next) == 1).flat_map(|run| run.chunks(RUN_RECORDS)) {
        let Some((&first, &last)) = run.first().zip(run.last()).filter(|_| bytes < VISIT_BYTES) else { break };
        let mut values = LOG.each(records, first.min(last)..=first.max(last));
        if first > last {
            values.reverse();
        }
        bytes += values.iter().map(Vec::len).sum::<usize>();
        found.extend(run.iter().copied().zip(values));
    }
    found
}

/// Fills one page from as many visits as that takes.
#[derive(Debug)]
pub struct Pager {
    wanted: Filter,
    page: Page,
    bytes: usize,
}

impl Pager {
    pub fn new(filter: Filter) -> Self {
        let limit = NonZeroUsize::new(filter.limit.map_or(PAGE_RECORDS, NonZeroUsize::get).min(PAGE_RECORDS));
        Self { wanted: Filter { limit, ..filter }, page: Page::default(), bytes: 0 }
    }

    /// What the next visit is to look for, until the page is whole.
    pub fn wanted(&self) -> Option<Filter> {
        self.wanted.limit.map(|_| self.wanted.clone())
    }

    pub fn with(mut self, Excerpt { found, next, ends }: Excerpt) -> Self {
        let before = self.page.records.len();
        let admits = self.wanted.admits();
        for (seq, bytes) in found {
            let record = serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.seq == seq);
            if record.as_ref().is_none_or(&admits) {
                self.bytes += bytes.len();
                self.page.records.push(record.unwrap_or_else(|| Record::unreadable(seq)));
            }
        }
        drop(admits);
        let room = |limit: NonZeroUsize| NonZeroUsize::new(limit.get() - (self.page.records.len() - before));
        self.wanted.limit = self.wanted.limit.and_then(room).filter(|_| next.is_some() && self.bytes < PAGE_BYTES);
        (self.wanted.after, self.page.next, self.page.ends) = (next, next, ends);
        self
    }

    pub fn page(self) -> Page {
        self.page
    }
}
