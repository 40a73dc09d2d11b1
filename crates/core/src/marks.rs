//! Adapters' own notes, kept so that they commit together with the messages that they account for.

use std::collections::BTreeMap;

use countersign_types::ChannelName;

use crate::{
    Records,
    table::{Name, Table},
};

const MARKS: Table<(ChannelName, String), (String, String)> = Table::new(Name::Marks);

/// One channel's marks, by name.
pub fn marks(records: &mut dyn Records, channel: &ChannelName) -> BTreeMap<String, String> {
    MARKS.under(records, channel, usize::MAX).into_iter().collect()
}

pub(crate) fn set(records: &mut dyn Records, channel: ChannelName, name: String, value: Option<String>) {
    let key = (channel, name.clone());
    match value {
        Some(value) => MARKS.put(records, &key, &(name, value)),
        None => MARKS.remove(records, &key),
    }
}
