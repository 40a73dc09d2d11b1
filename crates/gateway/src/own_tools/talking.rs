//! The tools that talk to people.

use countersign_types::{Identity, ToolCall, ToolSpec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::spec;

const ID_BYTES: usize = 128;

/// It takes no recipient and no route.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AskPrimary {
    pub(crate) question: String,
    pub(crate) tool: Option<String>,
    pub(crate) args: Option<Value>,
    pub(crate) choices: Option<Vec<String>>,
}

pub(super) fn check_message(to: &Identity, text: &str) -> Result<(), String> {
    let sendable = to.user.as_str().len() <= ID_BYTES && !text.trim().is_empty();
    sendable.then_some(()).ok_or_else(|| "A message needs text, and the id of a chat.".into())
}

pub(super) fn specs() -> Vec<ToolSpec> {
    vec![
        spec(
            ToolCall::SEND_MESSAGE,
            "Send a message to another chat, once the sponsor has confirmed it. To answer the speaker, just reply.",
            json!({
                "to": { "type": "string", "description": "A person or a room, as channel:id" },
                "text": { "type": "string", "description": "Markdown" },
            }),
            &["to", "text"],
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
            &["question"],
        ),
    ]
}
