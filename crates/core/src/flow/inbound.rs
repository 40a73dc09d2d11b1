//! From a person's message to an answer, a command or a turn.

use std::{sync::Arc, time::Duration};

use countersign_types::{Arrival, Author, Identity, Incoming, Outgoing, Prompt, Provenance, Remark, Unheard, Voice};

use super::Workspace;
use crate::{
    AgentSettings, Conversation, Order, Role, Ticket,
    command::{Command, begins_with_stop_word},
    conversations::{InputId, Origin},
    people::Person,
    post::{Address, Awaits, Exchange, Letter, Seen},
    questions::Answer,
    rooms, routing,
    step::Step,
    wording,
};

/// A known person's message, and the agent that it is for.
pub(super) struct Heard<'a> {
    pub(super) message: &'a Incoming,
    pub(super) person: &'a Person,
    pub(super) agent: &'a AgentSettings,
}

impl Heard<'_> {
    pub(super) fn conversation(&self) -> Conversation {
        Conversation {
            agent: self.agent.name.clone(),
            chat: self.message.chat.clone(),
            person: self.person.id.clone(),
            task: None,
        }
    }
}

/// What became of a message.
pub(super) enum Fate {
    Handled,
    Queued(InputId),
    QueueFull,
}

pub(super) fn sender_of(message: &Incoming) -> Address {
    Address { chat: message.chat.clone(), user: message.sender.id.clone() }
}

/// In a room, a reply points at the message that it answers.
pub(super) fn reply(message: &Incoming, text: impl Into<Outgoing>) -> Letter {
    let reply_to = message.id.clone().filter(|_| !message.chat.is_direct());
    Letter { reply_to, ..Letter::new(sender_of(message), text) }
}

impl Workspace {
    pub(super) fn arrived(&mut self, step: &mut Step, arrival: Arrival) {
        let mut message = match arrival {
            Arrival::Message(message) => *message,
            Arrival::FromBot(chat) => return self.ignored.note(step.now, &chat, None, Unheard::Bot),
            Arrival::Moved { channel, from, to } => return self.post.moves.note(step.records, channel, from, to),
        };
        if let Some(dedup) = &message.dedup {
            if Seen::recall(step.records, &message.chat.channel, dedup).is_some() {
                return;
            }
            Seen::default().remember(step, &message.chat.channel, dedup);
        }
        message.chat = self.post.moves.first(message.chat);
        if message.album.is_some() && message.provenance != Provenance::Edited {
            self.albums.add(step, message);
        } else {
            self.hear(step, message);
        }
    }

    pub(super) fn hear(&mut self, step: &mut Step, mut message: Incoming) {
        if let Fate::QueueFull = self.route(step, &mut message) {
            self.post.send(step, reply(&message, wording::notice(wording::queue_full(&self.settings.limits))));
        }
    }

    pub(super) fn requested(&mut self, step: &mut Step, ticket: Ticket, mut message: Incoming, wait: Option<Duration>) {
        let (channel, dedup) = (message.chat.channel.clone(), message.dedup.clone());
        let seen = dedup.as_ref().and_then(|dedup| Seen::recall(step.records, &channel, dedup));
        let awaits = match &seen {
            Some(seen) => seen.input.map_or(Awaits::Nothing, Awaits::Input),
            None if message.is_empty() && wait.is_some() => Awaits::Mail,
            None => Awaits::Nothing,
        };
        let deadline = self.post.response_deadline(step, wait);
        self.post
            .open_request(ticket, Exchange { address: sender_of(&message), dedup: dedup.clone(), awaits, deadline });
        if seen.is_some() || message.is_empty() {
            return;
        }
        match self.route(step, &mut message) {
            // The response follows in this same step, and is what gets remembered.
            Fate::Handled => {}
            Fate::Queued(input) => {
                self.post.await_input(ticket, input);
                if let Some(dedup) = &dedup {
                    Seen { input: Some(input), response: None }.remember(step, &channel, dedup);
                }
            }
            Fate::QueueFull => {
                self.post.end_request(step, ticket, false);
                step.orders.push(Order::Respond(ticket, Err(wording::queue_full(&self.settings.limits))));
            }
        }
    }

    fn route(&mut self, step: &mut Step, message: &mut Incoming) -> Fate {
        if message.provenance == Provenance::Edited {
            rooms::amend(step.records, message);
            return self.ignore(step, message, Unheard::Edit);
        }
        if !self.serves(&message.chat) {
            self.decline_room(step, message);
            return self.ignore(step, message, Unheard::RoomNotServed);
        }
        message.addressed |= rooms::is_alone_with_bot(step, message);
        let settings = Arc::clone(&self.settings);
        let named = routing::take_name(&settings, message);
        let message = &*message;
        self.observe_membership(step, message);
        let Some(agent) = named.or_else(|| routing::implied(step.records, &settings, message)) else {
            return self.ignore(step, message, Unheard::RoomNotServed);
        };
        let own_words = if message.provenance == Provenance::Own { message.text.as_str() } else { "" };
        // A code that a room has seen must be voided, whoever it was meant for.
        let command = Command::parse(own_words).filter(|&(command, _)| message.addressed || command == Command::Pair);

        let person = match (self.people.find(&message.identity()), command) {
            (Some(Person { role: Role::Blocked, .. }), _) => return self.ignore(step, message, Unheard::Blocked),
            (None, Some((Command::Pair, code))) => {
                self.redeem_code(step, message, code);
                return Fate::Handled;
            }
            (None, _) => {
                self.turn_away(step, message, Answer::parse(own_words).as_ref());
                return self.ignore(step, message, Unheard::Stranger);
            }
            (Some(person), _) => person,
        };
        let heard = Heard { message, person: &person, agent };
        self.note_sighting(step, &heard);
        if Answer::parse(own_words).is_some_and(|answer| self.answer(step, &heard, &answer)) {
            return Fate::Handled;
        }
        // Even with a quotation in it: in doubt, nothing runs.
        let served = || settings.agents_on(&message.chat.channel);
        if begins_with_stop_word(&message.text) {
            self.void_sponsors_grants(step, &heard);
            // Second thoughts count with every agent here, whichever they reach.
            for agent in served() {
                self.witness_message(step, &Heard { agent, ..heard });
            }
        } else if message.addressed && command.is_none() {
            self.witness_message(step, &heard);
        }
        if served().all(|served| served.name != agent.name) {
            self.post.send(step, reply(message, wording::agent_not_served(&agent.name)));
            return Fate::Handled;
        }
        if let Some((command, arguments)) = command {
            self.obey(step, &heard, command, arguments);
            return Fate::Handled;
        }
        let fate = if message.addressed {
            self.converse(step, &heard)
        } else {
            self.ignore(step, message, Unheard::NotAddressed)
        };
        if served().any(|agent| agent.converses) && !message.chat.is_direct() && !message.text.is_empty() {
            let voice = Voice::Person { name: person.name, identity: person.identity };
            let secondhand = message.provenance != Provenance::Own;
            let remark = Remark { voice, text: rooms::excerpt(&message.text), secondhand };
            rooms::note(step, &message.chat, message.id.clone(), remark);
        }
        fate
    }

    fn ignore(&mut self, step: &Step, message: &Incoming, reason: Unheard) -> Fate {
        self.ignored.note(step.now, &message.chat, Some(message.identity()), reason);
        Fate::Handled
    }

    fn converse(&mut self, step: &mut Step, heard: &Heard) -> Fate {
        let Heard { message, person, .. } = *heard;
        let conversation = heard.conversation();
        if message.is_empty() {
            self.post.send(step, reply(message, wording::nothing_to_take()));
            return Fate::Handled;
        }
        if self.conversations.queued(&conversation) >= self.settings.limits.queued_messages {
            return Fate::QueueFull;
        }
        self.hint_if_reply_to_card(step, heard);
        self.noes.lift(step.records, &conversation);
        self.writes.forget_ended(step.records, &conversation);
        let origin = Origin {
            request: step.new_request(),
            conversation: conversation.clone(),
            identity: person.identity.clone(),
            name: person.name.clone(),
            chat_name: message.chat_name.clone(),
            message: message.id.clone(),
            routine: None,
        };
        let (text, attachments) = (message.text.clone(), message.attachments.clone());
        let prompt = Prompt::Message { text, provenance: message.provenance, attachments };
        let input = self.conversations.enqueue(step, origin, prompt, self.quotation_in(message));
        if self.pauses.holds(&conversation.agent) {
            self.post.send(step, reply(message, wording::held_by_pause(&conversation.agent)));
            return Fate::Handled;
        }
        self.advance(step, &conversation);
        Fate::Queued(input)
    }

    /// The bot's own messages are left out, since one may be a card. The agent's replies come with the room's context.
    pub(super) fn quotation_in(&self, message: &Incoming) -> Option<Remark> {
        let quoted = message.replied_to.as_ref().filter(|quoted| !quoted.text.is_empty())?;
        let author = match &quoted.author {
            Author::ThisBot => return None,
            Author::Nobody => None,
            Author::Person(user) => {
                self.people.find(&Identity { channel: message.chat.channel.clone(), user: user.clone() })
            }
        };
        let voice = match author {
            Some(Person { role: Role::Blocked, .. }) => return None,
            Some(Person { name, identity, .. }) => Voice::Person { name, identity },
            None => Voice::Unknown,
        };
        // Nothing says whether it was itself forwarded.
        Some(Remark { voice, text: rooms::excerpt(&quoted.text), secondhand: true })
    }
}
