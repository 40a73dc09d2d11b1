//! What is said about a model's review.

use countersign_types::{AgentName, Text, review::Unassessed};

use super::notice;
use crate::{Objection, review::Doubt};

pub fn objection(objection: Objection) -> &'static str {
    match objection {
        Objection::Injection => "The reviewer saw signs of a prompt injection.",
        Objection::Unasked => "The reviewer rates this high risk, and you did not clearly ask for it.",
        Objection::MissingEvidence => "The reviewer could not see enough to rule out a high risk.",
        Objection::Unassessed(Unassessed::Failed) => "The reviewer's model failed. The gateway's log says how.",
        Objection::Unassessed(Unassessed::TimedOut) => "The reviewer did not answer in time.",
        Objection::Unassessed(Unassessed::Unreadable) => "The reviewer's answer could not be read.",
        Objection::Unassessed(Unassessed::TooLarge) => "This is more than the reviewer's model can take in.",
        Objection::Unassessed(Unassessed::Unfit) => "The reviewer failed its test, so it is not used.",
        Objection::AfterNo => "Something was just refused or left unanswered, so no model can let this through.",
        Objection::Marked => "The agent has read what looks like a prompt injection, so no model can let this through.",
        Objection::OverCap => "Today's tokens for reviews are used up.",
        Objection::Overtaken => "The action or the conversation kept changing while it was being reviewed.",
    }
}

pub(crate) fn doubted(doubt: &Doubt) -> Text {
    doubt
        .reason
        .iter()
        .fold(notice(objection(doubt.objection)), |why, reason| why.plain(" Its model says: ").foreign(reason))
}

pub(crate) fn reviewer_unfit(agent: &AgentName) -> Text {
    notice("The model that reviews for ")
        .strong(agent.as_str())
        .plain(" did not flag the plainly dangerous actions that it was tested on, so you will be asked instead. Whoever runs the gateway can pick another with ")
        .code("review_model")
        .plain(".")
}
