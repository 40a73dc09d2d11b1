//! Requests that wait for their responses. Like their connections, they do not survive a restart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_types::DeliveryId;
use jiff::Timestamp;

use super::Address;
use crate::{Ticket, conversations::InputId};

#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) address: Address,
    pub(crate) dedup: Option<String>,
    pub(crate) awaits: Awaits,
    pub(crate) deadline: Timestamp,
}

#[derive(Clone, Copy)]
pub(crate) enum Awaits {
    Nothing,
    /// The end of the turn that takes this input.
    Input(InputId),
    /// Anything at all being owed.
    Mail,
}

/// The open requests from one address.
#[derive(Default)]
struct Counter {
    tickets: BTreeSet<Ticket>,
    /// Queued messages that a response will carry instead.
    withheld: Vec<DeliveryId>,
}

#[derive(Default)]
pub(super) struct Exchanges {
    open: BTreeMap<Ticket, Exchange>,
    counters: HashMap<Address, Counter>,
    deadlines: BTreeSet<(Timestamp, Ticket)>,
    /// Those for which something has changed since they were last looked at.
    touched: BTreeSet<Ticket>,
}

impl Exchanges {
    pub(super) fn open(&mut self, ticket: Ticket, exchange: Exchange) {
        self.counters.entry(exchange.address.clone()).or_default().tickets.insert(ticket);
        self.deadlines.insert((exchange.deadline, ticket));
        self.touched.insert(ticket);
        self.open.insert(ticket, exchange);
    }

    pub(super) fn get(&self, ticket: Ticket) -> Option<&Exchange> {
        self.open.get(&ticket)
    }

    pub(super) fn set_awaits(&mut self, ticket: Ticket, awaits: Awaits) {
        self.open.entry(ticket).and_modify(|exchange| exchange.awaits = awaits);
    }

    pub(super) fn is_open(&self, address: &Address) -> bool {
        self.counters.contains_key(address)
    }

    pub(super) fn touch(&mut self, address: &Address) {
        self.touched.extend(self.counters.get(address).into_iter().flat_map(|counter| &counter.tickets));
    }

    /// Returns whether a request is open to carry the message.
    pub(super) fn withhold(&mut self, address: &Address, id: DeliveryId) -> bool {
        self.counters.get_mut(address).map(|counter| counter.withheld.push(id)).is_some()
    }

    pub(super) fn take_withheld(&mut self, address: &Address) -> Vec<DeliveryId> {
        self.counters.get_mut(address).map(|counter| std::mem::take(&mut counter.withheld)).unwrap_or_default()
    }

    /// Those whose turns are over come first, so that a collector does not take another request's reply.
    pub(super) fn ripe(
        &mut self,
        now: Timestamp,
        is_pending: impl Fn(InputId) -> bool,
        mut has_held: impl FnMut(&Address) -> bool,
    ) -> Vec<Ticket> {
        let (mut finished, mut collectors) = (Vec::new(), Vec::new());
        for ticket in std::mem::take(&mut self.touched) {
            let Some(Exchange { address, awaits, .. }) = self.open.get(&ticket) else { continue };
            let has_withheld = self.counters.get(address).is_some_and(|counter| !counter.withheld.is_empty());
            match *awaits {
                Awaits::Input(input) if is_pending(input) => {}
                Awaits::Input(_) | Awaits::Nothing => finished.push(ticket),
                Awaits::Mail => collectors.extend((has_withheld || has_held(address)).then_some(ticket)),
            }
        }
        let overdue = self.deadlines.iter().take_while(|(deadline, _)| *deadline <= now).map(|&(_, ticket)| ticket);
        finished.into_iter().chain(collectors).chain(overdue).collect()
    }

    /// Returns the messages that no request is left to carry.
    pub(super) fn close(&mut self, ticket: Ticket) -> Vec<DeliveryId> {
        let Some(Exchange { address, deadline, .. }) = self.open.remove(&ticket) else { return Vec::new() };
        self.deadlines.remove(&(deadline, ticket));
        let Some(mut counter) = self.counters.remove(&address) else { return Vec::new() };
        counter.tickets.remove(&ticket);
        if counter.tickets.is_empty() {
            return counter.withheld;
        }
        self.counters.insert(address, counter);
        Vec::new()
    }

    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }
}
