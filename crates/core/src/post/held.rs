//! What is owed on a channel that cannot be written to first.

use std::time::Duration;

use countersign_types::{DeliveryId, Identity, Outgoing};
use serde::{Deserialize, Serialize};

use super::{Address, Envelope, Letter};
use crate::{
    Records,
    step::Step,
    table::{Aging, Name, PRUNE_AT_ONCE, Table},
};

const HELD: Aging<(Address, [u8; 8]), Envelope> = Aging::new(Name::Held);
const MAILBOXES: Table<Identity, Mailbox> = Table::new(Name::Mailboxes);
/// A response takes no further held message once it has this much.
const RESPONSE_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct Collection {
    pub(super) envelopes: Vec<Envelope>,
    /// How many could not be held.
    pub(super) lost: usize,
    /// Some are left for the next response.
    pub(super) more: bool,
}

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

/// Takes a message back, if it is still held.
pub(crate) fn withdraw(records: &mut dyn Records, address: &Address, id: DeliveryId) {
    if let Some(envelope) = HELD.get(records, &(address.clone(), id.0.to_be_bytes())) {
        HELD.remove(records, &key(&envelope));
        amend(records, address, |mailbox| mailbox.held = mailbox.held.saturating_sub(1));
    }
}

pub(super) fn recall(records: &mut dyn Records, wanted: impl Fn(&Letter) -> bool) -> Vec<Envelope> {
    let (mut recalled, mut page) = (Vec::new(), HELD.under(records, &(), PRUNE_AT_ONCE));
    while let Some(last) = page.last().map(key) {
        recalled.extend(page.into_iter().filter(|envelope| wanted(&envelope.letter)));
        page = HELD.next_under(records, &(), &last, PRUNE_AT_ONCE);
    }
    for envelope in &recalled {
        withdraw(records, &envelope.letter.to, envelope.id);
    }
    recalled
}

pub(super) fn any(records: &mut dyn Records, address: &Address) -> bool {
    !HELD.under(records, address, 1).is_empty()
}

/// Takes what is held, oldest first, until a response is full.
pub(super) fn collect(records: &mut dyn Records, address: &Address) -> Collection {
    if MAILBOXES.get(records, &address.identity()).is_none() {
        return Collection::default();
    }
    let (mut envelopes, mut bytes) = (Vec::new(), 0);
    let mut next = HELD.under(records, address, 1).pop();
    while let Some(envelope) = next.take_if(|_| bytes < RESPONSE_BYTES) {
        bytes += weight(&envelope.letter.message);
        next = HELD.next_under(records, address, &key(&envelope), 1).pop();
        HELD.remove(records, &key(&envelope));
        envelopes.push(envelope);
    }
    let lost = amend(records, address, |mailbox| {
        mailbox.held = mailbox.held.saturating_sub(envelopes.len());
        std::mem::take(&mut mailbox.lost)
    });
    Collection { envelopes, lost, more: next.is_some() }
}

/// Roughly what a message adds to a response.
fn weight(message: &Outgoing) -> u64 {
    let text = serde_json::to_vec(message).map_or(0, |json| json.len() as u64);
    text + message.files.iter().map(|file| file.size).sum::<u64>()
}

pub(super) fn prune(step: &mut Step) -> bool {
    HELD.prune_each(step, |step, envelope| {
        amend(step.records, &envelope.letter.to, |mailbox| mailbox.held = mailbox.held.saturating_sub(1));
        envelope.write_off(step, "it was not collected in time");
    })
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
