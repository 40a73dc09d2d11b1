//! Everything that is owed to people: queued for sending, held for their next request, or riding a response.

mod exchanges;
mod held;
mod moves;
mod seen;

use std::{sync::Arc, time::Duration};

use countersign_types::{
    AgentName, Chat, Content, Delivery, DeliveryId, Identity, MessageId, Outgoing, Parcel, UserId,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::{exchanges::Exchanges, held::Collection};
pub(crate) use self::{
    exchanges::{Awaits, Exchange},
    held::withdraw,
    moves::Moves,
    seen::Seen,
};
use crate::{
    Observed, Order, Records, Settings, Ticket,
    audit::{Entry, Kind},
    conversations::{InputId, is_token},
    questions::QuestionId,
    step::Step,
    table::{Live, Name, Row},
    wording,
};

/// A card that cannot get into a room in this time goes to the reports chat.
const ROOM_PATIENCE: Duration = Duration::from_mins(5);

/// A person in a chat. Where messages are held, each person collects only their own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Address {
    pub(crate) chat: Chat,
    pub(crate) user: UserId,
}

impl Address {
    pub(crate) fn direct(identity: &Identity) -> Self {
        Self { chat: identity.direct_chat(), user: identity.user.clone() }
    }

    pub(crate) fn identity(&self) -> Identity {
        Identity { channel: self.chat.channel.clone(), user: self.user.clone() }
    }
}

/// What is known of a sponsor being in a chat, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Presence {
    Seen,
    /// The platform must say so before anything is sent.
    Unproven,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Letter {
    pub(crate) to: Address,
    pub(crate) message: Outgoing,
    pub(crate) reply_to: Option<MessageId>,
    pub(crate) replaces: Option<MessageId>,
    pub(crate) urgent: bool,
    /// The question whose card this is.
    pub(crate) card: Option<QuestionId>,
    /// The agent whose reply this is, where there are several.
    pub(crate) speaker: Option<AgentName>,
    /// Set for a card that has the reports chat to fall back on.
    pub(crate) presence: Option<Presence>,
    /// To deliver it is a write that a sponsor confirmed.
    pub(crate) confirmed: bool,
}

impl Letter {
    pub(crate) fn new(to: Address, message: impl Into<Outgoing>) -> Self {
        Self {
            to,
            message: message.into(),
            reply_to: None,
            replaces: None,
            urgent: false,
            card: None,
            presence: None,
            speaker: None,
            confirmed: false,
        }
    }

    pub(crate) fn replaces_draft(&self) -> bool {
        self.replaces.is_some() && matches!(self.message.content, Content::Markdown(_))
    }

    pub(crate) fn urgent(self) -> Self {
        Self { urgent: true, ..self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Envelope {
    pub(crate) id: DeliveryId,
    pub(crate) letter: Letter,
    give_up_at: Timestamp,
}

impl Envelope {
    /// Gives up on it, on the record.
    pub(crate) fn write_off(&self, step: &mut Step, reason: &str) {
        let Letter { to, card, .. } = &self.letter;
        let entry = Entry {
            chat: Some(&to.chat),
            question: card.as_ref(),
            detail: Some(reason),
            ..Entry::new(Kind::Undelivered)
        };
        entry.record(step);
        step.observe(None, Observed::Undelivered);
    }
}

impl Row for Envelope {
    const TABLE: Name = Name::Outbox;
    type Id = DeliveryId;
    type Tag = ();

    fn id(&self) -> DeliveryId {
        self.id
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.give_up_at)
    }
}

/// A response that its caller cannot ask for again, kept until it is known to have been taken.
#[derive(Serialize, Deserialize)]
struct Handover {
    ticket: u64,
    envelopes: Vec<Envelope>,
}

impl Row for Handover {
    const TABLE: Name = Name::Handovers;
    type Id = u64;
    type Tag = ();

    fn id(&self) -> u64 {
        self.ticket
    }
}

pub(crate) struct Post {
    settings: Arc<Settings>,
    outbox: Live<Envelope>,
    handovers: Live<Handover>,
    exchanges: Exchanges,
    pub(crate) moves: Moves,
}

impl Post {
    pub(crate) fn load(records: &mut dyn Records, settings: Arc<Settings>) -> Self {
        let (outbox, handovers) = (Live::load(records), Live::load(records));
        Self { settings, outbox, handovers, exchanges: Exchanges::default(), moves: Moves::load(records) }
    }

    pub(crate) fn unsent(&self) -> usize {
        self.outbox.total(None)
    }

    /// Sends what was still owed on its way again.
    pub(crate) fn resume(&mut self, step: &mut Step) {
        for envelope in self.outbox.all().cloned().collect::<Vec<_>>() {
            self.outbox.take(step.records, &envelope.id);
            self.route(step, envelope);
        }
        for ticket in self.handovers.all().map(Row::id).collect::<Vec<_>>() {
            self.end_request(step, Ticket(ticket), false);
        }
    }

    /// Takes back what `wanted` picks, wherever it waits. It reads all that is held.
    pub(crate) fn recall(&mut self, records: &mut dyn Records, wanted: impl Fn(&Letter) -> bool) -> Vec<Envelope> {
        let queued: Vec<_> = self.outbox.all().filter(|envelope| wanted(&envelope.letter)).map(Row::id).collect();
        let mut recalled: Vec<_> = queued.iter().filter_map(|id| self.outbox.take(records, id)).collect();
        for ticket in self.handovers.all().map(Row::id).collect::<Vec<_>>() {
            self.handovers.update(records, &ticket, |handover| {
                recalled.extend(handover.envelopes.extract_if(.., |envelope| wanted(&envelope.letter)));
            });
        }
        recalled.extend(held::recall(records, wanted));
        recalled
    }

    /// Returns `false` if too much is already held for that person.
    pub(crate) fn send(&mut self, step: &mut Step, letter: Letter) -> bool {
        self.send_traceably(step, letter).is_some()
    }

    /// Like `send`, with the id by which the letter can be withdrawn.
    pub(crate) fn send_traceably(&mut self, step: &mut Step, letter: Letter) -> Option<DeliveryId> {
        let envelope = self.seal(step, letter);
        let id = envelope.id;
        (is_token(&envelope.letter.to.chat) || self.route(step, envelope)).then_some(id)
    }

    fn seal(&self, step: &mut Step, letter: Letter) -> Envelope {
        let delivery = self.settings.timeouts.delivery;
        let patience = if letter.presence.is_some() { ROOM_PATIENCE.min(delivery / 2) } else { delivery };
        Envelope { id: DeliveryId(step.serial()), letter, give_up_at: step.after(patience) }
    }

    fn route(&mut self, step: &mut Step, envelope: Envelope) -> bool {
        let to = &envelope.letter.to;
        self.exchanges.touch(to);
        if !self.settings.channel(&to.chat.channel).pushes {
            // The person is waiting for this very response, so it adds nothing to what is held.
            let limit = if self.exchanges.is_open(to) { usize::MAX } else { self.settings.limits.held_messages };
            return held::hold(step, &envelope, limit, self.settings.timeouts.held);
        }
        if !self.exchanges.withhold(to, envelope.id) {
            self.dispatch(step, &envelope);
        }
        self.outbox.put(step.records, envelope);
        true
    }

    fn dispatch(&self, step: &mut Step, envelope: &Envelope) {
        let Letter { to, message, reply_to, replaces, urgent, presence, .. } = envelope.letter.clone();
        if self.settings.channels.contains_key(&to.chat.channel) {
            let chat = self.moves.latest(to.chat);
            let delivery = Box::new(Delivery { id: envelope.id, chat, reply_to, replaces, urgent, message });
            step.orders.push(match presence {
                Some(Presence::Unproven) => Order::SendIfMember(delivery, to.user),
                Some(Presence::Seen) | None => Order::Send(delivery),
            });
        }
    }

    /// Takes a message out of the queue, now that its fate is known.
    pub(crate) fn settle(&mut self, records: &mut dyn Records, id: DeliveryId) -> Option<Envelope> {
        self.outbox.take(records, &id)
    }

    pub(crate) fn take_overdue(&mut self, step: &mut Step) -> Option<Envelope> {
        let envelope = self.outbox.take_due(step.records, step.now)?;
        step.orders.push(Order::Abandon(envelope.id));
        Some(envelope)
    }

    pub(crate) fn open_request(&mut self, ticket: Ticket, exchange: Exchange) {
        self.exchanges.open(ticket, exchange);
    }

    pub(crate) fn await_input(&mut self, ticket: Ticket, input: InputId) {
        self.exchanges.set_awaits(ticket, Awaits::Input(input));
    }

    /// Says that a request from `address` may have nothing more to wait for.
    pub(crate) fn touch(&mut self, address: &Address) {
        self.exchanges.touch(address);
    }

    /// The requests that are due their responses.
    pub(crate) fn ripe_requests(&mut self, step: &mut Step, is_pending: impl Fn(InputId) -> bool) -> Vec<Ticket> {
        self.exchanges.ripe(step.now, is_pending, |address| held::any(step.records, address))
    }

    /// Responds with what the sender is owed in that chat and that `carry` agrees to.
    pub(crate) fn respond(
        &mut self,
        step: &mut Step,
        ticket: Ticket,
        mut carry: impl FnMut(&mut Step, &Letter) -> bool,
    ) {
        let Some(Exchange { address, dedup, .. }) = self.exchanges.get(ticket).cloned() else { return };
        let channel = &address.chat.channel;
        let earlier = dedup.as_ref().and_then(|dedup| Seen::recall(step.records, channel, dedup)?.response);
        let parcels = earlier.unwrap_or_else(|| {
            let (mut envelopes, more) = self.collect(step, &address);
            envelopes.retain(|envelope| carry(step, &envelope.letter));
            let parcel = |envelope: &Envelope| Parcel { id: envelope.id, message: envelope.letter.message.clone() };
            let more = more.then(|| Parcel { id: DeliveryId(step.serial()), message: wording::more_held().into() });
            let parcels: Vec<_> = envelopes.iter().map(parcel).chain(more).collect();
            match &dedup {
                Some(dedup) => Seen { input: None, response: Some(parcels.clone()) }.remember(step, channel, dedup),
                None if envelopes.is_empty() => {}
                None => self.handovers.put(step.records, Handover { ticket: ticket.0, envelopes }),
            }
            parcels
        });
        step.orders.push(Order::Respond(ticket, Ok(parcels)));
        self.close_exchange(step, ticket);
    }

    /// Also says whether more is held than one response takes.
    fn collect(&mut self, step: &mut Step, address: &Address) -> (Vec<Envelope>, bool) {
        let Collection { mut envelopes, lost, more } = held::collect(step.records, address);
        let withheld = self.exchanges.take_withheld(address);
        envelopes.extend(withheld.iter().filter_map(|id| self.outbox.take(step.records, id)));
        if lost > 0 {
            let notice = wording::held_overflow(lost, self.settings.limits.held_messages);
            envelopes.push(self.seal(step, Letter::new(address.clone(), notice)));
        }
        (envelopes, more)
    }

    /// A response that nobody took is owed again.
    pub(crate) fn end_request(&mut self, step: &mut Step, ticket: Ticket, responded: bool) {
        self.close_exchange(step, ticket);
        let untaken = self.handovers.take(step.records, &ticket.0).filter(|_| !responded);
        for envelope in untaken.into_iter().flat_map(|handover| handover.envelopes) {
            self.route(step, envelope);
        }
    }

    fn close_exchange(&mut self, step: &mut Step, ticket: Ticket) {
        for id in self.exchanges.close(ticket) {
            if let Some(envelope) = self.outbox.get(&id) {
                self.dispatch(step, envelope);
            }
        }
    }

    pub(crate) fn response_deadline(&self, step: &Step, wait: Option<Duration>) -> Timestamp {
        step.after(wait.unwrap_or(self.settings.timeouts.response))
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.outbox.next_deadline().into_iter().chain(self.exchanges.next_deadline()).min()
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        held::prune(step) | Seen::prune(step)
    }
}
