//! Each conversation's history, kept for its agent and read only when a turn starts.

use std::time::Duration;

use countersign_types::Memory;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    Conversation, Records,
    step::Step,
    table::{Aging, Name},
};

const HISTORY: Aging<(Conversation, [u8; 8]), Kept> = Aging::new(Name::History);

#[derive(Serialize, Deserialize)]
struct Kept {
    place: u64,
    entry: Box<RawValue>,
}

/// Oldest first.
pub(crate) fn of(records: &mut dyn Records, conversation: &Conversation) -> Vec<Box<RawValue>> {
    HISTORY.under(records, conversation, usize::MAX).into_iter().map(|kept| kept.entry).collect()
}

pub(crate) fn change(step: &mut Step, conversation: &Conversation, memory: Memory, life: Duration) {
    let entries = match memory {
        Memory::Append(entry) => vec![entry],
        Memory::Replace(entries) => {
            clear(step.records, conversation);
            entries
        }
    };
    for entry in entries {
        let place = step.serial();
        HISTORY.keep(step, &(conversation.clone(), place.to_be_bytes()), &Kept { place, entry }, life);
    }
}

pub(crate) fn clear(records: &mut dyn Records, conversation: &Conversation) {
    for Kept { place, .. } in HISTORY.under(records, conversation, usize::MAX) {
        HISTORY.remove(records, &(conversation.clone(), place.to_be_bytes()));
    }
}

pub(crate) fn prune(step: &mut Step) -> bool {
    HISTORY.prune(step)
}
