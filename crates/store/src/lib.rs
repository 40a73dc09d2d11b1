//! Durable, ordered key-value storage.

mod disk;
mod error;
mod memory;
mod pieces;
mod postgres;

use std::{collections::BTreeMap, ops::Range};

pub use disk::SledStore;
pub use error::StoreError;
pub use memory::MemoryStore;
pub use postgres::{Database, Lease, Node, Placement, PostgresStore, Roster, Tenure};

/// Changes that become durable together. `None` removes a key.
pub type Batch = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// A key and its value.
pub type Entry = (Vec<u8>, Vec<u8>);

/// One workspace's records. Every call blocks. After any error the store must be dropped and opened again.
///
/// Values may have any size. Keys must stay under 1 KiB, so hash whatever part of one an outsider chooses.
pub trait Store: Send {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError>;

    /// The first `limit` entries in `range`, in key order.
    fn scan(&self, range: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, StoreError>;

    /// Returns once the whole batch would survive a power cut. After an error it may or may not be there.
    fn commit(&mut self, batch: &Batch) -> Result<(), StoreError>;
}
