//! From an approved confirmation to its result.
//!
//! The approval is a grant that only the gateway can spend, on a call that passes the gate like any other. The commit
//! that spends it records the write as started. So after a crash a grant is tried again, and a started write never is.

use countersign_types::{Digest, Outcome, Resolution, ToolCall, WriteResult};

use super::{Workspace, answers::record_unspent, judging::Attempt};
use crate::{
    Conversation, GrantId, Intent, Order, Verdict,
    audit::{Entry, Kind},
    conversations::Origin,
    gate::{Grant, Write},
    post::Letter,
    questions::QuestionId,
    step::Step,
    wording,
};

impl Workspace {
    /// Whose request a confirmed write serves, until it has ended.
    pub(super) fn origin_of_write(&self, id: GrantId) -> Option<&Origin> {
        self.grants.get(id).map(|grant| &grant.origin).or(self.writes.running(id).map(|write| &write.origin))
    }

    /// What each of the conversation's confirmed writes is, that has yet to end.
    pub(super) fn writes_under_way(&self, conversation: &Conversation) -> impl Iterator<Item = Digest> + use<'_> {
        let approved = self.grants.held_by(conversation).filter(|grant| grant.write.is_some());
        let running = self.writes.of(conversation).filter(|write| write.result().is_none());
        approved.map(|grant| grant.digest).chain(running.map(|write| write.digest))
    }

    /// Answers a call that the gateway is making or has just made, which must neither run again nor raise a card.
    /// Asking for leave is how an agent says that it means a second run.
    pub(super) fn answer_repeat(
        &mut self,
        step: &mut Step,
        attempt: &Attempt,
        collected: Option<&Resolution>,
    ) -> Option<Verdict> {
        let &Attempt { calling, intent, digest, .. } = attempt;
        let (conversation, action) = (attempt.conversation(), &attempt.described.action);
        let entry =
            Entry { action: Some(action), step: Some("already_asked"), ..Entry::about(Kind::Decided, &calling.origin) };
        if calling.write.is_some() {
            return None;
        }
        if self.writes_under_way(conversation).any(|under_way| under_way == digest) {
            Entry { decision: Some("wait"), ..entry }.record(step);
            self.yield_turn(step, calling);
            return Some(Verdict::Wait(wording::being_performed()));
        }
        let words = match collected.and_then(|outcome| outcome.result.as_ref()) {
            Some(result) => result.to_string(),
            None if collected.is_some() || matches!(intent, Intent::Ask { .. }) => return None,
            None => {
                let earlier = self.writes.of(conversation).filter(|write| write.digest == digest).last()?;
                wording::already_performed(earlier.result()?)
            }
        };
        Entry { decision: Some("refuse"), detail: Some("it repeats a confirmed write"), ..entry }.record(step);
        let words = self.questions.mask(&words);
        Some(if attempt.runs_outside() { Verdict::Refuse(words) } else { Verdict::Told(words) })
    }

    pub(super) fn write_ended(&mut self, step: &mut Step, id: GrantId, result: Result<String, String>) {
        if let Some(write) = self.writes.running(id).cloned() {
            self.end_write(step, &write, result.map_or_else(WriteResult::Failed, WriteResult::Done));
        } else if let Some(grant) = self.grants.spend(step.records, id) {
            self.not_performed(step, &grant, result.unwrap_or_else(|reason| reason));
        }
    }

    pub(super) fn not_performed(&mut self, step: &mut Step, grant: &Grant, reason: String) {
        let Some(call) = &grant.write else { return };
        record_unspent(step, grant, &reason);
        let result = WriteResult::NotRun(reason);
        self.report_trouble(step, &grant.origin, &grant.question, &result);
        self.resume_with(step, &grant.origin, (call, grant.digest), result);
    }

    pub(super) fn recover_writes(&mut self, step: &mut Step) {
        for write in self.writes.all_running() {
            self.end_write(step, &write, WriteResult::Unknown);
        }
        for id in self.grants.all().map(|grant| grant.id).collect::<Vec<_>>() {
            self.order_write(step, id);
        }
    }

    /// Has the gateway make the write that this grant is for, if it is for one. During a pause not even its app starts.
    pub(super) fn order_write(&mut self, step: &mut Step, id: GrantId) {
        match self.grants.get(id).and_then(|grant| Some((grant.order()?, &grant.origin.conversation.agent))) {
            Some((_, agent)) if self.pauses.holds(agent) => self.pauses.writes.push(id),
            Some((order, _)) => step.orders.push(order),
            None => {}
        }
    }

    fn end_write(&mut self, step: &mut Step, write: &Write, result: WriteResult) {
        if !write.accounted_for {
            let ended = Entry::about(Kind::RunEnded, &write.origin);
            Entry { question: Some(&write.question), detail: Some("outcome unknown"), ..ended }.record(step);
        }
        self.writes.end(step, write.id, result.clone());
        self.report_trouble(step, &write.origin, &write.question, &result);
        if !write.called_off {
            self.resume_with(step, &write.origin, (&write.call, write.digest), result);
        }
    }

    /// The card says only that it was approved, which its sponsor would take to mean done.
    fn report_trouble(&mut self, step: &mut Step, origin: &Origin, question: &QuestionId, result: &WriteResult) {
        let sponsor = self.sponsor_of(&origin.conversation.agent);
        if let Some((sponsor, trouble)) = sponsor.zip(wording::write_trouble(question, result)) {
            self.post.send(step, Letter::new(sponsor.reports, trouble).urgent());
        }
    }

    fn resume_with(
        &mut self,
        step: &mut Step,
        origin: &Origin,
        (call, digest): (&ToolCall, Digest),
        result: WriteResult,
    ) {
        let (outcome, call, result) = (Outcome::Approved, Some(call.clone()), Some(result));
        let resolution = Resolution { outcome, call, question: None, words: None, result, app: None };
        self.conversations.enqueue_outcome(step, origin.clone(), digest, resolution);
        self.advance(step, &origin.conversation);
        step.orders.push(Order::Closed(origin.conversation.clone()));
    }
}
