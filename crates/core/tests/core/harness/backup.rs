//! Backups and restores.

use std::{collections::BTreeMap, path::Path, time::Duration};

use countersign_core::{Records, backup};

use super::{Store, Team};

impl Team {
    /// Every record, the secret ones too.
    pub(crate) fn dump(&mut self) -> String {
        let records = self.store.scan(&[]..&[u8::MAX], usize::MAX);
        records.into_iter().map(|(key, value)| backup::line(&(key, Some(value)))).collect()
    }

    /// How many records each table has.
    pub(crate) fn census(&mut self) -> BTreeMap<String, usize> {
        let dump = self.dump();
        let count = |table: &str| dump.lines().filter(|line| line.split(' ').next() == Some(table)).count();
        backup::tables().map(|table| (table.clone(), count(&table))).collect()
    }

    /// Starts on a store that holds just these records.
    pub(crate) fn restart_on(&mut self, dump: &str) {
        self.store = Store::default();
        for (key, value) in dump.lines().map(|line| backup::read_line(line).unwrap()) {
            self.store.set(key, value);
        }
        self.store.commit();
        self.restart();
    }

    /// Takes a backup, and starts from it later, with no mail left over from before.
    pub(crate) fn restore_after(&mut self, time: Duration) {
        let (taken_at, dump) = (self.now, self.dump());
        (self.now, self.store) = (self.now + time, Store::default());
        let changes = dump.lines().filter_map(backup::read_line).filter(|(key, _)| !backup::is_secret(key));
        for (key, value) in changes.filter_map(|change| backup::revise(change, ["/old", "/new"].map(Path::new))) {
            self.store.set(key, value);
        }
        backup::finish_restore(&mut self.store, taken_at, self.now);
        self.store.commit();
        self.all_mail();
        self.restart();
    }
}
