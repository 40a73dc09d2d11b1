//! What an outside agent's tool takes beyond the built-in one that it resembles, such as a switch to leave its sandbox.

use countersign_types::{Action, Described, Effect, ToolCall};
use serde_json::{Value, json};

pub(crate) fn take(call: &mut ToolCall) -> Option<Value> {
    call.args.as_object_mut().filter(|_| ToolCall::BUILT_IN.contains(&call.tool.as_str()))?.remove("extra")
}

/// The guard still sees what the plain call names. But nobody has classified the rest, so a person confirms the whole.
pub(crate) fn add(plain: Described, tool: &str, extra: Option<Value>) -> Described {
    let Some(extra) = extra else { return plain };
    let action = Action::other(tool, json!({ "action": plain.action, "extra": extra }));
    Described { action, effect: Effect::Visible, ..plain }
}
