//! The calls that need no tool, because they change nothing but the workspace.

use countersign_types::{Action, Identity};
use serde::Deserialize;
use serde_json::{Value, json};

/// Each variant's name, in snake case, is its tool's.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum OwnCall {
    /// `to` is a person's identity or, written the same way, a room.
    SendMessage {
        to: Identity,
        text: String,
    },
    CreateAgent(AgentDraft),
    ChangeAgent(AgentDraft),
    RemoveAgent {
        name: String,
    },
    StartTask {
        instruction: String,
    },
    SaveRoutine(RoutineDraft),
    ListRoutines {
        after: Option<String>,
    },
    RemoveRoutine {
        name: String,
    },
    RunRoutine {
        name: String,
    },
}

/// What is left out stays as it is or, for a new agent, is blank instructions and all of its creator's tools.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentDraft {
    pub(crate) name: String,
    pub(crate) instructions: Option<String>,
    pub(crate) tools: Option<Vec<String>>,
}

/// A routine as an agent writes it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoutineDraft {
    pub(crate) name: String,
    pub(crate) instruction: String,
    pub(crate) schedule: String,
    pub(crate) timezone: Option<String>,
    pub(crate) chat: Option<String>,
}

impl OwnCall {
    pub fn read(tool: &str, arguments: &Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(json!({ tool: arguments }))
    }

    /// The call that an action stands for, if it is one of these.
    pub fn of(action: &Action) -> Option<Self> {
        let Action::Other { tool, arguments } = action else { return None };
        Self::read(tool, &serde_json::from_str(arguments).ok()?).ok()
    }
}
