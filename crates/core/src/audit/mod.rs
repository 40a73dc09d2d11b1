//! The audit log: a chain of records in which each holds the hash of the one before.
//!
//! A record's `hash` is the SHA-256 of its compact JSON, with keys sorted and `hash` itself left out.

mod entry;
mod filter;
mod index;
mod query;
mod verify;

use std::time::Duration;

use countersign_types::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

pub(crate) use self::entry::Entry;
pub use self::{
    entry::Kind,
    filter::{Direction, Filter},
    query::{Excerpt, Page, Pager, excerpt},
    verify::{Verification, Verifier},
};
use crate::{
    step::Step,
    table::{Name, Numbered, PRUNE_AT_ONCE, Table},
};

const LOG: Numbered = Numbered(Name::Audit, 0);
const ENDS: Table<(), Ends> = Table::new(Name::AuditEnds);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    pub seq: u64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// `event`, and whichever others apply to it.
    #[serde(flatten)]
    #[schema(value_type = std::collections::HashMap<String, Value>)]
    pub fields: Map<String, Value>,
    #[schema(value_type = String)]
    pub previous: Digest,
    #[schema(value_type = String)]
    pub hash: Digest,
}

impl Record {
    /// Stands in for one that is missing or damaged, so that no page or export passes over it in silence.
    fn unreadable(seq: u64) -> Self {
        Self { seq, fields: Map::from_iter([("event".into(), "unreadable".into())]), ..Self::default() }
    }

    fn computed_hash(&self) -> Digest {
        let mut hashed = self.fields.clone();
        let placed = [("seq", json!(self.seq)), ("at", json!(self.at)), ("previous", json!(self.previous))];
        hashed.extend(placed.map(|(name, value)| (name.into(), value)));
        Digest::of_json(hashed.into())
    }

    fn link(&self) -> Link {
        Link { seq: self.seq, hash: self.hash }
    }
}

/// One place in the chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub seq: u64,
    #[schema(value_type = String)]
    pub hash: Digest,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Ends {
    /// The last record that was pruned, which the first one kept must follow.
    pub pruned: Link,
    pub head: Link,
}

fn append(step: &mut Step, fields: Map<String, Value>) {
    let mut ends = ENDS.get(step.records, &()).unwrap_or_default();
    let seq = ends.head.seq + 1;
    let mut record = Record { seq, at: step.now, fields, previous: ends.head.hash, hash: Digest::default() };
    record.hash = record.computed_hash();
    LOG.set(step.records, seq, serde_json::to_vec(&record).ok());
    index::add(step.records, &record);
    ends.head = record.link();
    ENDS.put(step.records, &(), &ends);
}

/// Removes some records older than `life`, and says whether more may be.
pub(crate) fn prune(step: &mut Step, life: Duration) -> bool {
    let mut ends = ENDS.get(step.records, &()).unwrap_or_default();
    for _ in 0..PRUNE_AT_ONCE {
        let seq = ends.pruned.seq + 1;
        let oldest = LOG.get(step.records, seq).and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let Some(old) = oldest.filter(|record| record.at < step.now && step.distance_to(record.at) > life) else {
            return false;
        };
        ends.pruned = old.link();
        LOG.set(step.records, seq, None);
        index::prune(step.records, seq);
        ENDS.put(step.records, &(), &ends);
    }
    true
}
