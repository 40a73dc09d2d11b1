//! The first start after a restore.
//!
//! The original may have gone on to finish anything that the backup shows as under way. So none of it is taken up, and
//! only a sponsor's new answer can make any of it run.

use std::collections::{BTreeMap, HashSet};

use countersign_types::Outcome;
use jiff::Timestamp;

use super::{
    Workspace,
    answers::record_unspent,
    inbound::reply,
    routines,
    turns::{record_cut_short, to_asker},
    venue::Venue,
};
use crate::{
    TaskState,
    audit::{Entry, Kind},
    conversations::Scope,
    format::{RESTORE, Restore},
    post::{self, Address, Letter},
    questions::{Closed, Ground, Question, Subject},
    routines::Routine,
    step::Step,
    wording,
};

const WHY: &str = "the workspace was restored from a backup";

pub(super) struct Restored {
    taken_at: Timestamp,
    /// How many confirmed messages had yet to be delivered.
    unsent: usize,
}

impl Workspace {
    /// It must come before anything is sent.
    pub(super) fn note_restore(&mut self, step: &mut Step) -> Option<Restored> {
        let Restore::Unsettled { taken_at } = RESTORE.get(step.records, &())? else { return None };
        RESTORE.put(step.records, &(), &Restore::Settled);
        let mut unsent = 0;
        for envelope in self.post.recall(step.records, |letter| letter.confirmed || letter.card.is_some()) {
            unsent += usize::from(envelope.letter.confirmed);
            envelope.write_off(step, WHY);
        }
        Some(Restored { taken_at, unsent })
    }

    pub(super) fn settle_restore(&mut self, step: &mut Step, &Restored { taken_at, unsent }: &Restored) {
        let sponsors = self.settings.agents.iter().filter_map(|agent| self.sponsor_of(&agent.name));
        let mut chats: Vec<_> = sponsors.map(|sponsor| sponsor.reports).collect();
        let mut told = HashSet::new();
        chats.retain(|chat| told.insert(chat.clone()));
        for chat in chats {
            self.post.send(step, Letter::new(chat, wording::restored(taken_at, unsent)).urgent());
        }
        self.abandon_work(step);
        for question in self.questions.oldest().into_iter().cloned().collect::<Vec<_>>() {
            self.ask_again(step, question, taken_at);
        }
        // A routine that the file has gained since the backup may have had its time too.
        self.adopt_routines_in_file(step);
        while let Some(routine) = self.routines.take_due(step.records, step.now) {
            self.pass_over(step, routine);
        }
    }

    fn abandon_work(&mut self, step: &mut Step) {
        let mut origins = Vec::new();
        for id in self.grants.all().map(|grant| grant.id).collect::<Vec<_>>() {
            let Some(grant) = self.grants.spend(step.records, id) else { continue };
            record_unspent(step, &grant, WHY);
            if let Some(sponsor) = self.sponsor_of(&grant.origin.conversation.agent) {
                self.post.send(step, Letter::new(sponsor.reports, wording::grant_not_restored(&grant.question)));
            }
            origins.push(grant.origin);
        }
        origins.extend(self.writes.all_running().into_iter().map(|write| write.origin));
        origins.extend(self.conversations.all_turns().into_iter().map(|turn| turn.origin));
        origins.extend(self.conversations.all_inputs().map(|input| input.origin.clone()));
        let origins: BTreeMap<_, _> = origins.into_iter().map(|origin| (origin.conversation.clone(), origin)).collect();
        for (conversation, origin) in origins {
            self.tasks.foresee(step.records, &conversation, TaskState::Failed);
            let scope = Scope::Conversation(conversation);
            self.writes.call_off(step.records, &scope, |_| true);
            for turn in self.conversations.clear(step.records, &scope, |_| true).0 {
                record_cut_short(step, &turn, "outcome unknown");
            }
            Entry { detail: Some("its work was not taken up"), ..Entry::about(Kind::Restored, &origin) }.record(step);
            self.post.send(step, to_asker(&origin, wording::work_not_restored()));
        }
        for message in self.albums.take_all(step.records) {
            if message.addressed && self.people.find(&message.identity()).is_some() {
                self.post.send(step, reply(&message, wording::work_not_restored()));
            }
        }
    }

    /// Its card may have been answered since, and have lost its buttons, so it gets a new one with a warning.
    fn ask_again(&mut self, step: &mut Step, mut question: Question, taken_at: Timestamp) {
        let sponsor = self.asker(&question.origin).and(self.sponsor_of(&question.origin.conversation.agent));
        let Some(sponsor) = sponsor else { return };
        self.questions.take(step.records, &question.id);
        for (address, id) in std::mem::take(&mut question.held) {
            post::withdraw(step.records, &address, id);
        }
        if let Subject::Action(proposal) = &mut question.subject {
            proposal.facts.push(wording::may_have_been_answered(taken_at));
        }
        // With a new id, no answer to the old card counts, even if a platform delivers it again.
        let is_confirmation =
            question.subject.proposal().is_some_and(|proposal| proposal.ground == Ground::Confirmation);
        if is_confirmation || question.deadline <= step.now {
            let (outcome, about) = (Outcome::Cancelled, Entry::about(Kind::Closed, &question.origin));
            Entry { question: Some(&question.id), outcome: Some(outcome), detail: Some(WHY), ..about }.record(step);
            self.raise(step, question.origin.clone(), question.subject.clone(), Venue::reports_of(&sponsor), None);
            Closed { question, outcome, answered_in: None }.remember(step);
        } else {
            let address = question.deputy.as_ref().map_or(sponsor.reports, Address::direct);
            self.questions.reminded(step.records, question.clone());
            self.post_card(step, &question, Venue { address, presence: None });
        }
    }

    fn pass_over(&mut self, step: &mut Step, mut routine: Routine) {
        if routine.plan.schedule.once().is_some() {
            return self.suspend_routine(step, routine, wording::TIME_PASSED_BEFORE_RESTORE);
        }
        routines::record(step, Kind::RoutineSkipped, &routine, None, Some(WHY));
        routine.next = routine.plan.schedule.slots_after(step.now).next();
        self.routines.put(step.records, routine);
    }
}
