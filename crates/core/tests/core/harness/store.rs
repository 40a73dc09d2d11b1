//! Records in memory, which can lose what was never committed.

use std::{collections::BTreeMap, ops::Range};

use countersign_core::Records;

#[derive(Default)]
pub(crate) struct Store {
    entries: BTreeMap<Vec<u8>, Vec<u8>>,
    /// What each uncommitted change replaced.
    undo: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    pub(crate) spoiled: Option<String>,
    /// How many records have been read or written.
    pub(crate) work: usize,
}

impl Store {
    pub(crate) fn commit(&mut self) {
        self.undo.clear();
    }

    pub(crate) fn roll_back(&mut self) {
        while let Some((key, value)) = self.undo.pop() {
            self.replace(key, value);
        }
    }

    fn replace(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) -> Option<Vec<u8>> {
        match value {
            Some(value) => self.entries.insert(key, value),
            None => self.entries.remove(&key),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Changes, or with `None` removes, each record that holds `needle`.
    pub(crate) fn tamper(&mut self, needle: &str, change: impl Fn(&str) -> Option<String>) {
        let texts = self.entries.iter().map(|(key, value)| (key.clone(), String::from_utf8_lossy(value).into_owned()));
        let found: Vec<_> = texts.filter(|(_, text)| text.contains(needle)).collect();
        assert!(!found.is_empty(), "no record holds {needle:?}");
        for (key, text) in found {
            self.replace(key, change(&text).map(String::into_bytes));
        }
    }
}

impl Records for Store {
    fn get(&mut self, key: &[u8]) -> Option<Vec<u8>> {
        self.work += 1;
        self.entries.get(key).cloned()
    }

    fn scan(&mut self, range: Range<&[u8]>, limit: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
        let found = self.entries.range(range.start.to_vec()..range.end.to_vec()).take(limit);
        let found: Vec<_> = found.map(|(key, value)| (key.clone(), value.clone())).collect();
        self.work += 1 + found.len();
        found
    }

    fn set(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        self.work += 1;
        let before = self.replace(key.clone(), value);
        self.undo.push((key, before));
    }

    fn spoil(&mut self, reason: String) {
        self.spoiled = Some(reason);
    }
}
