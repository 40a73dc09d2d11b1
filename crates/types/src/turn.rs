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
    /// What came of the call, where the approval had the gateway make it.
    pub result: Option<WriteResult>,
    /// The app that the sponsor was asked to connect, for an authorization.
    pub app: Option<String>,
}

/// How a write ended that the gateway was to make on the sponsor's confirmation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "status", content = "text")]
pub enum WriteResult {
    /// With what the tool had to say.
    Done(String),
    Failed(String),
    /// It never started, for this reason.
    NotRun(String),
    /// It started, and the gateway was interrupted.
    Unknown,
}

/// The result as an agent is told it.
impl fmt::Display for WriteResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("The sponsor approved it, ")?;
        let (words, text) = match self {
            Self::Done(output) => ("and the gateway has made the call. Do not make it again. The tool says", output),
            Self::Failed(reason) => ("and the gateway made the call, which failed", reason),
            Self::NotRun(reason) => ("but it did not run, and the approval is gone", reason),
            Self::Unknown => {
                return f.write_str(
                    "and the gateway started the call, but was interrupted: outcome unknown. It may have taken \
                     effect, so do not make it again.",
                );
            }
        };
        write!(f, "{words}:\n{}", fenced(text))
    }
}

/// The outcome as an agent is told it.
impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(result) = &self.result {
            return result.fmt(f);
        }
        f.write_str(match self.outcome {
            Outcome::Approved if self.app.is_some() => {
                "The sponsor has connected the app, and you now have its tools. Nothing has run yet: make your call."
            }
            Outcome::Expired | Outcome::Dropped if self.app.is_some() => {
                "The sponsor's sign-in was not completed, so the app is still not connected. Nothing ran."
            }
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
    /// It may hold words that its author only passed on.
    pub secondhand: bool,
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
