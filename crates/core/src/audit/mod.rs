//! The audit log: a chain of records in which each holds the hash of the one before.
//!
//! A record's `hash` is the SHA-256 of its compact JSON, with keys sorted and `hash` itself left out.

mod entry;
mod query;
mod verify;

use std::time::Duration;

use countersign_types::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) use self::entry::Entry;
pub use self::{
    entry::Kind,
    query::{Filter, Page, page},
    verify::{Verification, Verifier},
};
use crate::{
    step::Step,
    table::{Name, PRUNE_AT_ONCE, Table},
};

const LOG: Table<[u8; 8], Record> = Table::new(Name::Audit);
const ENDS: Table<(), Ends> = Table::new(Name::AuditEnds);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub seq: u64,
    pub at: Timestamp,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
    pub previous: Digest,
    pub hash: Digest,
}

impl Record {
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
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub seq: u64,
    pub hash: Digest,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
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
    LOG.put(step.records, &seq.to_be_bytes(), &record);
    ends.head = record.link();
    ENDS.put(step.records, &(), &ends);
}

/// Removes some records older than `life`, and says whether more may be.
pub(crate) fn prune(step: &mut Step, life: Duration) -> bool {
    let mut ends = ENDS.get(step.records, &()).unwrap_or_default();
    for _ in 0..PRUNE_AT_ONCE {
        let key = (ends.pruned.seq + 1).to_be_bytes();
        let oldest = LOG.get(step.records, &key);
        let Some(old) = oldest.filter(|record| record.at < step.now && step.distance_to(record.at) > life) else {
            return false;
        };
        ends.pruned = old.link();
        LOG.remove(step.records, &key);
        ENDS.put(step.records, &(), &ends);
    }
    true
}
