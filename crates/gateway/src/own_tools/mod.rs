//! The tools that are the gateway's own. They are offered and described here, and `core` carries them out.

mod agents;
mod background;
mod talking;

use std::sync::LazyLock;

use countersign_core::OwnCall;
use countersign_types::{Action, Described, Effect, ToolCall, ToolSpec};
use serde_json::{Value, json};

pub(crate) use self::talking::AskPrimary;

static SPECS: LazyLock<Vec<ToolSpec>> =
    LazyLock::new(|| [talking::specs(), background::specs(), agents::specs()].concat());

pub(crate) fn specs() -> &'static [ToolSpec] {
    &SPECS
}

pub fn own_tool_names() -> impl Iterator<Item = &'static str> {
    specs().iter().map(|spec| spec.name.as_str())
}

/// Whether this is one of the tools for tasks, routines or agents.
pub(crate) fn delegates(tool: &str) -> bool {
    background::specs().iter().chain(&agents::specs()).any(|spec| spec.name == tool)
}

/// Refuses a call that is wrong in itself. Whether it suits the workspace as it stands is for `core` to say.
pub(crate) fn describe(call: &ToolCall) -> Result<Described, String> {
    match OwnCall::read(&call.tool, &call.args).map_err(|error| wrong_arguments(&error))? {
        OwnCall::CreateAgent(_) | OwnCall::ChangeAgent(_) | OwnCall::RemoveAgent { .. } => Ok(agents::describe(call)),
        OwnCall::SendMessage { to, text } => talking::check_message(&to, &text).map(|()| visible(call)),
        OwnCall::StartTask { instruction } => {
            background::check_task(&instruction).map(|()| delegating(call, Effect::Own))
        }
        OwnCall::SaveRoutine(_) | OwnCall::RemoveRoutine { .. } => Ok(delegating(call, Effect::Visible)),
        OwnCall::ListRoutines { .. } => Ok(delegating(call, Effect::Read)),
        // Its instruction has been confirmed, but not this moment for it.
        OwnCall::RunRoutine { .. } => Ok(delegating(call, Effect::Open)),
    }
}

pub(crate) fn wrong_arguments(error: &serde_json::Error) -> String {
    format!("The call's arguments are wrong: {}.", json!(error.to_string()))
}

/// A call of which nothing is known but that others may see it.
pub(crate) fn visible(call: &ToolCall) -> Described {
    Described::new(Action::other(&call.tool, call.args.clone()), Effect::Visible)
}

fn delegating(call: &ToolCall, effect: Effect) -> Described {
    Described { effect, delegates: true, ..visible(call) }
}

fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let schema =
        Value::from_iter([("type", "object".into()), ("properties", properties), ("required", required.into())]);
    ToolSpec { name: name.into(), description: description.into(), schema }
}
