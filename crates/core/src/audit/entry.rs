//! What gets recorded.

use countersign_types::{
    Action, AgentName, Chat, Identity, Outcome, PersonId, RoutineName, TaskId, review::Assessment,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Objection, Observed,
    conversations::{Origin, RequestId},
    gate::RuleId,
    questions::QuestionId,
    step::Step,
};

/// What a record is about.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, utoipa::ToSchema, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Configured,
    Decided,
    Asked,
    Closed,
    Granted,
    GrantEnded,
    RunStarted,
    RunEnded,
    RuleAdded,
    RuleEnded,
    TaskStarted,
    TaskCancelled,
    TaskEnded,
    RoutineSaved,
    RoutineSkipped,
    RoutinePaused,
    RoutineResumed,
    RoutineRemoved,
    RoleChanged,
    Paired,
    SponsorSet,
    Linked,
    Unlinked,
    Invited,
    InviteEnded,
    SignedIn,
    SignedOut,
    TurnedAway,
    Away,
    Back,
    Paused,
    Resumed,
    AgentCreated,
    AgentChanged,
    AgentRemoved,
    Suspected,
    Undelivered,
    Reloaded,
    SignInEnded,
    Connected,
    Refreshed,
    Disconnected,
    Restored,
}

/// What happened, before it has its place in the chain. Fields that are `None` are left out.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Entry<'a> {
    pub(crate) event: Kind,
    pub(crate) request: Option<RequestId>,
    pub(crate) agent: Option<&'a AgentName>,
    pub(crate) person: Option<&'a PersonId>,
    pub(crate) identity: Option<&'a Identity>,
    #[serde(skip)]
    pub(crate) chat: Option<&'a Chat>,
    /// Who answered, or made the change.
    pub(crate) by: Option<&'a Identity>,
    /// The sponsor, when a deputy answers.
    pub(crate) on_behalf_of: Option<&'a PersonId>,
    pub(crate) question: Option<&'a QuestionId>,
    pub(crate) rule: Option<RuleId>,
    pub(crate) task: Option<TaskId>,
    pub(crate) routine: Option<&'a RoutineName>,
    pub(crate) action: Option<&'a Action>,
    pub(crate) decision: Option<&'static str>,
    /// The step of the gate that decided.
    pub(crate) step: Option<&'static str>,
    /// A model's ratings of the action.
    pub(crate) review: Option<&'a Assessment>,
    pub(crate) objection: Option<Objection>,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) detail: Option<&'a str>,
}

impl<'a> Entry<'a> {
    pub(crate) fn new(event: Kind) -> Self {
        Self { event, ..Self::default() }
    }

    /// An entry in the trail of one request.
    pub(crate) fn about(event: Kind, origin: &'a Origin) -> Self {
        Self {
            request: Some(origin.request),
            agent: Some(&origin.conversation.agent),
            person: Some(&origin.conversation.person),
            identity: Some(&origin.identity),
            chat: Some(&origin.conversation.chat),
            task: origin.conversation.task,
            routine: origin.routine.as_ref(),
            ..Self::new(event)
        }
    }

    pub(crate) fn record(&self, step: &mut Step) {
        if let (Some(decision), Some(deciding)) = (self.decision, self.step) {
            step.observe(self.request, Observed::Decision { decision, step: deciding });
        }
        let Value::Object(mut fields) = json!(self) else { return };
        fields.retain(|_, value| !value.is_null());
        fields.extend(self.chat.map(|chat| ("chat".into(), chat.to_string().into())));
        super::append(step, fields);
    }
}
