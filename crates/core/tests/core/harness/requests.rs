//! Plays a webhook's caller, who waits for a response.

use std::time::Duration;

use countersign_core::{Event, Ticket};

use super::{Mails, Message, Team, from};

impl Team {
    pub(crate) fn request(&mut self, message: Message) -> Ticket {
        self.request_waiting(message, None)
    }

    pub(crate) fn request_waiting(&mut self, message: Message, wait: Option<Duration>) -> Ticket {
        let ticket = self.ticket();
        self.handle(Event::Requested { ticket, message: Box::new(message.0), wait });
        ticket
    }

    pub(crate) fn has_response(&self, ticket: Ticket) -> bool {
        self.responses.contains_key(&ticket)
    }

    /// Takes the response, which is an error if the request met a limit.
    #[track_caller]
    pub(crate) fn try_response(&mut self, ticket: Ticket) -> Result<Mails, String> {
        let Some(response) = self.responses.remove(&ticket) else { panic!("the request is still waiting") };
        self.handle(Event::RequestEnded { ticket, responded: true });
        self.store.commit();
        response
    }

    #[track_caller]
    pub(crate) fn response(&mut self, ticket: Ticket) -> Mails {
        self.try_response(ticket).unwrap()
    }

    /// The connection breaks before any response is taken.
    pub(crate) fn hang_up(&mut self, ticket: Ticket) {
        self.responses.remove(&ticket);
        self.handle(Event::RequestEnded { ticket, responded: false });
    }

    /// Makes a request that needs no turn.
    #[track_caller]
    pub(crate) fn post(&mut self, message: Message) -> Mails {
        let ticket = self.request(message);
        self.response(ticket)
    }

    /// Posts an empty message, to get what is held.
    #[track_caller]
    pub(crate) fn collect(&mut self, who: &str) -> Mails {
        self.post(from(who, ""))
    }
}
