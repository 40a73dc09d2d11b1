//! Calling work off: `stop`, `/new`, a block, and a sponsor's second thoughts.

use std::collections::HashSet;

use countersign_types::{AgentName, Outcome, PersonId};

use super::{
    Workspace,
    answers::record_unspent,
    inbound::{Heard, reply},
    turns::{record_cut_short, to_asker},
};
use crate::{
    Conversation, Order, TaskState,
    accounts::Tag,
    conversations::{Origin, Scope},
    gate::Grant,
    history,
    review::{links, trail},
    step::Step,
    wording,
};

impl Workspace {
    pub(super) fn stop(&mut self, step: &mut Step, heard: &Heard) {
        let chat = &heard.message.chat;
        let mut anything =
            self.call_off(step, &Scope::Person(heard.person.id.clone()), |conversation| conversation.chat == *chat);
        let sponsored = self.sponsored_by(&heard.person.id);
        for origin in
            self.halt(step, &Scope::Chat(chat.clone()), |conversation| sponsored.contains(&conversation.agent))
        {
            self.post.send(step, to_asker(&origin, wording::stopped_by_sponsor()));
            anything = true;
        }
        self.post.send(step, reply(heard.message, wording::stopped(anything)).urgent());
    }

    pub(super) fn start_afresh(&mut self, step: &mut Step, heard: &Heard) {
        let conversation = heard.conversation();
        self.forget(step, &conversation);
        self.clear_suspicion(step, &conversation);
        let anything = self.call_off(step, &Scope::Conversation(conversation), |_| true);
        self.post.send(step, reply(heard.message, wording::started_afresh(anything)));
    }

    pub(super) fn forget(&mut self, step: &mut Step, conversation: &Conversation) {
        self.noes.lift(step.records, conversation);
        history::clear(step.records, conversation);
        trail::clear(step.records, conversation);
        links::clear(step.records, conversation);
    }

    /// Voids the speaker's unspent grants given from this chat or for it, and the word that its routines' runs go by.
    pub(super) fn void_sponsors_grants(&mut self, step: &mut Step, heard: &Heard) {
        let sponsored = self.sponsored_by(&heard.person.id);
        let here = Scope::Chat(heard.message.chat.clone());
        self.tasks.withdraw_in(step.records, &here, &sponsored);
        let theirs = |grant: &Grant| {
            sponsored.contains(&grant.origin.conversation.agent) || grant.given_by == heard.person.identity
        };
        for grant in self.grants.take_in(step.records, &here, theirs) {
            self.void(step, &grant, "voided by the sponsor");
            self.post.send(step, reply(heard.message, wording::grant_voided_for_sponsor(&grant.question)).urgent());
        }
    }

    /// Accounts for an approval that has been taken back.
    pub(super) fn void(&mut self, step: &mut Step, grant: &Grant, why: &str) {
        record_unspent(step, grant, why);
        // No result will come to resume a task that waits for this.
        if grant.write.is_some() {
            self.tasks.foresee(step.records, &grant.origin.conversation, TaskState::Cancelled);
        }
        self.post.send(step, to_asker(&grant.origin, wording::grant_voided_for_asker()));
    }

    /// Ends turns, queued messages, waiting questions and unspent grants. Returns whether there were any.
    pub(super) fn call_off(&mut self, step: &mut Step, scope: &Scope, wanted: impl Fn(&Conversation) -> bool) -> bool {
        let halted = self.halt(step, scope, &wanted);
        let questions = self.questions.take_in(step.records, scope.clone(), |origin| wanted(&origin.conversation));
        let grants = self.grants.take_in(step.records, scope, |grant| wanted(&grant.origin.conversation));
        let sign_ins = self
            .accounts
            .sign_ins
            .take_tagged(step.records, &Tag::In(scope.clone()), |sign_in| wanted(&sign_in.origin.conversation));
        let anything = !(halted.is_empty() && questions.is_empty() && grants.is_empty() && sign_ins.is_empty());
        for sign_in in sign_ins {
            self.end_sign_in(step, sign_in, Outcome::Cancelled);
        }
        for question in questions {
            self.close(step, question, Outcome::Cancelled, None, None);
        }
        for grant in grants {
            record_unspent(step, &grant, "cancelled");
        }
        anything
    }

    /// Ends turns, what is queued, tasks, and the wait for a write's result. Returns one origin for each conversation
    /// that has lost something.
    pub(super) fn halt(
        &mut self,
        step: &mut Step,
        scope: &Scope,
        wanted: impl Fn(&Conversation) -> bool,
    ) -> Vec<Origin> {
        let writes = self.writes.call_off(step.records, scope, &wanted);
        let idle_tasks = self.tasks.cancel_in(step.records, scope, &wanted);
        let (turns, inputs) = self.conversations.clear(step.records, scope, wanted);
        for input in &inputs {
            self.post.touch(&input.origin.address());
        }
        for turn in &turns {
            record_cut_short(step, turn, "stopped");
            step.orders.push(Order::CancelTurn(turn.id));
        }
        let work = turns.into_iter().map(|turn| turn.origin).chain(inputs.into_iter().map(|input| input.origin));
        let mut told = HashSet::new();
        work.chain(writes).chain(idle_tasks).filter(|origin| told.insert(origin.conversation.clone())).collect()
    }

    /// The file may have changed since a question was raised.
    pub(super) fn cancel_orphaned_questions(&mut self, step: &mut Step) {
        let origins = self.questions.all().map(|question| &question.origin);
        let orphaned: Vec<_> = origins.filter(|origin| self.asker(origin).is_none()).cloned().collect();
        for origin in orphaned {
            if self.call_off(step, &Scope::Conversation(origin.conversation.clone()), |_| true) {
                self.post.send(step, to_asker(&origin, wording::settings_changed()));
            }
        }
    }

    pub(super) fn sponsored_by(&self, person: &PersonId) -> Vec<AgentName> {
        let agents = self.settings.agents.iter().filter(|agent| self.people.sponsors(person, agent));
        agents.map(|agent| agent.name.clone()).collect()
    }
}
