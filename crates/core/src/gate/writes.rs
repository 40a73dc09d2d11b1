//! Confirmed writes that the gateway has started. Each is kept a little past its end, so that a repeat is known for one.

use std::time::Duration;

use countersign_types::{Digest, ToolCall, WriteResult};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Grant, GrantId};
use crate::{
    Conversation, Records,
    conversations::{Origin, Scope},
    questions::QuestionId,
    step::Step,
    table::{Live, Name, Row},
};

/// How long after its end the same call is taken for a repeat, unless the speaker writes again.
const REMEMBERED: Duration = Duration::from_mins(15);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Write {
    /// The grant that was spent on it.
    pub(crate) id: GrantId,
    pub(crate) question: QuestionId,
    pub(crate) origin: Origin,
    pub(crate) call: ToolCall,
    pub(crate) digest: Digest,
    /// The audit log has the end of its run.
    pub(crate) accounted_for: bool,
    /// Its conversation was stopped or begun afresh, and is not to be resumed.
    pub(crate) called_off: bool,
    /// How it ended, and when that is forgotten.
    end: Option<(WriteResult, Timestamp)>,
}

impl Write {
    pub(crate) fn under(grant: &Grant) -> Option<Self> {
        Some(Self {
            id: grant.id,
            call: grant.write.clone()?,
            question: grant.question.clone(),
            origin: grant.origin.clone(),
            digest: grant.digest,
            accounted_for: false,
            called_off: false,
            end: None,
        })
    }

    pub(crate) fn result(&self) -> Option<&WriteResult> {
        self.end.as_ref().map(|(result, _)| result)
    }
}

impl Row for Write {
    const TABLE: Name = Name::Writes;
    type Id = GrantId;
    type Tag = Scope;

    fn id(&self) -> GrantId {
        self.id
    }

    fn tags(&self) -> Vec<Scope> {
        Scope::all_of(&self.origin.conversation).into()
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.end.as_ref().map(|&(_, until)| until)
    }
}

pub(crate) struct Writes(Live<Write>);

impl Writes {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn start(&mut self, records: &mut dyn Records, write: Write) {
        self.0.put(records, write);
    }

    pub(crate) fn running(&self, id: GrantId) -> Option<&Write> {
        self.0.get(&id).filter(|write| write.end.is_none())
    }

    pub(crate) fn all_running(&self) -> Vec<Write> {
        self.0.all().filter(|write| write.end.is_none()).cloned().collect()
    }

    /// Oldest first.
    pub(crate) fn of(&self, conversation: &Conversation) -> impl Iterator<Item = &Write> + use<'_> {
        self.0.tagged(&Scope::Conversation(conversation.clone())).filter(|write| !write.called_off)
    }

    pub(crate) fn account_for(&mut self, records: &mut dyn Records, id: GrantId) {
        self.0.update(records, &id, |write| write.accounted_for = true);
    }

    pub(crate) fn end(&mut self, step: &mut Step, id: GrantId, result: WriteResult) {
        let until = step.after(REMEMBERED);
        self.0.update(step.records, &id, |write| write.end = Some((result, until)));
    }

    /// Returns whose results were still awaited.
    pub(crate) fn call_off(
        &mut self,
        records: &mut dyn Records,
        scope: &Scope,
        wanted: impl Fn(&Conversation) -> bool,
    ) -> Vec<Origin> {
        let mut awaited = Vec::new();
        for write in self.0.take_tagged(records, scope, |write| !write.called_off && wanted(&write.origin.conversation))
        {
            awaited.extend(write.end.is_none().then(|| write.origin.clone()));
            self.0.put(records, Write { called_off: true, ..write });
        }
        awaited
    }

    pub(crate) fn forget_ended(&mut self, records: &mut dyn Records, conversation: &Conversation) {
        self.0.take_tagged(records, &Scope::Conversation(conversation.clone()), |write| write.end.is_some());
    }

    /// Nobody hears of this, so it can wait for the next event.
    pub(crate) fn forget_old(&mut self, step: &mut Step) {
        while self.0.take_due(step.records, step.now).is_some() {}
    }
}
