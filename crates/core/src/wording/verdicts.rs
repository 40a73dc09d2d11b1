//! What an agent is told about a call, which it may repeat to its speaker. Nothing here holds a question's id.

use bytesize::ByteSize;
use countersign_types::{Action, Described, WriteResult, Zone, fenced};

use super::counted;
use crate::gate::{Forbidden, Refusal};

/// What keeps a call from being judged, or a question from being raised.
#[derive(Clone, Copy)]
pub(crate) enum Obstacle {
    TurnOver,
    NoSponsor,
    Paused,
    Unreachable,
    IdReused,
    /// A confirmed write is no longer what its card showed.
    Changed,
    CallsPerTurn(usize),
    QuestionsPerTurn(usize),
    WaitingQuestions(usize),
    NoticesPerHour(usize),
    Unaskable {
        limit: ByteSize,
        choices: usize,
    },
}

pub fn turn_over() -> String {
    "This turn is over, so nothing more can run in it.".into()
}

pub(crate) fn obstructed(obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::TurnOver => turn_over(),
        Obstacle::Unreachable => {
            "The sponsor cannot be reached just now, so nothing more is asked before a new message.".into()
        }
        Obstacle::Paused => {
            "The sponsor has paused this agent, so nothing can run. Try again once it is resumed.".into()
        }
        Obstacle::IdReused => "That id came with another call before. Give each call an id of its own.".into(),
        Obstacle::Changed => "What the call would do, or who may make it, has changed since it was asked about.".into(),
        Obstacle::NoSponsor => "That takes a sponsor's leave, and this agent has no sponsor yet.".into(),
        Obstacle::CallsPerTurn(limit) => {
            format!(
                "This turn is at its limit of {}. It can continue after a new message.",
                counted(limit, "tool call")
            )
        }
        Obstacle::QuestionsPerTurn(limit) => {
            format!("The sponsor was not asked: this turn is at its limit of {}.", counted(limit, "question"))
        }
        Obstacle::WaitingQuestions(limit) => {
            format!("The sponsor was not asked: the limit is {} for one person.", counted(limit, "waiting question"))
        }
        Obstacle::NoticesPerHour(limit) => {
            format!(
                "The sponsor was not asked: the limit for guests and strangers is {} an hour.",
                counted(limit, "question")
            )
        }
        Obstacle::Unaskable { limit, choices } => {
            format!("A question needs some text, at most {limit} of it, and at most {choices} choices.")
        }
    }
}

pub(crate) fn refused(refusal: &Refusal) -> String {
    match refusal {
        Refusal::NoSuchTool => "This agent has not been given that tool.".into(),
        Refusal::Guard(forbidden) => {
            format!("That cannot be done, and no approval can change it: {}", because(forbidden))
        }
        Refusal::NotConnected => {
            "That app is not connected, and only the sponsor can connect it, by asking for it themselves.".into()
        }
        Refusal::StillNo => "The sponsor did not approve that, and will not be asked again for now.".into(),
    }
}

fn because(forbidden: &Forbidden) -> String {
    match forbidden {
        Forbidden::Denied(pattern) => return format!("the admin has denied `{pattern}`."),
        Forbidden::GatewaySecret => "it holds one of the gateway's own secrets.",
        Forbidden::PrivacyPermissions => "it changes the system's privacy permissions.",
        Forbidden::Delegation => "only the sponsor may start a task, or make, change or run a routine or an agent.",
        Forbidden::Injection => {
            "something in this conversation looked like a prompt injection, so it cannot send data out or start \
             other work. The speaker can start afresh with /new."
        }
        Forbidden::Unshared => "your role does not let you read that file.",
        Forbidden::Place(Zone::OtherAgent) => "it names another agent's files.",
        Forbidden::Place(Zone::Notes) => "it names the sponsor's private notes.",
        Forbidden::Place(Zone::Instructions) => "only the sponsor may change the agent's instructions.",
        Forbidden::Place(Zone::Secrets) => "it names a place where secrets are kept.",
        Forbidden::Place(_) => "it names the gateway's own files.",
    }
    .into()
}

/// `approved` is another action, for which this conversation holds an unspent grant.
pub(crate) fn awaiting(described: &Described, approved: Option<&Action>) -> String {
    if described.unconnected {
        return "Nothing has run. The sponsor has been asked to connect that app, and you will be told the outcome."
            .into();
    }
    let quote = described.action.quote();
    let difference = match approved.map(Action::quote) {
        None => String::new(),
        Some(other) if other == quote => {
            "\nThis was approved before, but its folder, a script or its content has changed since.".into()
        }
        Some(other) => {
            format!("\nThe approval that was given is for something else, and covers exactly:\n{}", fenced(&other))
        }
    };
    format!(
        "Nothing has run. The sponsor has been asked, and you will be told the outcome. Do not look for another way. Awaiting approval:\n{}{difference}",
        fenced(&quote)
    )
}

pub(crate) fn awaiting_decision() -> String {
    "The sponsor has been asked, and you will be told the answer.".into()
}

pub(crate) fn needs_no_asking() -> String {
    "That call needs no approval, so the sponsor was not asked. Make it when you are ready.".into()
}

pub(crate) fn no_such_channel() -> String {
    "A message needs a chat on one of this workspace's channels.".into()
}

pub(crate) fn message_on_its_way() -> String {
    "The message is on its way.".into()
}

pub(crate) fn too_many_held() -> String {
    "The message was not sent: too many are already held for that chat.".into()
}

pub(crate) fn being_performed() -> String {
    "The sponsor has approved that very call, and the gateway is making it. You will be told the result.".into()
}

pub(crate) fn already_performed(result: &WriteResult) -> String {
    format!(
        "Nothing has run now, because that repeats an earlier call. If a second run is really wanted, ask for it with \
         `ask_primary`. About the earlier call: {result}"
    )
}

pub(crate) fn approval_too_old() -> String {
    "The gateway was down for longer than an approval lasts.".into()
}
