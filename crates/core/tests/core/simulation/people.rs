//! What people send, and how it reaches the gateway.

use countersign_core::{Event, Ticket};
use countersign_types::{Arrival, Parcel};

use super::{
    model::{Fact, Meaning, Model, Said, Talk},
    world::{Chore, World},
};
use crate::harness::*;

/// The sponsor of `lab`. He is the only one who is not in the room.
pub(super) const BOB: &str = "tg:bob";

pub(super) struct Post {
    message: Message,
    said: Said,
}

pub(super) fn person_of(identity: &str) -> &str {
    identity.split_once(':').unwrap().1
}

impl World {
    pub(super) fn someone_speaks(&mut self) {
        let (asker, agent) = (self.dice.pick(&self.askers), self.dice.pick(&["ops", "ops", "ops", "lab"]));
        let sponsor = self.dice.pick(&[ADA, ADA, ADA, BOB, asker]);
        let latest_open = self.model.cards.iter().rposition(|card| !card.closed);
        match self.dice.below(40) {
            0..3 if !self.model.cards.is_empty() => {
                let any = self.dice.below(self.model.cards.len());
                self.answer(any, asker);
            }
            3..14 | 27..32 if latest_open.is_some() => self.answer(latest_open.unwrap(), asker),
            14 | 15 if !self.model.cards.is_empty() => self.follow_up(),
            16 => self.say(asker, "stop", Meaning::Stop),
            17 => self.say(sponsor, "stop", Meaning::Stop),
            18 => self.say(asker, &format!("{agent}: /new"), Meaning::New(agent)),
            19 => self.say(sponsor, "/pause", Meaning::Pause(true)),
            20 => self.say(sponsor, "/resume", Meaning::Pause(false)),
            21 if self.dice.one_in(2) => self.end_pauses(),
            21 => self.say(sponsor, "/away off", Meaning::Deputy(false)),
            22 | 23 => self.say(sponsor, "/away for 2 hours deputy kim", Meaning::Deputy(true)),
            24 => {
                let (person, role) = (self.dice.pick(&["sam", "kim"]), self.dice.pick(&["blocked", "teammate"]));
                self.say(sponsor, &format!("/role {person} {role}"), Meaning::Block(person, role == "blocked"));
            }
            25 => {
                let listing = self.dice.pick(&["/pending", "/status"]);
                self.say(sponsor, listing, Meaning::Other);
            }
            26 => self.collect_what_is_held(),
            _ => {
                let chat = self.chat_for(asker);
                let word = self.coin_word(&Talk::new(agent, chat, person_of(asker)), false);
                self.say_in(chat, asker, &format!("{agent}: see to {word}"), Meaning::Request { agent, word });
            }
        }
    }

    /// A word that belongs to one conversation, by which it is known wherever it turns up.
    pub(super) fn coin_word(&mut self, talk: &Talk, is_note: bool) -> String {
        let word = format!("word{}{}", self.number(), self.name);
        self.model.coined(&word, talk, is_note);
        word
    }

    /// Mostly by whoever the card is for.
    fn answer(&mut self, card: usize, bystander: &'static str) {
        let card = &self.model.cards[card];
        let (id, sponsor) = (card.id.clone(), if card.talk.agent == "ops" { ADA } else { BOB });
        let addressee = if card.seen_by_deputy { KIM } else { sponsor };
        let who = self.dice.pick(&[addressee, addressee, addressee, addressee, sponsor, KIM, bystander, bystander]);
        let words = self.dice.pick(&["approve", "approve", "approve", "approve", "always", "no", "yes"]);
        let text = format!("{id} {words}");
        if self.dice.one_in(12) {
            self.post(from(who, &text).forwarded(), who, who, Meaning::Other);
        } else {
            self.say(who, &text, Meaning::Answer { id, words });
        }
    }

    fn follow_up(&mut self) {
        let card = &self.model.cards[self.dice.below(self.model.cards.len())];
        let (id, sponsor) = (card.id.clone(), if card.talk.agent == "ops" { ADA } else { BOB });
        match card.undo.clone() {
            Some(undo) => self.say(sponsor, &undo, Meaning::Undo(id)),
            None => self.say(sponsor, &format!("/again {id}"), Meaning::Other),
        }
    }

    pub(super) fn end_pauses(&mut self) {
        for (agent, sponsor) in [("ops", ADA), ("lab", BOB)] {
            if self.model.bars(agent) {
                self.say(sponsor, "/resume", Meaning::Pause(false));
            }
        }
    }

    /// With no id, so that a lost response cannot be asked for again.
    pub(super) fn collect_what_is_held(&mut self) {
        let said = Said { number: self.number(), chat: SAM_ON_HOOK, person: "sam", meaning: Meaning::Other };
        self.unacknowledged.push(Post { message: from(SAM_ON_HOOK, ""), said });
    }

    fn chat_for(&mut self, who: &'static str) -> &'static str {
        if who != SAM_ON_HOOK && Model::is_in_room(person_of(who)) && self.dice.one_in(3) { ROOM } else { who }
    }

    fn say(&mut self, who: &'static str, text: &str, meaning: Meaning) {
        let chat = self.chat_for(who);
        self.say_in(chat, who, text, meaning);
    }

    fn say_in(&mut self, chat: &'static str, who: &'static str, text: &str, meaning: Meaning) {
        let message = from(who, text);
        self.post(if chat == ROOM { message.in_room(ROOM) } else { message }, chat, who, meaning);
    }

    fn post(&mut self, message: Message, chat: &'static str, who: &'static str, meaning: Meaning) {
        let said = Said { number: self.number(), chat, person: person_of(who), meaning };
        self.unacknowledged.push(Post { message: message.id(&said.number.to_string()), said });
    }

    pub(super) fn offer(&mut self, post: Post) {
        let (Said { number, chat, person, .. }, message) = (&post.said, Box::new(post.message.0.clone()));
        narrate!(self, "message {number} arrives from {person} in {chat}: {:?}", message.text);
        self.note(Fact::Said(post.said.clone()));
        if *chat == SAM_ON_HOOK {
            let ticket = Ticket(self.number());
            self.requests.insert(ticket, post);
            self.handle(Event::Requested { ticket, message, wait: None });
        } else {
            self.gateway.to_acknowledge.push(post);
            self.handle(Event::Arrived(Arrival::Message(message)));
        }
    }

    pub(super) fn respond(&mut self, ticket: Ticket, parcels: Vec<Parcel>) {
        let post = self.requests.remove(&ticket).unwrap();
        let responded = !self.goes_wrong("lost responses");
        if post.message.0.dedup.is_none() {
            self.chores.push(Chore::Report(Event::RequestEnded { ticket, responded }));
        }
        if !responded {
            return self.unacknowledged.push(post);
        }
        for parcel in parcels {
            self.show(&Mail { chat: post.said.chat.into(), ..parcel.into() });
        }
    }
}
