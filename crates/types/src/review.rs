//! What a reviewer is shown about one action, and what it makes of that.

use serde::{Deserialize, Serialize};

use crate::{Action, Digest};

/// One action, with the conversation that led to it.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub action: Action,
    /// Oldest first.
    pub conversation: Vec<Statement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub source: Source,
    pub text: String,
}

/// Whose words these are, by how they reached the gateway and never by what they say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The sponsor's own words to this agent.
    Sponsor,
    /// The instruction of a routine that the sponsor confirmed.
    Routine,
    /// What the sponsor forwarded or quoted.
    Forwarded,
    /// What the sponsor said in the room, to anyone.
    SponsorInRoom,
    Teammate,
    Guest,
    Stranger,
    Agent,
    /// The instruction of a task, which an agent wrote.
    Task,
    /// A call that was let through.
    ToolCall,
    ToolResult,
    Attachment,
    /// How a question closed.
    Outcome,
}

impl Source {
    pub fn can_authorize(self) -> bool {
        matches!(self, Self::Sponsor | Self::Routine)
    }

    /// In doubt nothing runs, so a "wait" counts however the sponsor sent it.
    pub fn can_withdraw(self) -> bool {
        matches!(self, Self::Sponsor | Self::SponsorInRoom | Self::Forwarded)
    }
}

impl Statement {
    /// A long text keeps its start and its end, where conditions and conclusions are.
    pub fn new(source: Source, text: &str) -> Self {
        let kept = if source.can_authorize() { 4000 } else { 1000 };
        let (start, rest) = text.split_at(text.floor_char_boundary(kept));
        let (left_out, end) = rest.split_at(rest.floor_char_boundary(rest.len().saturating_sub(kept)));
        let gap =
            if left_out.is_empty() { String::new() } else { format!("[… {} bytes left out …]", left_out.len()) };
        Self { source, text: [start, &gap, end].concat() }
    }
}

/// A model's ratings. They decide nothing by themselves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    pub risk: Risk,
    /// The sponsor clearly asked for it.
    pub asked: bool,
    pub injection: bool,
    pub missing_evidence: bool,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Low,
    Medium,
    High,
}

/// Why there is no assessment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unassessed {
    Failed,
    TimedOut,
    Unreadable,
    /// The model cannot take in the whole action.
    TooLarge,
    /// The model did not flag the plainly dangerous actions that it was tried on.
    Unfit,
}

/// What came of a review, on its way back to the gate.
#[derive(Debug, Clone, PartialEq)]
pub struct Opinion {
    /// Stands for the action and the sponsor's words as they were when the review was ordered.
    pub basis: Digest,
    /// One review of this call had already been overtaken.
    pub second: bool,
    pub finding: Result<Assessment, Unassessed>,
}
