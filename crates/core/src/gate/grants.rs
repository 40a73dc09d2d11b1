//! Leave to run one action once.

use countersign_types::{Action, AgentName, Chat, Digest, Identity, ToolCall};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::time::Duration;

use crate::{
    ConfirmedWrite, Conversation, Order, Records,
    conversations::{Origin, Scope},
    questions::QuestionId,
    step::Step,
    table::{Live, Name, Row},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GrantId(pub(crate) u64);

#[derive(Serialize, Deserialize)]
pub(crate) struct Grant {
    pub(crate) id: GrantId,
    pub(crate) question: QuestionId,
    pub(crate) origin: Origin,
    pub(crate) action: Action,
    pub(crate) digest: Digest,
    pub(crate) given_by: Identity,
    pub(crate) given_in: Chat,
    /// The call that the gateway is to make. Nobody else can spend such a grant.
    pub(crate) write: Option<ToolCall>,
    pub(crate) expires_at: Timestamp,
}

impl Grant {
    pub(crate) fn order(&self) -> Option<Order> {
        let (call, conversation) = (self.write.clone()?, self.origin.conversation.clone());
        Some(Order::Perform(Box::new(ConfirmedWrite { id: self.id, conversation, call })))
    }
}

impl Row for Grant {
    const TABLE: Name = Name::Grants;
    type Id = GrantId;
    type Tag = Scope;

    fn id(&self) -> GrantId {
        self.id
    }

    /// A grant is in the chat that it was given from, as well as the one that it is for.
    fn tags(&self) -> Vec<Scope> {
        Scope::all_of(&self.origin.conversation).into_iter().chain([Scope::Chat(self.given_in.clone())]).collect()
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

pub(crate) struct Grants(Live<Grant>);

impl Grants {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    /// A conversation includes its speaker, so nobody else in the room finds these.
    pub(crate) fn held_by(&self, conversation: &Conversation) -> impl Iterator<Item = &Grant> + use<'_> {
        self.0.tagged(&Scope::Conversation(conversation.clone()))
    }

    pub(crate) fn get(&self, id: GrantId) -> Option<&Grant> {
        self.0.get(&id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Grant> {
        self.0.all()
    }

    pub(crate) fn give(&mut self, records: &mut dyn Records, grant: Grant) {
        self.0.put(records, grant);
    }

    pub(crate) fn spend(&mut self, records: &mut dyn Records, id: GrantId) -> Option<Grant> {
        self.0.take(records, &id)
    }

    pub(crate) fn take_in(
        &mut self,
        records: &mut dyn Records,
        scope: &Scope,
        wanted: impl Fn(&Grant) -> bool,
    ) -> Vec<Grant> {
        self.0.take_tagged(records, scope, wanted)
    }

    /// Keeps a grant that has come due while nothing could spend it.
    pub(crate) fn suspend(&mut self, records: &mut dyn Records, grant: Grant) {
        self.give(records, Grant { expires_at: Timestamp::MAX, ..grant });
    }

    /// Gives these agents' grants, suspended or not, at least `life` from now.
    pub(crate) fn prolong(&mut self, step: &mut Step, agents: &[AgentName], life: Duration) {
        let until = step.after(life);
        let short = self.0.all().filter(|grant| grant.expires_at < until || grant.expires_at == Timestamp::MAX);
        let ids: Vec<_> =
            short.filter(|grant| agents.contains(&grant.origin.conversation.agent)).map(Row::id).collect();
        for id in ids {
            self.0.update(step.records, &id, |grant| grant.expires_at = until);
        }
    }

    pub(crate) fn take_due(&mut self, step: &mut Step) -> Option<Grant> {
        self.0.take_due(step.records, step.now)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.next_deadline()
    }
}
