//! A small shared map of things that Discord can be asked for again.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// Starts afresh when it has `LIMIT` entries.
#[derive(Debug)]
pub(crate) struct Cache<K, V, const LIMIT: usize>(Mutex<HashMap<K, V>>);

impl<K, V, const LIMIT: usize> Default for Cache<K, V, LIMIT> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone, const LIMIT: usize> Cache<K, V, LIMIT> {
    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.entries().get(key).cloned()
    }

    pub(crate) fn insert(&self, key: K, value: V) {
        let mut entries = self.entries();
        if entries.len() >= LIMIT && !entries.contains_key(&key) {
            entries.clear();
        }
        entries.insert(key, value);
    }

    /// `fetch` is awaited only if nothing is known. Its failures are not remembered.
    pub(crate) async fn get_or<E>(&self, key: K, fetch: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        if let Some(known) = self.get(&key) {
            return Ok(known);
        }
        let fetched = fetch.await?;
        self.insert(key, fetched.clone());
        Ok(fetched)
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
