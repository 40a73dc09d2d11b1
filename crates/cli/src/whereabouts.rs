//! How the admin's commands find a running gateway: it leaves its address in the data folder.
//!
//! The note stays locked while its gateway lives. So one left by a crash is never believed, and the admin token never
//! goes to whatever has that port now.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// No workspace can have this name.
const FOLDER: &str = ".gateways";

/// The note lasts until the result is dropped.
pub(crate) fn announce(data_dir: &Path, origin: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(data_dir.join(FOLDER))?;
    for stale in notes(data_dir).filter(|note| !note.is_live) {
        fs::remove_file(stale.path).ok();
    }
    let mut note = NamedTempFile::new_in(data_dir.join(FOLDER))?;
    note.as_file().lock()?;
    note.write_all(origin.as_bytes())?;
    Ok(note)
}

pub(crate) fn all(data_dir: &Path) -> BTreeSet<String> {
    notes(data_dir).filter(|note| note.is_live).map(|note| note.origin).collect()
}

struct Note {
    path: PathBuf,
    origin: String,
    is_live: bool,
}

/// An empty one is left out, since it may be about to be locked.
fn notes(data_dir: &Path) -> impl Iterator<Item = Note> {
    fs::read_dir(data_dir.join(FOLDER)).into_iter().flatten().filter_map(|entry| {
        let path = entry.ok()?.path();
        let origin = fs::read_to_string(&path).ok().filter(|origin| !origin.is_empty())?;
        let is_live = matches!(File::open(&path).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
        Some(Note { path, origin, is_live })
    })
}
