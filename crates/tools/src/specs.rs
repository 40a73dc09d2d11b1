//! The built-in tools, as a model is offered them.

use countersign_types::{ToolCall, ToolSpec};
use serde_json::json;

pub(crate) fn built_in() -> Vec<ToolSpec> {
    let text = json!({ "type": "string" });
    vec![
        ToolSpec {
            name: ToolCall::SHELL.into(),
            description: "Run a command with `sh -c`, in your folder or in `cwd`.".into(),
            schema: json!({ "type": "object", "properties": { "command": text, "cwd": text }, "required": ["command"] }),
        },
        ToolSpec {
            name: ToolCall::READ_FILE.into(),
            description: "Read a file.".into(),
            schema: json!({ "type": "object", "properties": { "path": text }, "required": ["path"] }),
        },
    ]
}
