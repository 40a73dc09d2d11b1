//! The model's calls on their way to the gate, and the one tool that is the agent's own.

use bytes::Bytes;
use countersign_types::{ToolCall, ToolOutput, ToolSpec};
use serde_json::{Value, json};

use super::senses::Album;
use crate::{Called, Handle, framing};

const ATTACH_FILE: &str = "attach_file";
const FILES_PER_REPLY: usize = 10;

pub(super) async fn offered(handle: &dyn Handle) -> Vec<ToolSpec> {
    let mut tools = handle.tools().await;
    if tools.iter().any(|tool| tool.name == ToolCall::READ_FILE) {
        tools.push(ToolSpec {
            name: ATTACH_FILE.into(),
            description: "Attach a file to your reply.".into(),
            schema: json!({ "type": "object", "properties": { "path": { "type": "string" } }, "required": ["path"] }),
        });
    }
    tools
}

/// What a turn's calls have turned up, besides their results.
#[derive(Default)]
pub(super) struct Finds {
    pub(super) album: Album,
    pub(super) files: Vec<(String, Bytes)>,
}

impl Finds {
    /// Returns the result, as the model is to read it.
    pub(super) async fn call(&mut self, call: &ToolCall, handle: &dyn Handle) -> String {
        if call.tool == ATTACH_FILE {
            return self.attach(&call.args, handle).await;
        }
        let called = handle.call(call.clone()).await;
        if let Called::Ran(ToolOutput::File { bytes, .. }) = &called
            && let Some(added) = self.album.add(bytes)
        {
            return framing::said(added.err().unwrap_or("The file is a picture, which follows."));
        }
        framing::result(&called)
    }

    /// It is a read like any other, so the gate decides whether this speaker may have the file.
    async fn attach(&mut self, arguments: &Value, handle: &dyn Handle) -> String {
        let Some(path) = arguments.get("path").and_then(Value::as_str) else {
            return framing::said("This tool needs a `path`.");
        };
        if self.files.len() == FILES_PER_REPLY {
            return framing::said(&format!("A reply can carry at most {FILES_PER_REPLY} files."));
        }
        match handle.call(ToolCall::read_file(path)).await {
            Called::Ran(ToolOutput::File { bytes, .. }) if bytes.is_empty() => {
                framing::said("The file is empty, and chats take no empty files.")
            }
            Called::Ran(ToolOutput::File { name, bytes }) => {
                self.files.push((name, bytes));
                framing::said("The file will go with your reply.")
            }
            other => framing::result(&other),
        }
    }
}
