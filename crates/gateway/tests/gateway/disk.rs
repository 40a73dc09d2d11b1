//! A store whose commits a test can hold up, and then let through or fail.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
};

use countersign_store::{Batch, Entry, MemoryStore, Store, StoreError};
use countersign_testkit::patiently;
use tokio::sync::oneshot;

#[derive(Clone, Default)]
pub(crate) struct Disk {
    pub(crate) memory: MemoryStore,
    trap: Arc<Mutex<Option<Trap>>>,
    unreadable: Arc<AtomicBool>,
}

struct Trap {
    words: &'static str,
    sprung: oneshot::Sender<HeldCommit>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Failure {
    BeforeWriting,
    /// The batch is there when the store is opened again.
    AfterWriting,
}

impl Failure {
    pub(crate) const ALL: [Self; 2] = [Self::BeforeWriting, Self::AfterWriting];
}

/// Dropping it lets the commit through.
pub(crate) struct HeldCommit(mpsc::Sender<Failure>);

impl HeldCommit {
    pub(crate) fn fail(self, failure: Failure) {
        self.0.send(failure).unwrap();
    }
}

impl Disk {
    /// From this call on, waits for a commit that would store `words`, and holds it up.
    pub(crate) fn hold(&self, words: &'static str) -> impl Future<Output = HeldCommit> + use<> {
        let (sprung, held) = oneshot::channel();
        *self.trap.lock().unwrap() = Some(Trap { words, sprung });
        async move { patiently(held).await.unwrap_or_else(|| panic!("no commit held {words:?}")).unwrap() }
    }

    pub(crate) fn fail_reads(&self, failing: bool) {
        self.unreadable.store(failing, Ordering::SeqCst);
    }

    fn readable(&self) -> Result<&MemoryStore, StoreError> {
        if self.unreadable.load(Ordering::SeqCst) {
            return Err(StoreError::Io(std::io::Error::other("a bad sector")));
        }
        Ok(&self.memory)
    }

    fn wait_if_held(&self, batch: &Batch) -> Option<Failure> {
        let holds = |words| batch.values().flatten().any(|value| String::from_utf8_lossy(value).contains(words));
        let trap = self.trap.lock().unwrap().take_if(|trap| holds(trap.words))?;
        let (held, failure) = mpsc::channel();
        trap.sprung.send(HeldCommit(held)).ok()?;
        failure.recv().ok()
    }
}

impl Store for Disk {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.readable()?.get(key)
    }

    fn scan(&self, range: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, StoreError> {
        self.readable()?.scan(range, limit)
    }

    fn commit(&mut self, batch: &Batch) -> Result<(), StoreError> {
        match self.wait_if_held(batch) {
            None => self.memory.commit(batch),
            Some(Failure::BeforeWriting) => Err(StoreError::Full),
            Some(Failure::AfterWriting) => self.memory.commit(batch).and(Err(StoreError::Full)),
        }
    }
}
