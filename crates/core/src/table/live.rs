//! Tables that are held in memory, indexed, and written through to the store.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    hash::Hash,
    ops::Bound::{Excluded, Unbounded},
};

use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use super::{Name, Records, Table};

pub(crate) trait Row: Serialize + DeserializeOwned {
    const TABLE: Name;

    type Id: Clone + Ord + Serialize;
    /// Something that rows are looked up by.
    type Tag: Eq + Hash;

    fn id(&self) -> Self::Id;

    fn tags(&self) -> Vec<Self::Tag> {
        Vec::new()
    }

    fn deadline(&self) -> Option<Timestamp> {
        None
    }
}

/// No operation but `all` costs more than a logarithm of the table's size.
pub(crate) struct Live<R: Row> {
    rows: BTreeMap<R::Id, R>,
    tags: HashMap<R::Tag, BTreeSet<R::Id>>,
    deadlines: BTreeSet<(Timestamp, R::Id)>,
}

impl<R: Row> Live<R> {
    const STORED: Table<R::Id, R> = Table::new(R::TABLE);

    pub(crate) fn load(records: &mut dyn Records) -> Self {
        let mut live = Self { rows: BTreeMap::new(), tags: HashMap::new(), deadlines: BTreeSet::new() };
        for row in Self::STORED.under(records, &(), usize::MAX) {
            live.remember(row);
        }
        live
    }

    pub(crate) fn get(&self, id: &R::Id) -> Option<&R> {
        self.rows.get(id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &R> {
        self.rows.values()
    }

    /// The first rows whose ids follow `after`, of those with this tag or of all.
    pub(crate) fn page(&self, tag: Option<&R::Tag>, after: Option<&R::Id>, limit: usize) -> Vec<&R> {
        let rest = (after.map_or(Unbounded, Excluded), Unbounded);
        match tag.map(|tag| self.tags.get(tag)) {
            None => self.rows.range(rest).take(limit).map(|(_, row)| row).collect(),
            Some(None) => Vec::new(),
            Some(Some(ids)) => ids.range(rest).take(limit).filter_map(|id| self.rows.get(id)).collect(),
        }
    }

    pub(crate) fn total(&self, tag: Option<&R::Tag>) -> usize {
        tag.map_or(self.rows.len(), |tag| self.count(tag))
    }

    /// The rows with this tag, in the order of their ids.
    pub(crate) fn tagged(&self, tag: &R::Tag) -> impl Iterator<Item = &R> + use<'_, R> {
        self.tags.get(tag).into_iter().flatten().filter_map(|id| self.rows.get(id))
    }

    pub(crate) fn count(&self, tag: &R::Tag) -> usize {
        self.tags.get(tag).map_or(0, BTreeSet::len)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    /// Adds a row, or replaces the one with its id.
    pub(crate) fn put(&mut self, records: &mut dyn Records, row: R) {
        let id = row.id();
        self.forget(&id);
        Self::STORED.put(records, &id, &row);
        self.remember(row);
    }

    pub(crate) fn update(&mut self, records: &mut dyn Records, id: &R::Id, change: impl FnOnce(&mut R)) {
        if let Some(mut row) = self.forget(id) {
            change(&mut row);
            self.put(records, row);
        }
    }

    pub(crate) fn take(&mut self, records: &mut dyn Records, id: &R::Id) -> Option<R> {
        let row = self.forget(id)?;
        Self::STORED.remove(records, id);
        Some(row)
    }

    /// Takes the rows with this tag that `wanted` picks.
    pub(crate) fn take_tagged(
        &mut self,
        records: &mut dyn Records,
        tag: &R::Tag,
        wanted: impl Fn(&R) -> bool,
    ) -> Vec<R> {
        let ids: Vec<_> = self.tagged(tag).filter(|row| wanted(row)).map(Row::id).collect();
        ids.iter().filter_map(|id| self.take(records, id)).collect()
    }

    /// Takes the row with the earliest deadline, if that has come.
    pub(crate) fn take_due(&mut self, records: &mut dyn Records, now: Timestamp) -> Option<R> {
        let (_, id) = self.deadlines.first().filter(|(deadline, _)| *deadline <= now)?.clone();
        self.take(records, &id)
    }

    fn remember(&mut self, row: R) {
        let id = row.id();
        for tag in row.tags() {
            self.tags.entry(tag).or_default().insert(id.clone());
        }
        self.deadlines.extend(row.deadline().map(|deadline| (deadline, id.clone())));
        self.rows.insert(id, row);
    }

    fn forget(&mut self, id: &R::Id) -> Option<R> {
        let row = self.rows.remove(id)?;
        for tag in row.tags() {
            if let Entry::Occupied(mut ids) = self.tags.entry(tag)
                && ids.get_mut().remove(id)
                && ids.get().is_empty()
            {
                ids.remove();
            }
        }
        if let Some(deadline) = row.deadline() {
            self.deadlines.remove(&(deadline, id.clone()));
        }
        Some(row)
    }
}
