//! Tables whose entries are pruned by age.

use std::{ops::Deref, time::Duration};

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::{Name, Table};
use crate::step::Step;

/// Keeps a pruning commit small, so that it holds up no message.
pub(crate) const PRUNE_AT_ONCE: usize = 500;

/// A [`Table`] with an index by expiry.
pub(crate) struct Aging<K, V>(Table<K, V>);

impl<K, V> Deref for Aging<K, V> {
    type Target = Table<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K: Serialize, V: Serialize + DeserializeOwned> Aging<K, V> {
    pub(crate) const fn new(name: Name) -> Self {
        Self(Table::new(name))
    }

    /// Puts an entry that is pruned some time after `life` has passed.
    pub(crate) fn keep(&self, step: &mut Step, key: &K, value: &V, life: Duration) {
        self.put(step.records, key, value);
        let entry_key = self.key(step.records, key);
        step.records.set([self.index_at(step.after(life)), entry_key].concat(), Some(Vec::new()));
    }

    /// Removes some entries that are past their time, and says whether more may be.
    pub(crate) fn prune(&self, step: &mut Step) -> bool {
        self.prune_with(step, |_, _| {})
    }

    /// Like `prune`, for a table whose owner must know what goes.
    pub(crate) fn prune_each(&self, step: &mut Step, mut goes: impl FnMut(&mut Step, V)) -> bool {
        self.prune_with(step, |step, key| {
            if let Some(value) = step.records.get(key).and_then(|bytes| self.decode(step.records, &bytes)) {
                goes(step, value);
            }
        })
    }

    fn prune_with(&self, step: &mut Step, mut before_removal: impl FnMut(&mut Step, &[u8])) -> bool {
        let (start, end) = (self.index_at(Timestamp::UNIX_EPOCH), self.index_at(step.now));
        let due = step.records.scan(&start..&end, PRUNE_AT_ONCE);
        let more = due.len() == PRUNE_AT_ONCE;
        for (mut index_key, _) in due {
            step.records.set(index_key.clone(), None);
            let entry_key = index_key.split_off(start.len());
            before_removal(step, &entry_key);
            step.records.set(entry_key, None);
        }
        more
    }

    fn index_at(&self, time: Timestamp) -> Vec<u8> {
        [&[Name::Expiry as u8, self.name as u8][..], &time.as_second().to_be_bytes()].concat()
    }
}
