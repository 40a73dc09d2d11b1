use std::{
    env, fs, io,
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use countersign_store::{SledStore, Store, StoreError};
use tempfile::TempDir;

use crate::{
    contract::{Backend, contract},
    filler, put,
};

impl Backend for TempDir {
    fn empty() -> Self {
        Self::new().unwrap()
    }

    fn open(&self) -> impl Store {
        SledStore::open(self.path()).unwrap()
    }
}

contract!(TempDir);

#[test]
fn a_huge_value_makes_no_unsynced_blob() {
    let (dir, value) = (TempDir::empty(), filler(4 << 20, 0));
    let mut store = dir.open();
    store.commit(&put(&[b'k'; 1023], &value)).unwrap();
    assert_eq!(fs::read_dir(dir.path().join("blobs")).unwrap().count(), 0);
    drop(store);
    assert!(dir.open().get(&[b'k'; 1023]).unwrap() == Some(value));
}

#[test]
fn opens_beside_a_half_written_snapshot() {
    let dir = TempDir::empty();
    dir.open().commit(&put(b"key", b"value")).unwrap();
    fs::write(dir.path().join("snap.7FFFFFFFFFFFFFFF.generating"), "").unwrap();
    assert_eq!(dir.open().get(b"key").unwrap(), Some(b"value".into()));
}

#[test]
fn opens_after_a_kill_while_the_settings_were_first_written() {
    let dir = TempDir::empty();
    fs::write(dir.path().join("conf"), "segment_size: 52").unwrap();
    assert_eq!(dir.open().get(b"key").unwrap(), None);
}

#[test]
fn a_damaged_store_is_reported_and_never_started_afresh() {
    let dir = TempDir::empty();
    dir.open().commit(&put(b"key", b"value")).unwrap();
    let snapshot = dir.path().join("snap.7FFFFFFFFFFFFFFF");
    fs::write(&snapshot, filler(100, 0)).unwrap();
    let error = SledStore::open(dir.path()).unwrap_err();
    assert!(error.to_string().starts_with("the store is damaged"), "{error}");

    fs::remove_file(snapshot).unwrap();
    assert_eq!(dir.open().get(b"key").unwrap(), Some(b"value".into()));
}

#[test]
fn a_second_opener_is_refused_and_touches_nothing() {
    let dir = TempDir::empty();
    let mut first = dir.open();
    let in_progress = dir.path().join("snap.1.generating");
    fs::write(&in_progress, "").unwrap();
    let error = SledStore::open(dir.path()).unwrap_err();
    assert!(error.to_string().contains("in use by another gateway"), "{error}");
    assert!(in_progress.exists());
    first.commit(&put(b"key", b"value")).unwrap();
}

#[test]
fn only_the_owner_can_enter_the_folder() {
    let dir = TempDir::empty();
    fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o755)).unwrap();
    for folder in [dir.path().join("new/store"), dir.path().into()] {
        SledStore::open(&folder).unwrap();
        assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_full_disk_is_named() {
    let error = StoreError::from(io::Error::from(io::ErrorKind::StorageFull));
    assert_eq!(error.to_string(), "the disk that holds the store is full; free some space on it");
}

#[test]
#[ignore = "needs strace"]
fn each_commit_syncs_the_log_once() {
    let dir = TempDir::empty();
    let trace = dir.path().join("trace");
    let mut strace = Command::new("strace");
    strace.args(["-f", "-y", "-e", "trace=fdatasync", "-o"]).arg(&trace).arg(env::current_exe().unwrap());
    // That test commits twice.
    strace.args(["--exact", "disk::commits_survive_reopening"]).stdout(Stdio::null());
    assert!(strace.status().unwrap().success());
    assert_eq!(fs::read_to_string(trace).unwrap().matches("/db>").count(), 2);
}
