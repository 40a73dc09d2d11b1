//! Carries out what people say to the gateway itself.

use countersign_types::{Outgoing, Text, typed::unwrap_code};

use super::{
    Workspace,
    inbound::{Heard, reply, sender_of},
    venue::Venue,
};
use crate::{
    AgentSettings,
    command::Command,
    conversations::Scope,
    people::Sponsor,
    post::Letter,
    questions::{Closed, QuestionId},
    step::Step,
    wording,
};

/// More cards than this at once would bury a chat.
const CARDS_AT_ONCE: usize = 10;

impl Workspace {
    pub(super) fn obey(&mut self, step: &mut Step, heard: &Heard, command: Command, arguments: &str) {
        let person = heard.person;
        let is_sponsor = self.people.is_a_sponsor(&person.id);
        let response = match command {
            _ if command.is_for_sponsors() && !is_sponsor => Some(wording::sponsors_only()),
            Command::Stop => return self.stop(step, heard),
            Command::New => return self.start_afresh(step, heard),
            Command::Pair => return self.redeem_code(step, heard.message, arguments),
            Command::Help => Some(wording::help(heard.agent, is_sponsor)),
            Command::Whoami => Some(wording::whoami(person, &self.sponsored_by(&person.id))),
            Command::Status => Some(self.status(step, heard)),
            Command::Agent => Some(self.choose_agent(step, heard, arguments)),
            Command::Link => Some(self.offer_link(step, heard)),
            Command::Unlink => Some(self.unlink(step, heard, arguments)),
            Command::Pending => self.pending(step, heard),
            Command::Again => self.again(step, heard, arguments),
            Command::Rules => self.list_rules(step, heard),
            Command::Allow => Some(self.add_rule(step, heard, arguments)),
            Command::Revoke => Some(self.revoke(step, heard, arguments)),
            Command::Tasks => self.obey_tasks(step, heard, arguments),
            Command::Routines => self.obey_routines(step, heard, arguments),
            Command::Disconnect => Some(self.disconnect(step, heard, arguments)),
            Command::Usage => self.list_usage(step, heard),
            Command::People => self.list_people(step, heard),
            Command::Away => Some(self.away(step, heard, arguments)),
            Command::Pause => Some(self.pause(step, heard)),
            Command::Resume => Some(self.resume(step, heard)),
            Command::Role => Some(self.change_role(step, heard, arguments)),
        };
        if let Some(text) = response {
            self.post.send(step, reply(heard.message, text));
        }
    }

    /// A room is shown only what was asked in it.
    fn status(&self, step: &Step, heard: &Heard) -> Text {
        let chat = &heard.message.chat;
        let mut own = self.questions.oldest_in(Scope::Person(heard.person.id.clone()));
        own.retain(|question| chat.is_direct() || question.origin.conversation.chat == *chat);
        let waiting = own.into_iter().map(|question| (&question.subject, step.distance_to(question.raised_at)));
        let conversation = heard.conversation();
        let working = self.conversations.running_in(&conversation).map(|_| self.conversations.queued(&conversation));
        wording::status(working, waiting)
    }

    /// Sends a listing to the reports chat. Returns what to say where it was asked for, if that is elsewhere.
    pub(super) fn report(
        &mut self,
        step: &mut Step,
        heard: &Heard,
        sponsor: &Sponsor,
        listing: impl Into<Outgoing>,
    ) -> Option<Text> {
        self.post.send(step, Letter::new(sponsor.reports.clone(), listing));
        pointer_to_reports(heard, sponsor)
    }

    pub(super) fn report_on_each_agent<Listing: Into<Outgoing>>(
        &mut self,
        step: &mut Step,
        heard: &Heard,
        listing: impl Fn(&Self, &mut Step, &AgentSettings) -> Listing,
    ) -> Option<Text> {
        let mut pointer = None;
        for name in self.sponsored_by(&heard.person.id) {
            let Some((agent, sponsor)) = self.settings.agent(&name).zip(self.sponsor_of(&name)) else { continue };
            let listing = listing(self, step, agent);
            pointer = self.report(step, heard, &sponsor, listing).or(pointer);
        }
        pointer
    }

    fn pending(&mut self, step: &mut Step, heard: &Heard) -> Option<Text> {
        let mut pointer = None;
        for agent in self.sponsored_by(&heard.person.id) {
            let Some(sponsor) = self.sponsor_of(&agent) else { continue };
            let waiting = self.questions.oldest_for(&agent);
            let (count, oldest) = (waiting.len(), waiting.into_iter().take(CARDS_AT_ONCE).cloned().collect::<Vec<_>>());
            pointer = self.report(step, heard, &sponsor, wording::pending(&agent, count, oldest.len())).or(pointer);
            for question in &oldest {
                self.post_card(step, question, Venue::reports_of(&sponsor));
            }
        }
        pointer
    }

    fn again(&mut self, step: &mut Step, heard: &Heard, argument: &str) -> Option<Text> {
        let Some(id) = QuestionId::parse(unwrap_code(argument).trim_start_matches('#')) else {
            return Some(wording::usage(Command::Again));
        };
        let closed = || Closed::recall(step.records, &id).map(|closed| closed.question);
        let found = self.questions.waiting(&id).cloned().or_else(closed).and_then(|question| {
            let sponsor = self.sponsor_of(&question.origin.conversation.agent)?;
            (sponsor.person.id == heard.person.id).then_some((question, sponsor))
        });
        let Some((question, sponsor)) = found else { return Some(wording::no_such_question(&id)) };
        if let Some(waiting) = self.questions.about(&question.origin.conversation, question.subject.digest()) {
            return Some(wording::already_waiting(&waiting.id));
        }
        if self.asker(&question.origin).is_none() {
            return Some(wording::asker_gone());
        }
        if !self.reopen_task(step, &question.origin) {
            return Some(wording::task_cannot_go_on());
        }
        self.raise(step, question.origin, question.subject, Venue::reports_of(&sponsor), Some(&heard.person.identity));
        pointer_to_reports(heard, &sponsor)
    }
}

fn pointer_to_reports(heard: &Heard, sponsor: &Sponsor) -> Option<Text> {
    (sponsor.reports != sender_of(heard.message)).then(wording::sent_to_reports)
}
