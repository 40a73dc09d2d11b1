//! Whoever waits for a verdict or a response.

use std::collections::HashMap;

use countersign_core::{Event, Order, Ticket};
use tokio::sync::oneshot;

#[derive(Default)]
pub(super) struct Askers {
    waiting: HashMap<Ticket, Asker>,
    commits: u64,
}

struct Asker {
    reply: oneshot::Sender<Order>,
    /// For a message that would count as a new one if it were sent again, the commit that stores it.
    stored_by: Option<u64>,
}

impl Askers {
    pub(super) fn admit(&mut self, ticket: Ticket, event: &Event, reply: oneshot::Sender<Order>) {
        let unsafe_to_retry = matches!(event, Event::Requested { message, .. } if message.dedup.is_none());
        self.waiting.insert(ticket, Asker { reply, stored_by: unsafe_to_retry.then_some(self.commits + 1) });
    }

    pub(super) fn note_commit(&mut self) {
        self.commits += 1;
    }

    pub(super) fn reply(&mut self, ticket: Ticket, order: Order) {
        if let Some(asker) = self.waiting.remove(&ticket) {
            asker.reply.send(order).ok();
        }
    }

    pub(super) fn forget(&mut self, ticket: Ticket) {
        self.waiting.remove(&ticket);
    }

    /// Lets everyone go unanswered. They take that for a refusal and try again, so a stored message that is unsafe to
    /// retry gets an empty response instead, as if its wait had run out.
    pub(super) fn release(&mut self) {
        for (ticket, Asker { reply, stored_by }) in self.waiting.drain() {
            if stored_by.is_some_and(|commit| commit <= self.commits) {
                reply.send(Order::Respond(ticket, Ok(Vec::new()))).ok();
            }
        }
    }
}
