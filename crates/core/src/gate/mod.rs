//! The gate: one pure function that decides every call of every kind of agent.

mod allowances;
mod checks;
mod grants;
mod guard;
mod noes;
mod pattern;
mod rules;
mod suspects;
mod uses;
mod writes;

use countersign_types::{Clearance, Described, Effect, Zone};

pub use self::{
    allowances::Allowances,
    grants::GrantId,
    pattern::{BadPattern, DenyPattern, Pattern},
    rules::Who,
};
pub(crate) use self::{
    checks::Check,
    grants::{Grant, Grants},
    guard::Forbidden,
    noes::Noes,
    rules::{Cover, Rule, RuleId, Rules},
    suspects::Suspects,
    writes::{Write, Writes},
};
use crate::{
    AgentSettings, Review, Role,
    questions::{Ground, QuestionId},
};

/// All that a decision depends on.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own, and any of them may hold together")]
pub(crate) struct Facts<'a> {
    pub(crate) agent: &'a AgentSettings,
    pub(crate) has_tool: bool,
    pub(crate) described: &'a Described,
    pub(crate) role: Role,
    pub(crate) clearance: Clearance,
    /// The agent has read something here that looks like a prompt injection.
    pub(crate) suspect: bool,
    /// A rule that covers the call.
    pub(crate) rule: Option<RuleId>,
    /// An unspent grant for this conversation and action.
    pub(crate) grant: Option<GrantId>,
    /// A question that waits for this conversation and action.
    pub(crate) waiting: Option<&'a QuestionId>,
    /// This action was refused, or its question expired, since the speaker last wrote.
    pub(crate) refused: bool,
    /// The speaker's whole message is `run` and this command.
    pub(crate) dictated: bool,
    /// It fetches a link that this conversation has been shown.
    pub(crate) follows_link: bool,
}

#[derive(Debug)]
#[must_use]
pub(crate) enum Ruling {
    Allow(Leave),
    Ask(Ground),
    AlreadyAsked(QuestionId),
    Refuse(Refusal),
}

/// Why a call may run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Leave {
    Rule(RuleId),
    Grant(GrantId),
    Effect,
    Dictated,
    Unreviewed,
    /// A command that plainly only reads.
    ReadOnly,
    SeenLink,
    /// Nothing in a model's ratings calls for a person.
    Assessed,
}

#[derive(Debug)]
pub(crate) enum Refusal {
    NoSuchTool,
    Guard(Forbidden),
    NotConnected,
    StillNo,
}

/// The first step that decides ends the check.
pub(crate) fn decide(facts: &Facts) -> Ruling {
    let effect = facts.described.effect;
    if !facts.has_tool {
        return Ruling::Refuse(Refusal::NoSuchTool);
    }
    if let Some(forbidden) = guard::check(facts) {
        return Ruling::Refuse(Refusal::Guard(forbidden));
    }
    if facts.described.unconnected {
        return match facts.waiting {
            _ if !facts.clearance.sponsor => Ruling::Refuse(Refusal::NotConnected),
            Some(question) => Ruling::AlreadyAsked(question.clone()),
            None if facts.refused => Ruling::Refuse(Refusal::StillNo),
            None => Ruling::Ask(Ground::Authorization),
        };
    }
    let rule = facts.rule.filter(|_| effect != Effect::Visible);
    if let Some(leave) = rule.map(Leave::Rule).or(facts.grant.map(Leave::Grant)) {
        return Ruling::Allow(leave);
    }
    if let Some(question) = facts.waiting {
        return Ruling::AlreadyAsked(question.clone());
    }
    if facts.refused {
        return Ruling::Refuse(Refusal::StillNo);
    }
    match effect {
        Effect::Visible => Ruling::Ask(Ground::Confirmation),
        _ if !facts.clearance.sponsor && !role_covers(facts) => Ruling::Ask(Ground::Permission),
        Effect::Read | Effect::Own => Ruling::Allow(Leave::Effect),
        Effect::Open if facts.dictated => Ruling::Allow(Leave::Dictated),
        Effect::Open if facts.agent.review == Review::Off => Ruling::Allow(Leave::Unreviewed),
        Effect::Open if facts.described.shell.as_ref().is_some_and(|shell| shell.read_only) => {
            Ruling::Allow(Leave::ReadOnly)
        }
        Effect::Open if facts.follows_link => Ruling::Allow(Leave::SeenLink),
        Effect::Open => Ruling::Ask(Ground::Review),
    }
}

/// A role covers only reading: a guest's own attachments and, for a teammate, the shared paths too.
/// It covers no command, however plainly that only reads.
fn role_covers(facts: &Facts) -> bool {
    facts.described.effect == Effect::Read && facts.described.shell.is_none() && role_may_read(facts)
}

fn role_may_read(facts: &Facts) -> bool {
    let touches = &facts.described.touches;
    let open_to_role = |zone| zone == Zone::Attachments || zone == Zone::Shared && facts.role == Role::Teammate;
    !touches.is_empty() && touches.iter().all(|touch| open_to_role(touch.zone))
}

impl Ruling {
    /// The step that decided, as the audit log names it.
    pub(crate) fn step(&self) -> &'static str {
        match self {
            Self::Refuse(Refusal::NoSuchTool) => "access",
            Self::Refuse(Refusal::Guard(_)) => "guard",
            Self::Refuse(Refusal::NotConnected) | Self::Ask(Ground::Authorization) => "connection",
            Self::Allow(Leave::Rule(_)) => "rule",
            Self::Allow(Leave::Grant(_)) => "grant",
            Self::AlreadyAsked(_) | Self::Refuse(Refusal::StillNo) => "already_asked",
            Self::Ask(Ground::Permission) => "role",
            Self::Allow(Leave::Effect) | Self::Ask(Ground::Confirmation) => "effect",
            Self::Allow(Leave::Dictated | Leave::Unreviewed | Leave::ReadOnly | Leave::SeenLink | Leave::Assessed)
            | Self::Ask(Ground::Review) => "review",
        }
    }
}
