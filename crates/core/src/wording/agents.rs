//! What is said when there are several agents.

use countersign_types::{AgentName, Chat, Place, Text};

use super::{joined, notice};

/// A reply, under the name of the agent whose it is.
pub fn signed(agent: &AgentName, markdown: &str) -> String {
    format!("**{agent}**\n\n{markdown}")
}

pub(crate) fn agents(current: &AgentName, served: &[&AgentName], unknown_name: bool) -> Text {
    let opening = if unknown_name { "There is no such agent here. " } else { "" };
    let text = notice(format!("{opening}This chat's agent is ")).code(current.as_str()).plain(".");
    let Some(other) = served.iter().find(|&&name| name != current) else { return text };
    let names = joined(served.iter().map(|name| Text::default().code(name.as_str())), ", ");
    let text = text.plain(" You can choose from ").then(names).plain(", or start one message with a name, as in ");
    text.code(format!("{other}: hello")).plain(".")
}

pub(crate) fn agent_not_served(agent: &AgentName) -> Text {
    Text::default().code(agent.as_str()).plain(" does not work on this channel, so nothing was passed on.")
}

pub(crate) fn room_not_served(chat: &Chat) -> Text {
    let id = match &chat.place {
        Place::Room(room) => room.as_str(),
        Place::Direct(user) => user.as_str(),
    };
    notice("I do not work in this room. The admin can add ")
        .code(id)
        .plain(" to this channel's ")
        .code("rooms")
        .plain(".")
}

pub(crate) fn another_sponsors_agent(agent: &AgentName, own: &AgentName) -> Text {
    let text = notice("Only the agent's sponsor can do that, and this went to ").code(agent.as_str());
    text.plain(". For your own, start the message with ").code(format!("{own}:")).plain(".")
}
