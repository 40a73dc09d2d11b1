//! The tools that create, change and remove agents.

use countersign_types::{Described, ToolCall, ToolSpec};
use serde_json::json;

use super::{spec, visible};

/// Whether the confirmation is waived depends on the room, which is for `core` to say.
pub(super) fn describe(call: &ToolCall) -> Described {
    Described { delegates: true, ..visible(call) }
}

pub(super) fn specs() -> Vec<ToolSpec> {
    let draft = json!({
        "name": { "type": "string", "description": "Letters, digits and hyphens" },
        "instructions": { "type": "string", "description": "The whole of its standing instructions" },
        "tools": { "type": "array", "items": { "type": "string" }, "description": "Some of your own tools" },
    });
    vec![
        spec(
            ToolCall::CREATE_AGENT,
            "Create another agent for your sponsor, with a folder of its own. Without `tools` it gets yours.",
            draft.clone(),
            &["name"],
        ),
        spec(
            ToolCall::CHANGE_AGENT,
            "Replace the instructions or the tools of an agent that you created.",
            draft,
            &["name"],
        ),
        spec(
            ToolCall::REMOVE_AGENT,
            "Remove an agent that you created.",
            json!({ "name": { "type": "string" } }),
            &["name"],
        ),
    ]
}
