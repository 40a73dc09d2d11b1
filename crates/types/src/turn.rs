//! What an agent is given for one turn.

use serde::{Deserialize, Serialize};

use crate::{Attachment, Identity, Provenance, ToolCall};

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
    /// The sponsor's reason or words, as written.
    pub words: Option<String>,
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
    Person {
        name: String,
        identity: Identity,
    },
    /// A stranger, a bot or a channel, whose message the speaker replied to.
    Unknown,
}
