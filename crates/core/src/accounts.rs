//! The sponsors' accounts in apps, and the sign-ins that lead to them. What is secret in either is opaque here.

use countersign_types::{AgentName, Digest, PersonId, Sealed, ToolCall};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Order, Records,
    conversations::{Origin, Scope},
    questions::QuestionId,
    step::Step,
    table::{Live, Name, Row},
};

/// Whether the record under this key holds tokens, or would let a sign-in go on. A store is sound without them all.
pub fn is_credential(key: &[u8]) -> bool {
    [Name::Accounts, Name::SignIns].iter().any(|table| key.starts_with(&[*table as u8]))
}

/// One agent's use of one app.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Connection {
    pub agent: AgentName,
    pub app: String,
}

impl Connection {
    pub(crate) fn wanted_by(origin: &Origin, call: &ToolCall) -> Self {
        Self { agent: origin.conversation.agent.clone(), app: call.app().unwrap_or_default().into() }
    }

    /// Every call to an app that is not connected asks the same thing.
    pub(crate) fn digest(&self) -> Digest {
        Digest::of_json(serde_json::json!(self))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Account {
    pub connection: Connection,
    pub tokens: Sealed,
    pub(crate) sponsor: PersonId,
}

impl Row for Account {
    const TABLE: Name = Name::Accounts;
    type Id = Connection;
    type Tag = AgentName;

    fn id(&self) -> Connection {
        self.connection.clone()
    }

    fn tags(&self) -> Vec<AgentName> {
        vec![self.connection.agent.clone()]
    }
}

/// What the sponsor's browser has just done, in the order in which it must.
#[derive(Debug)]
pub enum Visit {
    /// It shows the link's page, which changes nothing.
    Looked,
    /// It leaves for the app, which spends the link. It will come back with `state`, and then `notes` are needed.
    Left {
        state: Sealed,
        notes: Sealed,
    },
    /// It is back, which spends the state.
    Returned,
    Ended(Result<Sealed, NotSignedIn>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NotSignedIn {
    Declined,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Linked,
    Away { notes: Sealed },
    Back,
}

/// An authorization that the sponsor has agreed to. Its conversation resumes when this ends.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SignIn {
    pub(crate) question: QuestionId,
    pub(crate) origin: Origin,
    pub(crate) call: ToolCall,
    /// What moves it on: first the link's code, and then the OAuth state.
    pub(crate) key: Sealed,
    pub(crate) stage: Stage,
    pub(crate) expires_at: Timestamp,
}

impl SignIn {
    pub(crate) fn connection(&self) -> Connection {
        Connection::wanted_by(&self.origin, &self.call)
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Tag {
    /// Hashed, so that the time a look-up takes says nothing of a key.
    Key(Digest),
    For(Connection),
    In(Scope),
}

impl Tag {
    pub(crate) fn key(key: &Sealed) -> Self {
        Self::Key(Digest::of(&key.0))
    }
}

impl Row for SignIn {
    const TABLE: Name = Name::SignIns;
    type Id = QuestionId;
    type Tag = Tag;

    fn id(&self) -> QuestionId {
        self.question.clone()
    }

    fn tags(&self) -> Vec<Tag> {
        let scopes = Scope::all_of(&self.origin.conversation).map(Tag::In);
        scopes.into_iter().chain([Tag::key(&self.key), Tag::For(self.connection())]).collect()
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

pub(crate) struct Accounts {
    pub(crate) connected: Live<Account>,
    pub(crate) sign_ins: Live<SignIn>,
}

impl Accounts {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self { connected: Live::load(records), sign_ins: Live::load(records) }
    }

    pub(crate) fn sign_ins_of(&self, conversation: &Conversation) -> impl Iterator<Item = &SignIn> + use<'_> {
        self.sign_ins.tagged(&Tag::In(Scope::Conversation(conversation.clone())))
    }

    pub(crate) fn announce(&self, step: &mut Step) {
        let keys = self.sign_ins.all().map(|sign_in| sign_in.key.clone()).collect();
        step.orders.push(Order::Accounts { accounts: self.connected.all().cloned().collect(), keys });
    }
}
