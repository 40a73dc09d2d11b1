//! What is owed on a channel that cannot be written to first.

use std::time::Duration;

use countersign_types::Identity;
use serde::{Deserialize, Serialize};

use super::{Address, Envelope};
use crate::{
    Records,
    step::Step,
    table::{Aging, Name, Table},
};

const HELD: Aging<(Address, [u8; 8]), Envelope> = Aging::new(Name::Held);
const MAILBOXES: Table<Identity, Mailbox> = Table::new(Name::Mailboxes);

/// One person's counts, over all their chats in a channel.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Mailbox {
    held: usize,
    /// Turned away for want of room since they last collected.
    lost: usize,
}

/// Returns `false` if the person already has `limit` messages held.
pub(super) fn hold(step: &mut Step, envelope: &Envelope, limit: usize, life: Duration) -> bool {
    let fits = amend(step.records, &envelope.letter.to, |mailbox| {
        let fits = mailbox.held < limit;
        *(if fits { &mut mailbox.held } else { &mut mailbox.lost }) += 1;
        fits
    });
    if fits {
        HELD.keep(step, &key(envelope), envelope, life);
    } else {
        envelope.write_off(step, "too many messages were already held");
    }
    fits
}

pub(super) fn any(records: &mut dyn Records, address: &Address) -> bool {
    !HELD.under(records, address, 1).is_empty()
}

/// Takes what is held, oldest first, and the count of what could not be.
pub(super) fn collect(records: &mut dyn Records, address: &Address) -> (Vec<Envelope>, usize) {
    if MAILBOXES.get(records, &address.identity()).is_none() {
        return (Vec::new(), 0);
    }
    let envelopes = HELD.under(records, address, usize::MAX);
    for envelope in &envelopes {
        HELD.remove(records, &key(envelope));
    }
    let lost = amend(records, address, |mailbox| {
        mailbox.held = mailbox.held.saturating_sub(envelopes.len());
        std::mem::take(&mut mailbox.lost)
    });
    (envelopes, lost)
}

pub(super) fn prune(step: &mut Step) -> bool {
    let mut pruned = Vec::new();
    let more = HELD.prune_into(step, &mut pruned);
    for envelope in pruned {
        amend(step.records, &envelope.letter.to, |mailbox| mailbox.held = mailbox.held.saturating_sub(1));
        envelope.write_off(step, "it was not collected in time");
    }
    more
}

fn key(envelope: &Envelope) -> (Address, [u8; 8]) {
    (envelope.letter.to.clone(), envelope.id.0.to_be_bytes())
}

fn amend<T>(records: &mut dyn Records, address: &Address, change: impl FnOnce(&mut Mailbox) -> T) -> T {
    let owner = address.identity();
    let mut mailbox = MAILBOXES.get(records, &owner).unwrap_or_default();
    let result = change(&mut mailbox);
    if mailbox == Mailbox::default() {
        MAILBOXES.remove(records, &owner);
    } else {
        MAILBOXES.put(records, &owner, &mailbox);
    }
    result
}
