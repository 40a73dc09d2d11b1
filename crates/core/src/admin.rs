//! What an admin can see of a workspace, and do to it. Nothing here answers a question.

use countersign_types::{AgentName, Button, Card, ChannelName, Identity, PersonId, TaskId, Unheard};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Role;
pub use crate::{
    days::Day,
    flow::{RoutineFilter, RoutinePage, RoutineView, TaskFilter, TaskPage, TaskView, View},
};

/// A change by the admin. `who` is a key in the workspace file, or an identity.
#[derive(Debug, Clone)]
pub enum Act {
    /// Records who made the change, where more is known than that they hold the token.
    By(Identity, Box<Act>),
    SetRole {
        who: String,
        role: Role,
    },
    RevokeRule {
        id: String,
    },
    CancelTask {
        id: TaskId,
    },
    /// Pauses it, or resumes it.
    PauseRoutine {
        name: String,
        paused: bool,
    },
    /// Replaces whoever paired, and so applies to every agent that the file gives no sponsor.
    SetSponsor {
        agent: AgentName,
        who: String,
    },
}

/// Why an act changed nothing, and what to do instead.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

/// A name is for display only, so show it beside the identity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Someone {
    #[schema(value_type = String)]
    pub person: PersonId,
    pub name: String,
    #[schema(value_type = String)]
    pub identity: Identity,
}

/// Which of the waiting questions to show, oldest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QuestionFilter {
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentName>,
    /// How many to skip: the `next` of the page before.
    pub offset: usize,
    /// At most 100, which is also the default.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct QuestionPage {
    pub questions: Vec<QuestionView>,
    /// How many wait in all.
    pub total: usize,
    pub next: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct QuestionView {
    /// Without its `#`.
    pub id: String,
    /// Finds its trail in the audit log.
    pub request: String,
    /// `permission`, `review`, `confirmation`, `decision` or `authorization`.
    pub kind: String,
    #[schema(value_type = String)]
    pub agent: AgentName,
    pub asker: Someone,
    pub chat: String,
    pub sponsor: Option<Someone>,
    #[schema(value_type = String, format = DateTime)]
    pub raised_at: Timestamp,
    /// When it expires or, while no card has reached the sponsor, is dropped.
    #[schema(value_type = String, format = DateTime)]
    pub deadline: Timestamp,
    /// Whether a card has reached the sponsor.
    pub shown: bool,
    /// One line, which may be cut short. The card has the whole action.
    pub summary: String,
    #[schema(value_type = Object)]
    pub card: Card,
    /// Each one's `text` is what the sponsor would send.
    #[schema(value_type = Vec<Object>)]
    pub buttons: Vec<Button>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Roster {
    pub people: Vec<PersonView>,
    /// Those who were turned away in the last 90 days, the latest first.
    pub strangers: Vec<StrangerView>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PersonView {
    /// Their key in the workspace file, or the identity under which they were admitted.
    #[schema(value_type = String)]
    pub id: PersonId,
    pub name: String,
    pub role: Role,
    #[schema(value_type = Vec<String>)]
    pub identities: Vec<Identity>,
    /// The agents that work for them.
    #[schema(value_type = Vec<String>)]
    pub sponsors: Vec<AgentName>,
    pub in_file: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StrangerView {
    #[schema(value_type = String)]
    pub identity: Identity,
    pub name: String,
    pub chat: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RuleView {
    pub id: String,
    #[schema(value_type = String)]
    pub agent: AgentName,
    /// A person, or `any` and a role.
    pub who: String,
    /// How it covers `covers`: `exactly`, `the path` or `the pattern`.
    pub how: String,
    pub covers: String,
    /// Such a rule ends only by a change to the file.
    pub in_file: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// A use is remembered for as long as audit records are kept.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_used_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentView {
    #[schema(value_type = String)]
    pub name: AgentName,
    /// None until someone has paired.
    pub sponsor: Option<Someone>,
    /// Such a sponsor is replaced only by a change to the file.
    pub sponsor_in_file: bool,
    pub reports_to: Option<String>,
    pub tools: Vec<String>,
    /// The agent that created it from chat. None for one in the file.
    #[schema(value_type = Option<String>)]
    pub creator: Option<AgentName>,
    pub paused: bool,
    /// How many questions wait.
    pub waiting: usize,
}

/// The model tokens of one day, by UTC.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UsageView {
    #[schema(value_type = String, format = Date)]
    pub date: Date,
    #[schema(value_type = String)]
    pub agent: AgentName,
    /// None for the agent's total.
    #[schema(value_type = Option<String>)]
    pub person: Option<PersonId>,
    pub tokens: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IgnoredView {
    /// The latest time.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[schema(value_type = String)]
    pub channel: ChannelName,
    pub chat: String,
    #[schema(value_type = Option<String>)]
    pub identity: Option<Identity>,
    /// `not_addressed`, `bot`, `stranger`, `blocked`, `edit` or `room_not_served`.
    #[schema(value_type = String)]
    pub reason: Unheard,
    /// The reason in words, with its fix.
    pub explanation: String,
    pub times: u64,
}
