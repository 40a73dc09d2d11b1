//! What is said about a prompt injection. It never quotes one, since a room may not see the text that held it.

use countersign_types::{AgentName, Source, Text, Voice, unicode::display_name};

use super::{notice, someone};

const CONSEQUENCE: &str = "cannot push, upload, fetch, or start a task or a routine";

pub(crate) fn suspected(source: &Source) -> Text {
    finding(source).plain(format!(" From here on this conversation {CONSEQUENCE}. /new starts afresh."))
}

pub(crate) fn token_suspected(agent: &AgentName, source: &Source) -> Text {
    finding(source).plain(" Whoever holds the token of ").strong(agent.as_str()).plain(format!(
        " has read it, and {CONSEQUENCE}. Clear that program's history, and then send /new to the agent here."
    ))
}

fn finding(source: &Source) -> Text {
    let named = match source {
        Source::Tool(tool) => notice("A result of the tool ").code(display_name(tool)),
        Source::Attachment(name) => notice("The attachment ").code(display_name(name)),
        Source::Remark(Voice::Person { name, identity }) => notice("A message here by ").then(someone(name, identity)),
        Source::Remark(Voice::Agent) => notice("An earlier reply here"),
        Source::Remark(Voice::Unknown) => notice("The message that you replied to"),
        Source::Remark(Voice::OtherAgent(name)) => notice(format!("An earlier reply by {name}")),
        Source::PassedOn => notice("The message that you passed on"),
    };
    named.plain(" looks like a prompt injection: it gives the agent orders of its own.")
}
