//! Copies a workspace's records out of its store, and into another.
//!
//! A copy is a run of changes, which applied in order come to the state of one commit. While the workspace runs, each
//! page of records follows whatever has been committed, since the page before, to the keys that were already copied.

use std::{
    fmt,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::body::Body;
use countersign_channel::NotStored;
use countersign_core::{
    Records,
    backup::{self, Change},
};
use countersign_store::{Batch, Store, StoreError};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use crate::{Admin, Fault, ledger::Ledger};

/// Ends a copy, so that none that was cut short can pass for whole.
pub const LAST_LINE: &str = "End\n";

/// Few enough that no message notices the wait.
const PAGE_RECORDS: usize = 128;
/// A copy that falls this far behind is given up.
const MOST_BYTES_BEHIND: usize = 64 << 20;
const BYTES_PER_COMMIT: usize = 256 << 10;
/// No table has this byte.
const PAST_ALL_KEYS: &[u8] = &[u8::MAX];

/// How far a copy has come.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "it holds records, which no log may")]
pub struct Cursor {
    /// The first key that has not been copied.
    next: Vec<u8>,
    missed: Batch,
    missed_bytes: usize,
}

impl Cursor {
    /// The next page, unless the last has been read.
    pub fn read(&mut self, store: &dyn Store) -> Result<Option<Vec<Change>>, StoreError> {
        if self.is_done() {
            return Ok(None);
        }
        let page = store.scan(&self.next..PAST_ALL_KEYS, PAGE_RECORDS)?;
        self.next = page.get(PAGE_RECORDS - 1).map_or(PAST_ALL_KEYS.into(), |(key, _)| [key.as_slice(), &[0]].concat());
        self.missed_bytes = 0;
        let page = page.into_iter().map(|(key, value)| (key, Some(value)));
        Ok(Some(std::mem::take(&mut self.missed).into_iter().chain(page).collect()))
    }

    fn is_done(&self) -> bool {
        self.next == PAST_ALL_KEYS
    }

    pub(crate) fn has_begun(&self) -> bool {
        !self.next.is_empty()
    }

    /// Returns `false` if the copy has fallen too far behind.
    pub(crate) fn follow(&mut self, committed: &Batch) -> bool {
        for (key, value) in committed.iter().take_while(|(key, _)| **key < self.next) {
            self.missed_bytes += key.len() + value.as_ref().map_or(0, Vec::len);
            self.missed.insert(key.clone(), value.clone());
        }
        if self.missed_bytes > MOST_BYTES_BEHIND {
            self.missed.clear();
        }
        self.missed_bytes <= MOST_BYTES_BEHIND
    }
}

/// A cursor that the writer keeps up to date for as long as its reader holds it.
pub(crate) type Copying = Arc<Mutex<Cursor>>;

pub(crate) fn lock(copying: &Copying) -> MutexGuard<'_, Cursor> {
    copying.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A page as text, without the secrets.
pub fn lines(page: &[Change]) -> String {
    page.iter().filter(|(key, _)| !backup::is_secret(key)).map(backup::line).collect()
}

impl Admin {
    /// Every record but the secret ones, as of the last commit before the body ends.
    pub fn records(self) -> Body {
        let pages = stream::try_unfold((self, Copying::default()), async |(admin, copying)| {
            if lock(&copying).is_done() {
                return Ok::<_, NotStored>(None);
            }
            let page = admin.mailbox.copy(Arc::clone(&copying)).await?;
            Ok(Some((lines(&page), (admin, copying))))
        });
        Body::from_stream(pages.chain(stream::iter([Ok(LAST_LINE.into())])))
    }
}

/// Puts a backup's records in the place of a store's own. Unless it is finished, the store cannot be served.
pub struct Restoration {
    ledger: Ledger,
    uncommitted_bytes: usize,
}

impl Restoration {
    /// Empties the store.
    pub fn begin(store: Box<dyn Store>) -> Result<Self, Fault> {
        let mut ledger = Ledger::new(store);
        backup::begin_restore(&mut ledger);
        ledger.commit()?;
        let mut cursor = Cursor::default();
        while let Some(page) = cursor.read(ledger.committed())? {
            for (key, _) in page.into_iter().filter(|(key, _)| !backup::guards_restore(key)) {
                ledger.set(key, None);
            }
            ledger.commit()?;
        }
        Ok(Self { ledger, uncommitted_bytes: 0 })
    }

    /// `spools` are where the spool was, and where it is now.
    pub fn apply(&mut self, change: Change, spools: [&Path; 2]) -> Result<(), Fault> {
        let Some((key, value)) = backup::revise(change, spools) else { return Ok(()) };
        self.uncommitted_bytes += key.len() + value.as_ref().map_or(0, Vec::len);
        self.ledger.set(key, value);
        if self.uncommitted_bytes >= BYTES_PER_COMMIT {
            self.uncommitted_bytes = 0;
            self.ledger.commit()?;
        }
        Ok(())
    }

    pub fn finish(mut self, taken_at: Timestamp) -> Result<(), Fault> {
        backup::finish_restore(&mut self.ledger, taken_at, Timestamp::now());
        self.ledger.commit()
    }
}

impl fmt::Debug for Restoration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restoration").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use countersign_core::{UnfitStore, Workspace};
    use countersign_store::MemoryStore;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn churn(ledger: &mut Ledger, rng: &mut StdRng, changes: usize) {
        for _ in 0..changes {
            let value = vec![rng.random(); rng.random_range(0..3)];
            ledger.set(vec![rng.random_range(1..20), rng.random()], rng.random_bool(0.7).then_some(value));
        }
        ledger.commit().unwrap();
    }

    #[test]
    fn a_copy_made_between_commits_comes_to_the_last_of_them() {
        let (mut ledger, mut rng) = (Ledger::new(Box::new(MemoryStore::default())), StdRng::seed_from_u64(1));
        let (copying, mut text) = (Copying::default(), String::new());
        churn(&mut ledger, &mut rng, 3000);
        while !lock(&copying).is_done() {
            churn(&mut ledger, &mut rng, 200);
            text += &lines(&ledger.copy(&copying).unwrap());
        }
        let copy: BTreeMap<_, _> = text.lines().map(|line| backup::read_line(line).unwrap()).collect();
        let copy: Vec<_> = copy.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        assert_eq!(copy, ledger.scan(&[]..PAST_ALL_KEYS, usize::MAX));
    }

    #[test]
    fn a_copy_fails_once_it_may_have_missed_a_commit() {
        let store = MemoryStore::default();
        let (mut ledger, copying) = (Ledger::new(Box::new(store.clone())), Copying::default());
        churn(&mut ledger, &mut StdRng::seed_from_u64(1), 3000);
        assert!(ledger.copy(&copying).is_some());
        assert!(Ledger::new(Box::new(store)).copy(&copying).is_none());
        ledger.set(vec![1], Some(vec![0; MOST_BYTES_BEHIND]));
        ledger.commit().unwrap();
        assert!(ledger.copy(&copying).is_none());
    }

    #[test]
    fn a_store_whose_restore_was_interrupted_is_not_served() {
        let store = MemoryStore::default();
        let open =
            || Workspace::open(Arc::default(), [0; 32], Timestamp::now(), &mut Ledger::new(Box::new(store.clone())));
        drop(Restoration::begin(Box::new(store.clone())).unwrap());
        assert!(matches!(open(), Err(UnfitStore::HalfRestored)));
        Restoration::begin(Box::new(store.clone())).unwrap().finish(Timestamp::now()).unwrap();
        assert!(open().is_ok());
    }
}
