//! Getting cards to sponsors, keeping them true, and learning what became of each message.

use countersign_types::{Chat, Delivered, DeliveryId, Incoming, Outcome, Outgoing};

use super::{Workspace, inbound::reply, venue::Venue};
use crate::{
    conversations::is_token,
    gate::RuleId,
    people::Person,
    post::{self, Address, Envelope, Letter},
    questions::{Closed, Question, Shown},
    routing,
    step::Step,
    wording::{self, Reach},
};

impl Workspace {
    pub(super) fn reach(&self, chat: &Chat) -> Reach {
        if !is_token(chat) && self.settings.channel(&chat.channel).pushes { Reach::AtOnce } else { Reach::Held }
    }

    pub(super) fn card_of(&self, step: &Step, question: &Question, mentioned: Option<&Person>) -> Outgoing {
        let timeouts = &self.settings.timeouts;
        let left = if question.shown.is_empty() { timeouts.question } else { step.distance_to(question.deadline) };
        wording::open_card(question, mentioned, self.reach(&question.origin.conversation.chat), timeouts, left)
    }

    /// Returns `false` if there is no room to hold it.
    pub(super) fn post_card(&mut self, step: &mut Step, question: &Question, venue: Venue) -> bool {
        let Venue { address: to, presence } = venue;
        let sponsor = self.people.find(&to.identity()).filter(|_| presence.is_some() && !to.chat.is_direct());
        let card = self.card_of(step, question, sponsor.as_ref());
        let letter = Letter { card: Some(question.id.clone()), presence, ..Letter::new(to.clone(), card).urgent() };
        let Some(id) = self.post.send_traceably(step, letter) else { return false };
        if self.reach(&to.chat) == Reach::Held {
            self.questions.note_held(step.records, &question.id, (to, id));
        }
        true
    }

    /// It goes where the card first went, and is not held, since it could outlast its question.
    pub(super) fn remind(&mut self, step: &mut Step, question: &Question) {
        if let Some(copy) = question.shown.first().filter(|copy| self.reach(&copy.address.chat) == Reach::AtOnce) {
            let reminder =
                Letter::new(copy.address.clone(), wording::reminder(question, step.distance_to(question.deadline)));
            self.post.send(step, Letter { reply_to: copy.messages.last().cloned(), ..reminder });
        }
    }

    /// Takes the buttons off a copy whose question has gone back to the sponsor.
    pub(super) fn withdraw_card(&mut self, step: &mut Step, question: &Question, copy: &Shown) {
        let replaces =
            copy.messages.last().filter(|_| self.settings.channel(&copy.address.chat.channel).edits).cloned();
        let footer = wording::handed_back(&question.id);
        let message = match replaces {
            Some(_) => {
                wording::card(question, self.reach(&question.origin.conversation.chat), &self.settings.timeouts, footer)
            }
            None => footer.into(),
        };
        self.post.send(step, Letter { replaces, ..Letter::new(copy.address.clone(), message) });
    }

    /// Makes every copy of a card show how it ended, and gives whoever answered a receipt.
    pub(super) fn settle_cards(
        &mut self,
        step: &mut Step,
        closed: &Closed,
        answer: Option<&Incoming>,
        rules: &[RuleId],
    ) {
        for (address, id) in &closed.question.held {
            post::withdraw(step.records, address, *id);
        }
        let mut card_is_receipt = false;
        let mut told: Vec<&Address> = Vec::new();
        for copy in &closed.question.shown {
            let chat = &copy.address.chat;
            if self.settings.channel(&chat.channel).edits {
                card_is_receipt |= closed.answered_in.as_ref() == Some(chat)
                    && matches!(closed.outcome, Outcome::Approved | Outcome::Refused);
            } else if told.contains(&&copy.address) {
                continue;
            }
            told.push(&copy.address);
            self.settle_card(step, closed, copy);
        }
        if let Some(answer) = answer.filter(|_| !card_is_receipt) {
            let receipt = wording::receipt(closed, self.reach(&closed.question.origin.conversation.chat), rules);
            self.post.send(step, reply(answer, receipt).urgent());
        }
    }

    /// Edits one copy or, where nothing can be edited, follows it with a line, unless the receipt is that line.
    fn settle_card(&mut self, step: &mut Step, closed: &Closed, copy: &Shown) {
        let reach = self.reach(&closed.question.origin.conversation.chat);
        let replaces =
            copy.messages.last().filter(|_| self.settings.channel(&copy.address.chat.channel).edits).cloned();
        let message = match replaces {
            Some(_) => wording::closed_card(closed, reach, &self.settings.timeouts),
            None if closed.answered_in.as_ref() == Some(&copy.address.chat) => return,
            None => wording::ending(closed, reach).into(),
        };
        self.post.send(step, Letter { replaces, ..Letter::new(copy.address.clone(), message).urgent() });
    }

    pub(super) fn delivered(&mut self, step: &mut Step, id: DeliveryId, result: Delivered) {
        let Some(envelope) = self.post.settle(step.records, id) else { return };
        let messages = match result {
            Delivered::Sent(messages) => messages,
            // Its draft may have been deleted, which must not cost the reply.
            Delivered::Rejected(_) if envelope.letter.replaces_draft() => {
                self.post.send(step, Letter { replaces: None, ..envelope.letter });
                return;
            }
            Delivered::Rejected(reason) => return self.undelivered(step, &envelope, &reason),
        };
        if let Some(agent) = &envelope.letter.speaker {
            routing::note_reply(step, agent, &envelope.letter.to.chat, &messages);
        }
        let Letter { to, card: Some(question), .. } = envelope.letter else { return };
        let copy = Shown { address: to, messages };
        if self.questions.waiting(&question).is_some() {
            self.questions.show(step, &question, copy, self.settings.timeouts.question);
        } else if let Some(closed) = Closed::recall(step.records, &question) {
            // It closed while its card was on the way.
            self.settle_card(step, &closed, &copy);
        }
    }

    pub(super) fn undelivered(&mut self, step: &mut Step, envelope: &Envelope, reason: &str) {
        envelope.write_off(step, reason);
        self.reroute_card(step, &envelope.letter);
    }

    /// The platform did not say that the sponsor is in the room, which is no failure to put on record.
    pub(super) fn withheld(&mut self, step: &mut Step, id: DeliveryId) {
        if let Some(envelope) = self.post.settle(step.records, id) {
            self.reroute_card(step, &envelope.letter);
        }
    }

    /// A card that did not get through is tried in the reports chat, unless that is where it failed.
    fn reroute_card(&mut self, step: &mut Step, letter: &Letter) {
        let unseen = |id| self.questions.waiting(id).filter(|question| question.shown.is_empty()).cloned();
        let Some(question) = letter.card.as_ref().and_then(unseen) else { return };
        let sponsor = self.sponsor_of(&question.origin.conversation.agent).filter(|_| letter.presence.is_some());
        if !sponsor.is_some_and(|sponsor| self.post_card(step, &question, Venue::reports_of(&sponsor))) {
            self.drop_if_unseen(step, &question.id);
        }
    }

    pub(super) fn respond_to_requests(&mut self, step: &mut Step) {
        let life = self.settings.timeouts.question;
        for ticket in self.post.ripe_requests(step, |input| self.conversations.is_pending(input)) {
            // A card whose question closed while it was held is left out.
            self.post.respond(step, ticket, |step, letter| {
                let Some(id) = &letter.card else { return true };
                self.questions.show(step, id, Shown { address: letter.to.clone(), messages: Vec::new() }, life);
                self.questions.waiting(id).is_some()
            });
        }
    }
}
