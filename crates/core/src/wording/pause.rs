//! What is said about a pause.

use countersign_types::{AgentName, Text};

use super::{counted, joined, notice};

fn names(agents: &[AgentName]) -> Text {
    joined(agents.iter().map(|agent| Text::default().code(agent.as_str())), ", ")
}

pub(crate) fn paused(agents: &[AgentName], still_running: usize) -> Text {
    let text =
        notice("Paused: ").then(names(agents)).plain(". Nothing starts until you send ").code("/resume").plain(".");
    if still_running == 0 {
        return text;
    }
    let text =
        text.plain(format!(" {} had already started, and may finish unless you send ", counted(still_running, "call")));
    text.code("stop").plain(" in that chat.")
}

pub(crate) fn resumed(agents: &[AgentName]) -> Text {
    match agents {
        [] => notice("No agent of yours is paused."),
        _ => notice("Resumed: ").then(names(agents)).plain(". What was waiting goes on now."),
    }
}

pub(crate) fn held_by_pause(agent: &AgentName) -> Text {
    Text::default().code(agent.as_str()).plain(" is paused. This is kept, and goes on when its sponsor resumes it.")
}
