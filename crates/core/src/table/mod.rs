//! Typed tables over an ordered key-value store.
//!
//! A key is the table's byte and then postcard, so that a tuple's first parts are a prefix. A value is JSON.

mod aging;
mod live;
mod numbered;

use std::{marker::PhantomData, ops::Range};

use serde::{Serialize, de::DeserializeOwned};

pub(crate) use self::{
    aging::{Aging, PRUNE_AT_ONCE},
    live::{Live, Row},
    numbered::Numbered,
};

/// The stored records, with the changes that are not yet committed laid over them.
///
/// Nothing here returns an error. A read that fails finds nothing and spoils the changes, and the driver
/// then discards them, their orders and the workspace.
pub trait Records {
    fn get(&mut self, key: &[u8]) -> Option<Vec<u8>>;

    /// The first `limit` keys in `range` with their values, in key order.
    fn scan(&mut self, range: Range<&[u8]>, limit: usize) -> Vec<(Vec<u8>, Vec<u8>)>;

    /// Sets a key, or with `None` removes it.
    fn set(&mut self, key: Vec<u8>, value: Option<Vec<u8>>);

    fn spoil(&mut self, reason: String);

    /// Takes note of something that counts only if these changes are committed.
    fn observe(&mut self, _observation: crate::Observation) {}
}

/// Every table's first byte. These are part of the stored format.
#[derive(Debug, Clone, Copy, PartialEq, strum::FromRepr, strum::VariantArray)]
#[repr(u8)]
pub(crate) enum Name {
    Format = 1,
    Serial = 2,
    Configuration = 3,
    Expiry = 4,
    Marks = 5,
    Seen = 6,
    Restore = 7,
    Standings = 10,
    Links = 11,
    Paired = 12,
    Strangers = 13,
    Inputs = 20,
    Turns = 21,
    Albums = 22,
    Remarks = 23,
    Threads = 24,
    ChatAgents = 25,
    History = 26,
    Usage = 27,
    Questions = 30,
    Closed = 31,
    Rules = 40,
    LastRule = 41,
    Grants = 42,
    Noes = 43,
    Checks = 44,
    Outbox = 50,
    Held = 51,
    Mailboxes = 52,
    Handovers = 53,
    Moves = 54,
    Audit = 60,
    AuditEnds = 61,
    Writes = 70,
    Trail = 80,
    SeenLinks = 81,
    Accounts = 90,
    SignIns = 91,
    Spoken = 110,
    Absences = 111,
    Pauses = 112,
    CreatedAgents = 113,
    RetiredAgents = 114,
    AuditStrips = 120,
    AuditColumns = 121,
    Days = 122,
    RuleUses = 123,
    Archive = 130,
    Passes = 131,
    Sessions = 132,
    Suspects = 150,
    Tasks = 100,
    LastTask = 101,
    EndedTasks = 102,
    Offspring = 103,
    Runaways = 104,
    Routines = 105,
}

impl Name {
    pub(crate) fn of(key: &[u8]) -> Option<Self> {
        Self::from_repr(*key.first()?)
    }
}

/// A table that is read from the store when needed.
pub(crate) struct Table<K, V> {
    name: Name,
    types: PhantomData<fn(K) -> V>,
}

impl<K: Serialize, V: Serialize + DeserializeOwned> Table<K, V> {
    pub(crate) const fn new(name: Name) -> Self {
        Self { name, types: PhantomData }
    }

    pub(crate) fn get(&self, records: &mut dyn Records, key: &K) -> Option<V> {
        let key = self.key(records, key);
        let bytes = records.get(&key)?;
        self.decode(records, &bytes)
    }

    pub(crate) fn put(&self, records: &mut dyn Records, key: &K, value: &V) {
        let key = self.key(records, key);
        if let Some(bytes) = self.or_spoil(records, serde_json::to_vec(value)) {
            records.set(key, Some(bytes));
        }
    }

    pub(crate) fn remove(&self, records: &mut dyn Records, key: &K) {
        let key = self.key(records, key);
        records.set(key, None);
    }

    /// The first `limit` values whose keys start with `prefix`.
    pub(crate) fn under(&self, records: &mut dyn Records, prefix: &impl Serialize, limit: usize) -> Vec<V> {
        let start = self.key(records, prefix);
        self.values(records, &start..&past(&start), limit)
    }

    /// The first `limit` values whose keys start with `prefix` and follow `key`.
    pub(crate) fn next_under(
        &self,
        records: &mut dyn Records,
        prefix: &impl Serialize,
        key: &K,
        limit: usize,
    ) -> Vec<V> {
        let (start, end) = ([self.key(records, key), vec![0]].concat(), past(&self.key(records, prefix)));
        self.values(records, &start..&end, limit)
    }

    /// The first `limit` values from `key` on whose keys start with `prefix`.
    pub(crate) fn onward_under(
        &self,
        records: &mut dyn Records,
        prefix: &impl Serialize,
        key: &K,
        limit: usize,
    ) -> Vec<V> {
        let (start, end) = (self.key(records, key), past(&self.key(records, prefix)));
        self.values(records, &start..&end, limit)
    }

    fn values(&self, records: &mut dyn Records, range: Range<&[u8]>, limit: usize) -> Vec<V> {
        let entries = records.scan(range, limit);
        entries.into_iter().filter_map(|(_, bytes)| self.decode(records, &bytes)).collect()
    }

    fn key(&self, records: &mut dyn Records, parts: &impl Serialize) -> Vec<u8> {
        self.or_spoil(records, postcard::to_extend(parts, vec![self.name as u8])).unwrap_or_default()
    }

    fn decode(&self, records: &mut dyn Records, bytes: &[u8]) -> Option<V> {
        // The parser's own message may quote the record.
        self.or_spoil(records, serde_json::from_slice(bytes).map_err(|error| error.classify()))
    }

    fn or_spoil<T>(&self, records: &mut dyn Records, result: Result<T, impl std::fmt::Debug>) -> Option<T> {
        result.map_err(|error| records.spoil(format!("a record in {:?} is damaged ({error:?})", self.name))).ok()
    }
}

/// The first key that sorts after every key starting with `prefix`.
fn past(prefix: &[u8]) -> Vec<u8> {
    let mut end = prefix.to_vec();
    while let Some(last) = end.pop() {
        if let Some(next) = last.checked_add(1) {
            end.push(next);
            break;
        }
    }
    end
}
