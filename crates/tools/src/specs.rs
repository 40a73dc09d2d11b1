//! The built-in tools, as a model is offered them. Every request carries these, so they are brief.

use countersign_types::{ToolCall, ToolSpec};
use serde_json::json;

pub(crate) fn built_in() -> [ToolSpec; 7] {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let spec = |name: &str, description: &str, properties, required: &[&str]| ToolSpec {
        name: name.into(),
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    [
        spec(
            ToolCall::SHELL,
            "Run a command with `sh -c`, in your folder or in `cwd`.",
            json!({ "command": text, "cwd": text }),
            &["command"],
        ),
        spec(
            ToolCall::READ_FILE,
            "Read a file, or some of its lines, counted from 1.",
            json!({ "path": text, "start_line": number, "end_line": number }),
            &["path"],
        ),
        spec(
            ToolCall::WRITE_FILE,
            "Create or overwrite a file.",
            json!({ "path": text, "content": text }),
            &["path", "content"],
        ),
        spec(
            ToolCall::EDIT_FILE,
            "Replace `old` with `new` in a file. It must occur once, unless `all` is set.",
            json!({ "path": text, "old": text, "new": text, "all": { "type": "boolean" } }),
            &["path", "old", "new"],
        ),
        spec(ToolCall::LIST_FILES, "List your folder, or the one at `path`.", json!({ "path": text }), &[]),
        spec(
            ToolCall::SEARCH_FILES,
            "Find lines that match a regular expression, in your folder or under `path`.",
            json!({ "pattern": text, "path": text }),
            &["pattern"],
        ),
        spec(ToolCall::FETCH, "Get a web page as text.", json!({ "url": text }), &["url"]),
    ]
}
