//! Who a token speaks for. Only hashes are kept, so looking one up gives nothing away by its timing.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use countersign_types::Digest;

use crate::gate::Passage;

#[derive(Default)]
pub(crate) struct Tokens(Mutex<HashMap<Digest, Passage>>);

impl Tokens {
    /// The token works until the passage is over.
    pub(crate) fn admit(&self, token: &str, passage: Passage) {
        self.open().insert(Digest::of(token), passage);
    }

    pub(crate) fn find(&self, token: &str) -> Option<Passage> {
        self.open().get(&Digest::of(token)).filter(|passage| !passage.over.is_cancelled()).cloned()
    }

    pub(crate) fn forget_expired(&self) {
        self.open().retain(|_, passage| !passage.over.is_cancelled());
    }

    fn open(&self) -> MutexGuard<'_, HashMap<Digest, Passage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
