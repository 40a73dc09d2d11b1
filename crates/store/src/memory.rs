//! A store that keeps nothing on disk, for tests of what is built on one.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::{Batch, Entry, Store, StoreError};

/// Clones share their records, so a clone is the same store opened again.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    records: BTreeMap<Vec<u8>, Vec<u8>>,
    failing: bool,
    commits: usize,
}

impl MemoryStore {
    /// While this is on, commits change nothing and fail as they do on a full disk.
    pub fn fail_commits(&self, failing: bool) {
        self.contents().failing = failing;
    }

    /// How many commits have succeeded.
    pub fn commits(&self) -> usize {
        self.contents().commits
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.contents().records.get(key).cloned())
    }

    fn scan(&self, range: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, StoreError> {
        let contents = self.contents();
        let entries = contents.records.range(range.start.to_vec()..).take_while(|(key, _)| key.as_slice() < range.end);
        Ok(entries.take(limit).map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    fn commit(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let mut contents = self.contents();
        if contents.failing {
            return Err(StoreError::Full);
        }
        for (key, value) in batch {
            match value {
                Some(value) => contents.records.insert(key.clone(), value.clone()),
                None => contents.records.remove(key),
            };
        }
        contents.commits += 1;
        Ok(())
    }
}
