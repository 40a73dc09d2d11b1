//! The store, with the changes that are not yet committed laid over it.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    sync::{Arc, Mutex, Weak},
};

use countersign_core::{Observation, Records, backup::Change};
use countersign_store::{Batch, Store};

use crate::{
    Fault,
    backup::{Copying, Cursor, lock},
};

pub(crate) struct Ledger {
    store: Box<dyn Store>,
    open: Batch,
    observed: Vec<Observation>,
    fault: Option<Fault>,
    copies: Vec<Weak<Mutex<Cursor>>>,
}

impl Ledger {
    pub(crate) fn new(store: Box<dyn Store>) -> Self {
        Self { store, open: Batch::new(), observed: Vec::new(), fault: None, copies: Vec::new() }
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.open.is_empty()
    }

    /// Fails if anything that was decided since the last check rests on a read that failed.
    pub(crate) fn check(&mut self) -> Result<(), Fault> {
        self.fault.take().map_or(Ok(()), Err)
    }

    pub(crate) fn commit(&mut self) -> Result<(), Fault> {
        self.check()?;
        if self.has_changes() {
            let batch = std::mem::take(&mut self.open);
            self.store.commit(&batch)?;
            self.copies.retain(|copy| copy.upgrade().is_some_and(|copy| lock(&copy).follow(&batch)));
        }
        Ok(())
    }

    pub(crate) fn take_observed(&mut self) -> Vec<Observation> {
        std::mem::take(&mut self.observed)
    }

    pub(crate) fn committed(&self) -> &dyn Store {
        &*self.store
    }

    /// A copy's next page, unless it has missed a commit.
    pub(crate) fn copy(&mut self, copying: &Copying) -> Option<Vec<Change>> {
        let (mut cursor, handle) = (lock(copying), Arc::downgrade(copying));
        if !cursor.has_begun() {
            self.copies.push(handle);
        } else if !self.copies.iter().any(|known| known.ptr_eq(&handle)) {
            return None;
        }
        cursor.read(&*self.store).map_err(|error| self.note(error)).ok()?
    }

    fn note(&mut self, fault: impl Into<Fault>) {
        self.fault.get_or_insert(fault.into());
    }
}

impl Records for Ledger {
    fn get(&mut self, key: &[u8]) -> Option<Vec<u8>> {
        match self.open.get(key) {
            Some(changed) => changed.clone(),
            None => self.store.get(key).map_err(|error| self.note(error)).ok()?,
        }
    }

    fn scan(&mut self, range: Range<&[u8]>, limit: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
        let bounds = (Bound::Included(range.start), Bound::Excluded(range.end));
        let removals = self.open.range::<[u8], _>(bounds).filter(|(_, value)| value.is_none()).count();
        let stored = self.store.scan(range, limit.saturating_add(removals)).map_err(|error| self.note(error));
        let mut merged: BTreeMap<_, _> = stored.unwrap_or_default().into_iter().collect();
        for (key, value) in self.open.range::<[u8], _>(bounds) {
            match value {
                Some(value) => merged.insert(key.clone(), value.clone()),
                None => merged.remove(key),
            };
        }
        merged.into_iter().take(limit).collect()
    }

    fn set(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.open.insert(key, value);
    }

    fn spoil(&mut self, reason: String) {
        self.note(Fault::Damaged(reason));
    }

    fn observe(&mut self, observation: Observation) {
        self.observed.push(observation);
    }
}

#[cfg(test)]
mod tests {
    use countersign_store::MemoryStore;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn reads_see_every_change_whether_or_not_it_is_committed(
            changes in prop::collection::vec((0..12u8, any::<Option<u8>>(), prop::bool::weighted(0.1)), 0..60),
            (start, length, limit) in (0..12u8, 0..12u8, 0..8usize),
        ) {
            let mut ledger = Ledger::new(Box::new(MemoryStore::default()));
            let mut model = BTreeMap::new();
            for (key, value, commit) in changes {
                ledger.set(vec![key], value.map(|value| vec![value]));
                model.insert(key, value);
                if commit {
                    ledger.commit().unwrap();
                }
            }
            let present = model.range(start..start + length).filter_map(|(&key, &value)| Some((vec![key], vec![value?])));
            prop_assert_eq!(ledger.scan(&[start]..&[start + length], limit), present.take(limit).collect::<Vec<_>>());
            prop_assert_eq!(ledger.get(&[start]), model.get(&start).copied().flatten().map(|value| vec![value]));
        }
    }
}
