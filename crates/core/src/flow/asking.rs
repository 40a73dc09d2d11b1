//! Putting a caller's question to the sponsor, within the limits, and telling the speaker.

use countersign_types::{Digest, Field, ToolCall, unicode::one_line};

use super::{Workspace, calls::Calling, judging::Attempt, turns::to_asker};
use crate::{
    Caller, Intent, Role, Verdict,
    conversations::Scope,
    gate::Noes,
    people::Sponsor,
    post::{Address, Presence},
    questions::{Ground, Proposal, Subject},
    review::Doubt,
    step::Step,
    wording::{self, Obstacle},
};

const REASON_CHARS: usize = 300;
const CHOICE_CHARS: usize = 100;
const MOST_CHOICES: usize = 10;

impl Workspace {
    pub(super) fn consulted(
        &mut self,
        step: &mut Step,
        caller: &Caller,
        question: &str,
        choices: &[String],
    ) -> Verdict {
        self.consult(step, caller, question, choices).unwrap_or_else(Verdict::from)
    }

    fn consult(
        &mut self,
        step: &mut Step,
        caller: &Caller,
        question: &str,
        choices: &[String],
    ) -> Result<Verdict, Obstacle> {
        let calling = self.identify(step, caller)?;
        let limit = self.settings.limits.action;
        if question.trim().is_empty() || question.len() as u64 > limit.as_u64() || choices.len() > MOST_CHOICES {
            return Err(Obstacle::Unaskable { limit, choices: MOST_CHOICES });
        }
        let question = self.questions.mask(question);
        let (conversation, digest) = (&calling.origin.conversation, Digest::of(&question));
        if let Some(answer) = self.conversations.collect(step.records, conversation, digest) {
            return Ok(Verdict::Told(self.questions.mask(&answer.to_string())));
        }
        if self.questions.about(conversation, digest).is_some() {
            self.tell_to_wait(step, &calling, digest, None);
        } else {
            let sponsor = self.room_to_ask(step, &calling)?;
            let choices = choices.iter().map(|choice| one_line(&self.questions.mask(choice), CHOICE_CHARS));
            let choices = choices.filter(|choice| !choice.is_empty()).collect();
            self.ask(step, &calling, &sponsor, Subject::Decision { question, choices });
        }
        Ok(Verdict::Wait(wording::awaiting_decision()))
    }

    pub(super) fn propose(&self, step: &Step, attempt: &Attempt, ground: Ground, doubt: Option<Doubt>) -> Proposal {
        let &Attempt { calling, intent, call, described, digest, .. } = attempt;
        let (runs_outside, reason) = (attempt.runs_outside(), self.reason_in(intent));
        let reasons = reason.iter().chain(doubt.as_ref().and_then(|doubt| doubt.reason.as_ref()));
        Proposal {
            private: self.is_private(calling, described, reasons) || self.shows_saved_routine(call),
            facts: if runs_outside { Vec::new() } else { self.facts_about(step, calling, call) },
            sandbox: described.shell.as_ref().filter(|_| !runs_outside).map(|shell| shell.sandbox.into()),
            action: described.action.clone(),
            call: call.clone(),
            digest,
            ground,
            doubt,
            reason,
            runs_outside,
        }
    }

    fn reason_in(&self, intent: &Intent) -> Option<String> {
        let Intent::Ask { reason } = intent else { return None };
        Some(one_line(&self.questions.mask(reason), REASON_CHARS)).filter(|reason| !reason.is_empty())
    }

    /// What a card for one of the gateway's own tools says beyond the call itself.
    fn facts_about(&self, step: &Step, calling: &Calling, call: &ToolCall) -> Vec<Field> {
        let facts = match call.tool.as_str() {
            ToolCall::SEND_MESSAGE => {
                let to = call.args.get("to").and_then(|to| to.as_str()?.parse().ok());
                to.map(|to| vec![wording::recipient(&to, self.people.find(&to).as_ref())])
            }
            _ => self.routine_facts(step, &calling.origin, call),
        };
        facts.unwrap_or_default()
    }

    /// The sponsor, if the limits leave room for one more question from this caller.
    pub(super) fn room_to_ask(
        &mut self,
        step: &Step,
        Calling { origin, speaker, turn, write }: &Calling,
    ) -> Result<Sponsor, Obstacle> {
        if write.is_some() {
            return Err(Obstacle::Changed);
        }
        let limits = self.settings.limits;
        let sponsor = self.sponsor_of(&origin.conversation.agent).ok_or(Obstacle::NoSponsor)?;
        let waiting = match turn {
            Some(_) if speaker.id == sponsor.person.id => 0,
            Some(_) => self.questions.count_in(Scope::Person(speaker.id.clone())),
            None => self.questions.count_in(Scope::Conversation(origin.conversation.clone())),
        };
        if turn.is_some() && self.noes.holds(&origin.conversation, Noes::ANYTHING) {
            Err(Obstacle::Unreachable)
        } else if turn.as_ref().is_some_and(|turn| turn.questions >= limits.questions_per_turn) {
            Err(Obstacle::QuestionsPerTurn(limits.questions_per_turn))
        } else if waiting >= limits.waiting_questions {
            Err(Obstacle::WaitingQuestions(limits.waiting_questions))
        } else if speaker.role == Role::Guest
            && !self.door.may_disturb(step, &sponsor.person.id, limits.notices_per_hour)
        {
            Err(Obstacle::NoticesPerHour(limits.notices_per_hour))
        } else {
            Ok(sponsor)
        }
    }

    pub(super) fn ask(&mut self, step: &mut Step, calling: &Calling, sponsor: &Sponsor, subject: Subject) {
        if let Some(turn) = &calling.turn {
            self.conversations.update(step.records, turn.id, |turn| turn.questions += 1);
        }
        let digest = subject.digest();
        let venue = self.venue(step, &calling.origin, &subject, sponsor);
        let card_at =
            if venue.presence == Some(Presence::Unproven) { &sponsor.reports } else { &venue.address }.clone();
        if self.raise(step, calling.origin.clone(), subject, venue, None) {
            self.tell_to_wait(step, calling, digest, Some(&card_at));
        } else {
            self.yield_turn(step, calling);
        }
    }

    /// `card_at` is where a card has just been sent, unless the question was already waiting.
    pub(super) fn tell_to_wait(
        &mut self,
        step: &mut Step,
        calling: &Calling,
        about: Digest,
        card_at: Option<&Address>,
    ) {
        let origin = &calling.origin;
        // A sponsor who has just been sent the card in this very chat needs no word of it.
        let sponsor = self.sponsor_of(&origin.conversation.agent).filter(|_| card_at != Some(&origin.address()));
        let untold = calling.turn.as_ref().is_some_and(|turn| !turn.told_to_wait);
        if let Some(Sponsor { person, reports }) = sponsor.filter(|_| untold) {
            let deputy =
                self.questions.about(&origin.conversation, about).and_then(|question| self.deputy_with(question));
            let (asked, chat) = deputy.as_ref().map_or((&person, card_at.unwrap_or(&reports).chat.clone()), |deputy| {
                (deputy, deputy.identity.direct_chat())
            });
            let notice =
                wording::asked(asked, card_at.is_none(), self.reach(&chat), self.reach(&origin.conversation.chat));
            self.post
                .send(step, to_asker(origin, notice.then(self.word_of_absence(origin, &person).unwrap_or_default())));
        }
        self.yield_turn(step, calling);
    }

    /// An agent with no model has nothing to add, so its turn ends in the commit that asks.
    pub(super) fn yield_turn(&mut self, step: &mut Step, calling: &Calling) {
        match &calling.turn {
            Some(turn) if self.converses(&turn.origin.conversation) => {
                self.conversations.update(step.records, turn.id, |turn| turn.told_to_wait = true);
            }
            Some(turn) => self.finish(step, turn.id, None),
            None => {}
        }
    }
}
