//! Tables of plain bytes under consecutive numbers, for what is read in bulk and decoded elsewhere.

use std::ops::RangeInclusive;

use super::{Name, Records};

/// One part of a table.
#[derive(Clone, Copy)]
pub(crate) struct Numbered(pub(crate) Name, pub(crate) u8);

impl Numbered {
    pub(crate) fn get(self, records: &mut dyn Records, number: u64) -> Option<Vec<u8>> {
        records.get(&self.key(number))
    }

    pub(crate) fn set(self, records: &mut dyn Records, number: u64, value: Option<Vec<u8>>) {
        records.set(self.key(number), value);
    }

    /// One value for each number, which is empty where there is none.
    pub(crate) fn each(self, records: &mut dyn Records, numbers: RangeInclusive<u64>) -> Vec<Vec<u8>> {
        let (start, end) = (self.key(*numbers.start()), self.key(numbers.end() + 1));
        let mut found = records.scan(&start..&end, usize::MAX).into_iter().peekable();
        let value = |number: u64| found.next_if(|(key, _)| key.ends_with(&number.to_be_bytes())).unwrap_or_default().1;
        numbers.map(value).collect()
    }

    fn key(self, number: u64) -> Vec<u8> {
        [&[self.0 as u8, self.1][..], &number.to_be_bytes()].concat()
    }
}
