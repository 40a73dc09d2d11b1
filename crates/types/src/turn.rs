//! What an agent is given for one turn.

use std::fmt;

use serde::{Deserialize, Serialize};

use serde_json::value::RawValue;

use crate::{AgentName, Attachment, Clearance, Identity, Provenance, ToolCall, fenced};

/// Whose turn it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Speaker {
    pub name: String,
    pub identity: Identity,
    pub clearance: Clearance,
}

/// A change to a conversation's history, whose entries only their agent can read.
#[derive(Debug, Clone)]
pub enum Memory {
    Append(Box<RawValue>),
    Replace(Vec<Box<RawValue>>),
}

/// Why a turn runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prompt {
    Message {
        text: String,
        provenance: Provenance,
        attachments: Vec<Attachment>,
    },
    /// A question that this conversation raised has closed.
    Resolved(Resolution),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resolution {
    pub outcome: Outcome,
    /// The call that was asked about. A decision has none.
    pub call: Option<ToolCall>,
    /// The question, for a decision.
    pub question: Option<String>,
    /// The sponsor's reason or words, as written.
    pub words: Option<String>,
}

/// The outcome as an agent is told it.
impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.outcome {
            Outcome::Approved => {
                "The sponsor approved it, once. Nothing has run yet: make exactly the same call again."
            }
            Outcome::AlwaysAllowed => {
                "The sponsor allows it from now on. Nothing has run yet: make exactly the same call again."
            }
            Outcome::Refused => "The sponsor refused. Do not do it in any other way.",
            Outcome::Answered if self.call.is_none() => "The sponsor has answered. Their words allow nothing new.",
            Outcome::Answered => {
                "The sponsor's reply was neither an approval nor a refusal. Nothing ran, and you may ask again."
            }
            Outcome::Expired => "The sponsor did not answer in time. Nothing ran.",
            Outcome::Dropped => "The sponsor could not be reached. Nothing ran.",
            Outcome::Cancelled => "The question was cancelled. Nothing ran.",
        })?;
        self.words.as_ref().map_or(Ok(()), |words| write!(f, " They said:\n{}", fenced(words)))
    }
}

/// How a question closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Approved,
    AlwaysAllowed,
    Refused,
    /// Words that were neither an approval nor a no.
    Answered,
    Expired,
    /// It could not be shown to the sponsor.
    Dropped,
    Cancelled,
}

impl Outcome {
    pub fn allows(self) -> bool {
        matches!(self, Self::Approved | Self::AlwaysAllowed)
    }
}

/// Something that the room can already see. It is context, never an instruction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub voice: Voice,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    Agent,
    OtherAgent(AgentName),
    Person {
        name: String,
        identity: Identity,
    },
    /// A stranger, a bot or a channel, whose message the speaker replied to.
    Unknown,
}
