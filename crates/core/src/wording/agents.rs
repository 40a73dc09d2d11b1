//! What is said when there are several agents, and about creating one.

use countersign_types::{AgentName, Chat, Place, Text, unicode::one_line};
use serde_json::json;

use super::{counted, joined, notice};
use crate::CreatedAgent;

const TOOL_CHARS: usize = 128;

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

/// Why an agent cannot be created, changed or removed.
pub(crate) enum BadAgent {
    NotACreator,
    /// With the most bytes that a name may have.
    Name(usize),
    Taken,
    TooMany(usize),
    Tool(String),
    NoChange,
    /// With those that are.
    NotItsOwn(Vec<AgentName>),
}

impl From<BadAgent> for String {
    fn from(mistake: BadAgent) -> Self {
        match mistake {
            BadAgent::NotACreator => "Only an agent in the workspace file can create agents.".into(),
            BadAgent::Name(most) => format!(
                "A name is up to {most} letters from a to z, digits and hyphens, such as `release-notes`. It starts \
                 with a letter, and not with the word stop, wait or cancel."
            ),
            BadAgent::Taken => "Another agent has that name, or had it lately. Choose another.".into(),
            BadAgent::TooMany(limit) => {
                format!("This workspace is at its limit of {}. Remove one first.", counted(limit, "created agent"))
            }
            BadAgent::Tool(tool) => format!(
                "You cannot pass on the tool {}: only tools that you have, and none of those for agents.",
                json!(one_line(&tool, TOOL_CHARS))
            ),
            BadAgent::NoChange => "Give new `instructions`, new `tools`, or both.".into(),
            BadAgent::NotItsOwn(own) => {
                format!("You can change or remove only the agents that you created, which are {}.", json!(own))
            }
        }
    }
}

pub(crate) fn agent_saved(agent: &CreatedAgent) -> Text {
    let state = if agent.instructions.is_empty() { "no instructions yet" } else { "its own instructions" };
    let text = notice("The agent ")
        .code(agent.name.as_str())
        .plain(format!(" now has {state}, and {}. ", counted(agent.tools.len(), "tool")));
    text.plain("To reach it, start a message with ").code(format!("{}:", agent.name)).plain(".")
}

pub(crate) fn agent_is_ready(agent: &CreatedAgent) -> String {
    format!(
        "The agent {} is saved, and its tools are {}. The speaker has been told how to reach it.",
        agent.name,
        json!(agent.tools)
    )
}

pub(crate) fn agent_is_removed(agent: &AgentName) -> String {
    format!("The agent {agent} is removed. Its folder is left for the admin.")
}
