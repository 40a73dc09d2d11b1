//! The embedded store: sled, with the syncs and the care at start-up that it lacks.

use std::{
    fmt,
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io,
    ops::Range,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{self, Path},
    thread,
    time::{Duration, Instant},
};

use crate::{Batch, Entry, Store, StoreError, pieces};

/// For all of a process's stores together, and the least and the most for one.
const CACHES_BYTES: u64 = 128 << 20;
const CACHE_BYTES: (u64, u64) = (256 << 10, 8 << 20);
const OWNER_ONLY: u32 = 0o700;
/// sled lets go of its lock a little after it is dropped.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_RETRY: Duration = Duration::from_millis(10);

/// A store in a folder of its own, which one process at a time may have open.
pub struct SledStore {
    db: sled::Db,
    /// sled's log, which sled itself never syncs on Linux.
    log: File,
    /// Last, so that it is released last.
    _lock: File,
}

impl SledStore {
    /// Opens the store in `dir`, or creates it. A damaged store is an error, and is left as it is.
    pub fn open(dir: &Path) -> Result<Self, StoreError> {
        Self::open_among(dir, 1)
    }

    /// Like [`Self::open`], with a cache that leaves room for this many `stores` in all.
    pub fn open_among(dir: &Path, stores: usize) -> Result<Self, StoreError> {
        let cache = (CACHES_BYTES / stores.max(1) as u64).clamp(CACHE_BYTES.0, CACHE_BYTES.1);
        let dir = &path::absolute(dir)?;
        let new_folders = dir.ancestors().take_while(|folder| !folder.exists()).count();
        DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(dir)?;
        fs::set_permissions(dir, Permissions::from_mode(OWNER_ONLY))?;

        let lock = File::create(dir.join("lock"))?;
        once_unlocked(dir, || match lock.try_lock() {
            Ok(()) => Ok(Some(())),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        })?;
        remove_half_written(dir)?;
        let config = sled::Config::new().path(dir).cache_capacity(cache).flush_every_ms(None);
        let db = once_unlocked(dir, || match config.open() {
            Ok(db) => Ok(Some(db)),
            Err(sled::Error::Io(error)) if error.to_string().contains("could not acquire lock") => Ok(None),
            Err(error) => Err(StoreError::from_sled(error)),
        })?;

        for entry in fs::read_dir(dir)? {
            File::open(entry?.path())?.sync_all()?;
        }
        // A folder's name is durable only once the folder above it has been synced.
        for folder in dir.ancestors().take(new_folders.max(1) + 1) {
            File::open(folder)?.sync_all()?;
        }
        Ok(Self { db, log: File::open(dir.join("db"))?, _lock: lock })
    }
}

/// Repeats `attempt` for as long as it meets a lock, which it reports as `None`.
fn once_unlocked<T>(dir: &Path, attempt: impl Fn() -> Result<Option<T>, StoreError>) -> Result<T, StoreError> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match attempt()? {
            Some(opened) => return Ok(opened),
            None if Instant::now() < deadline => thread::sleep(LOCK_RETRY),
            None => return Err(StoreError::Locked(dir.into())),
        }
    }
}

/// Removes what a kill during an earlier start can leave, and sled would take for corruption.
fn remove_half_written(dir: &Path) -> io::Result<()> {
    let has_log = dir.join("db").try_exists()?;
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if (name.starts_with("snap.") && name.ends_with(".generating")) || (name == "conf" && !has_log) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

impl Store for SledStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let head = self.db.get(pieces::head_key(key)).map_err(StoreError::from_sled)?;
        head.map(|head| pieces::join(&self.db, key, &head)).transpose()
    }

    fn scan(&self, range: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, StoreError> {
        let heads = self.db.range(pieces::head_key(range.start)..pieces::head_key(range.end));
        let entries = heads.take(limit).map(|found| {
            let (head_key, head) = found.map_err(StoreError::from_sled)?;
            let key = pieces::record_key(&head_key);
            Ok((key.to_vec(), pieces::join(&self.db, key, &head)?))
        });
        entries.collect()
    }

    fn commit(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let mut writes = sled::Batch::default();
        for (key, value) in batch {
            pieces::stage(&self.db, &mut writes, key, value.as_deref())?;
        }
        self.db.apply_batch(writes).map_err(StoreError::from_sled)?;
        self.db.flush().map_err(StoreError::from_sled)?;
        Ok(self.log.sync_data()?)
    }
}

/// sled's own `Debug` prints every record.
impl fmt::Debug for SledStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SledStore").field("log", &self.log).finish_non_exhaustive()
    }
}
