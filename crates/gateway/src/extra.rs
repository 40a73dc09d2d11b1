//! What outside agents have beyond the built-in tools: more arguments, such as a switch to leave a sandbox, and more tools.

use countersign_types::{Action, Described, Effect, ToolCall};
use serde_json::{Value, json};

use crate::own_tools;

/// As the well-known terminal agents name them.
const DELEGATING: &[&str] = &[
    "Agent",
    "CronCreate",
    "CronDelete",
    "RemoteTrigger",
    "Task",
    "invoke_agent",
    "resume_agent",
    "send_input",
    "spawn_agent",
    "task",
];
const OUTBOUND: &[&str] = &["WebFetch", "WebSearch", "google_web_search", "web_fetch", "web_search", "websearch"];

/// A tool that the gateway does not have is taken for a write that others see.
pub(crate) fn tool(call: &ToolCall) -> Described {
    let name = call.tool.trim_start_matches("own:");
    Described {
        outbound: OUTBOUND.contains(&name),
        // Over ACP a call may have only a title, which the model chose.
        delegates: DELEGATING.contains(&name) || call.args.get("subagent_type").is_some() || own_tools::delegates(name),
        ..Described::new(Action::other(&call.tool, call.args.clone()), Effect::Visible)
    }
}

pub(crate) fn take(call: &mut ToolCall) -> Option<Value> {
    call.args.as_object_mut().filter(|_| ToolCall::BUILT_IN.contains(&call.tool.as_str()))?.remove("extra")
}

/// The guard still sees what the plain call names. But nobody has classified the rest, so a person confirms the whole.
pub(crate) fn add(plain: Described, tool: &str, extra: Option<Value>) -> Described {
    let Some(extra) = extra else { return plain };
    let action = Action::other(tool, json!({ "action": plain.action, "extra": extra }));
    Described { action, effect: Effect::Visible, ..plain }
}
