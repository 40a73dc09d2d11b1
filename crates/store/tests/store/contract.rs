//! What every store must do. A backend runs all of it with one call of `contract!`.

use std::collections::BTreeMap;

use countersign_store::{Batch, Entry, Store};
use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{filler, put};

/// A place that starts empty, and in which a store can be opened again and again.
pub(crate) trait Backend {
    fn empty() -> Self;
    fn open(&self) -> impl Store;
}

macro_rules! contract {
    ([$($mark:tt)*] $backend:ty: $test:ident $(, $rest:ident)*) => {
        #[test]
        $($mark)*
        fn $test() {
            $crate::contract::$test::<$backend>();
        }
        $crate::contract::contract!([$($mark)*] $backend: $($rest),*);
    };
    ([$($mark:tt)*] $backend:ty:) => {};
    ($(#[$mark:meta])? $backend:ty) => {
        $crate::contract::contract!([$(#[$mark])?] $backend:
            commits_survive_reopening,
            an_empty_value_is_not_a_missing_one,
            scans_are_ordered_half_open_and_limited,
            large_values_can_be_replaced_and_removed,
            keys_that_begin_alike_stay_apart,
            behaves_like_an_ordered_map
        );
    };
}
pub(crate) use contract;

fn everything(store: &impl Store) -> Vec<Entry> {
    store.scan(&[]..&[0xff; 9], usize::MAX).unwrap()
}

pub(crate) fn commits_survive_reopening<B: Backend>() {
    let backend = B::empty();
    backend.open().commit(&put(b"old", b"1")).unwrap();
    let batch = Batch::from([(b"new".into(), Some(b"2".into())), (b"old".into(), None), (b"never".into(), None)]);
    backend.open().commit(&batch).unwrap();
    assert_eq!(everything(&backend.open()), [(b"new".into(), b"2".into())]);
}

pub(crate) fn an_empty_value_is_not_a_missing_one<B: Backend>() {
    let backend = B::empty();
    let mut store = backend.open();
    store.commit(&put(b"", b"")).unwrap();
    assert_eq!(store.get(b"").unwrap(), Some(Vec::new()));
    assert_eq!(store.get(b"other").unwrap(), None);
}

pub(crate) fn scans_are_ordered_half_open_and_limited<B: Backend>() {
    let backend = B::empty();
    let mut store = backend.open();
    store.commit(&[4, 2, 1, 3].map(|key| (vec![key], Some(filler(9_000, key)))).into()).unwrap();
    let keys = |from: u8, to: u8, limit| -> Vec<u8> {
        store.scan(&[from]..&[to], limit).unwrap().into_iter().flat_map(|(key, _)| key).collect()
    };
    assert_eq!(keys(2, 4, 10), [2, 3]);
    assert_eq!(keys(0, 9, 3), [1, 2, 3]);
    assert_eq!([keys(0, 9, 0), keys(2, 2, 10), keys(4, 1, 10)], [[0_u8; 0]; 3]);
}

pub(crate) fn large_values_can_be_replaced_and_removed<B: Backend>() {
    let backend = B::empty();
    let mut store = backend.open();
    for (length, seed) in [100_000, 4_092, 4_093, 4_096, 8_188, 8_189, 3, 50_000].into_iter().zip(0..) {
        store.commit(&put(b"key", &filler(length, seed))).unwrap();
        assert_eq!(store.get(b"key").unwrap(), Some(filler(length, seed)));
    }
    store.commit(&Batch::from([(b"key".into(), None)])).unwrap();
    assert_eq!(everything(&store), []);
}

pub(crate) fn keys_that_begin_alike_stay_apart<B: Backend>() {
    let backend = B::empty();
    let mut store = backend.open();
    let mut entries: Vec<Entry> = (0..9).map(|zeros| (vec![0; zeros.into()], filler(13_000, zeros))).collect();
    store.commit(&entries.iter().cloned().map(|(key, value)| (key, Some(value))).collect()).unwrap();
    store.commit(&Batch::from([(entries.remove(4).0, None)])).unwrap();
    assert_eq!(everything(&store), entries);
}

pub(crate) fn behaves_like_an_ordered_map<B: Backend>() {
    let key = || vec(select(&[0, 1, 0xff]), 0..4);
    let value = (prop_oneof![0..9_usize, 4_088..4_100_usize, 0..20_000_usize], any::<u8>());
    let batch = btree_map(key(), option::of(value.prop_map(|(length, seed)| filler(length, seed))), 0..8);
    let sessions = vec(vec((batch, key(), key(), 0..9_usize), 1..8), 1..4);
    let config = Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&sessions, |sessions| {
        let (backend, mut model) = (B::empty(), BTreeMap::new());
        for steps in sessions {
            let mut store = backend.open();
            for (batch, from, to, limit) in steps {
                store.commit(&batch).unwrap();
                model.extend(batch);
                let live = || model.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
                let expected: Vec<_> = live().filter(|(key, _)| (&from..&to).contains(&key)).take(limit).collect();
                prop_assert_eq!(store.scan(&from..&to, limit).unwrap(), expected);
                prop_assert_eq!(store.get(&from).unwrap(), model.get(&from).cloned().flatten());
                prop_assert_eq!(everything(&store), live().collect::<Vec<_>>());
            }
        }
        Ok(())
    });
    verdict.unwrap();
}
