//! The two tools that are the gateway's own, because they talk to people.

use countersign_types::{Action, Described, Effect, Identity, ToolCall, ToolSpec};
use serde::Deserialize;
use serde_json::{Value, json};

pub const OWN_TOOLS: [&str; 2] = [ToolCall::SEND_MESSAGE, ToolCall::ASK_PRIMARY];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SendMessage {
    pub(crate) to: Identity,
    pub(crate) text: String,
}

/// It takes no recipient and no route.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AskPrimary {
    pub(crate) question: String,
    pub(crate) tool: Option<String>,
    pub(crate) args: Option<Value>,
    pub(crate) choices: Option<Vec<String>>,
}

pub(crate) fn arguments<'a, T: Deserialize<'a>>(call: &'a ToolCall) -> Result<T, String> {
    T::deserialize(&call.args).map_err(|error| format!("The call's arguments are wrong: {}.", json!(error.to_string())))
}

/// A call of which nothing is known but that others may see it.
pub(crate) fn visible(call: &ToolCall) -> Described {
    Described::new(Action::other(&call.tool, call.args.clone()), Effect::Visible)
}

pub(crate) fn specs() -> [ToolSpec; 2] {
    let spec = |name: &str, description: &str, properties, required| ToolSpec {
        name: name.into(),
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    };
    [
        spec(
            ToolCall::SEND_MESSAGE,
            "Send a message to another chat, once the sponsor has confirmed it. To answer the speaker, just reply.",
            json!({
                "to": { "type": "string", "description": "A person or a room, as channel:id" },
                "text": { "type": "string", "description": "Markdown" },
            }),
            json!(["to", "text"]),
        ),
        spec(
            ToolCall::ASK_PRIMARY,
            "Ask your sponsor. Without `tool`, it asks for their judgment. With `tool` and `args`, it asks for leave \
             to make that call, with the question as your reason. The outcome comes later.",
            json!({
                "question": { "type": "string" },
                "tool": { "type": "string" },
                "args": { "type": "object" },
                "choices": { "type": "array", "items": { "type": "string" }, "description": "Short answers to offer" },
            }),
            json!(["question"]),
        ),
    ]
}
