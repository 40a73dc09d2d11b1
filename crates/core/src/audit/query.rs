//! Reading the log a page at a time.

use std::num::NonZeroUsize;

use countersign_types::Outcome;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ENDS, Ends, Kind, LOG, Record};
use crate::Records;

/// The most records that one page looks at, so that reading never holds up chat.
const PAGE_SCAN: usize = 1000;
/// A page looks at no further chunk once it has read this much.
const PAGE_BYTES: usize = 1 << 20;
/// How many are read at once, since one record can hold a large action.
const CHUNK: usize = 50;

/// Which records to read. Every condition that is given must hold.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<NonZeroUsize>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub event: Option<Kind>,
    pub request: Option<String>,
    pub question: Option<String>,
    pub agent: Option<String>,
    pub person: Option<String>,
    pub outcome: Option<Outcome>,
}

impl Filter {
    fn admits(&self, record: &Record) -> bool {
        let has = |name: &str, wanted: Value| wanted.is_null() || record.fields.get(name) == Some(&wanted);
        // An id is recorded without its `#`, and people copy it from a card.
        let question = self.question.as_ref().map(|id| id.trim_start_matches('#').to_ascii_lowercase());
        self.since.is_none_or(|since| record.at >= since)
            && self.until.is_none_or(|until| record.at < until)
            && has("event", json!(self.event))
            && has("request", json!(self.request))
            && has("question", json!(question))
            && has("agent", json!(self.agent))
            && has("person", json!(self.person))
            && has("outcome", json!(self.outcome))
    }
}

#[derive(Debug, Serialize)]
pub struct Page {
    pub records: Vec<Record>,
    /// Where to go on from, unless this page reached the end. A page may be short, or even empty, before then.
    pub next: Option<u64>,
    #[serde(flatten)]
    pub ends: Ends,
}

/// Reads one page, oldest first.
pub fn page(records: &mut dyn Records, filter: &Filter) -> Page {
    let ends = ENDS.get(records, &()).unwrap_or_default();
    let mut found = Vec::new();
    let mut last = filter.after.unwrap_or(0);
    let mut bytes = 0;
    'scan: for _ in 0..PAGE_SCAN / CHUNK {
        let chunk = LOG.starting_at(records, &last.saturating_add(1).to_be_bytes(), CHUNK);
        if chunk.is_empty() {
            return Page { records: found, next: None, ends };
        }
        for record in chunk {
            last = record.seq;
            bytes += serde_json::to_vec(&record.fields).map_or(0, |json| json.len());
            found.extend(Some(record).filter(|record| filter.admits(record)));
            if filter.limit.is_some_and(|limit| found.len() == limit.get()) {
                break 'scan;
            }
        }
        if bytes >= PAGE_BYTES {
            break;
        }
    }
    Page { records: found, next: (last < ends.head.seq).then_some(last), ends }
}
