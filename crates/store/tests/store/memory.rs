use countersign_store::{MemoryStore, Store};

use crate::{
    contract::{Backend, contract},
    put,
};

impl Backend for MemoryStore {
    fn empty() -> Self {
        Self::default()
    }

    fn open(&self) -> impl Store {
        self.clone()
    }
}

contract!(MemoryStore);

#[test]
fn a_failed_commit_changes_nothing_and_is_not_counted() {
    let mut store = MemoryStore::default();
    store.fail_commits(true);
    let error = store.commit(&put(b"key", b"lost")).unwrap_err();
    assert!(error.to_string().contains("is full"));
    assert_eq!((store.get(b"key").unwrap(), store.commits()), (None, 0));

    store.fail_commits(false);
    store.commit(&put(b"key", b"kept")).unwrap();
    assert_eq!(store.commits(), 1);
}
