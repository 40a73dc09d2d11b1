//! What is said to the admin, and about the admin's acts.

use countersign_types::{AgentName, Span, Text, Unheard};

use super::{joined, notice, someone};
use crate::people::Person;

/// For the admin, whose terminal or page does its own escaping.
pub(crate) fn unformatted(text: Text) -> String {
    let words = |span| match span {
        Span::Plain(words)
        | Span::Strong(words)
        | Span::Code(words)
        | Span::Foreign(words)
        | Span::Verbatim(words)
        | Span::Mention { name: words, .. } => words,
    };
    text.0.into_iter().map(words).collect()
}

pub(crate) fn why_unheard(reason: Unheard) -> &'static str {
    match reason {
        Unheard::NotAddressed => "It was not addressed to the bot. In a room, mention the bot or reply to it.",
        Unheard::Bot => "It came from a bot, an anonymous admin or a channel. Write from a person's own account.",
        Unheard::Stranger => "The sender has not been admitted. Give them a role.",
        Unheard::Blocked => "The sender is blocked. Give them another role to let them back in.",
        Unheard::Edit => "It was an edit, which starts nothing. Send a new message.",
        Unheard::RoomNotServed => "The channel does not serve this room. Add the room to its `rooms`.",
    }
}

fn agent_names(agents: &[AgentName]) -> Text {
    joined(agents.iter().map(|agent| Text::default().code(agent.as_str())), ", ")
}

pub(crate) fn no_such_agent(agents: &[AgentName]) -> Text {
    notice("There is no such agent. There is ").then(agent_names(agents)).plain(".")
}

pub(crate) fn sponsor_in_file(agent: &AgentName) -> Text {
    notice(format!("The workspace file names the sponsor of {agent}: change its `sponsor` key there, or remove it."))
}

pub(crate) fn blocked_cannot_sponsor() -> Text {
    notice("They are blocked. Give them another role first.")
}

pub(crate) fn sponsor_set(person: &Person, agents: &[AgentName]) -> Text {
    someone(&person.name, &person.identity).plain(" is now the sponsor of ").then(agent_names(agents)).plain(".")
}

pub(crate) fn made_sponsor(agents: &[AgentName]) -> Text {
    let text = notice("The admin has made you the sponsor of ").then(agent_names(agents));
    text.plain(", and questions will come to this chat. Send ").code("/pending").plain(" to see those that wait.")
}

pub(crate) fn no_longer_sponsor(agents: &[AgentName]) -> Text {
    notice("The admin has made someone else the sponsor of ").then(agent_names(agents)).plain(".")
}

pub(crate) fn not_a_rule() -> Text {
    notice("That is no rule's id. One looks like ").code("r7").plain(".")
}

pub(crate) fn rule_in_file() -> Text {
    notice("That rule would be in the workspace file: remove it from the agent's `allow` there.")
}

pub(crate) fn no_such_rule() -> Text {
    notice("There is no such rule. It may have been revoked already, or have expired.")
}
