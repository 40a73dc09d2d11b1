//! A conversation, in no provider's words. Its serialized form is what is worth keeping after a turn.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_types::{ToolCall, ToolSpec};
use genai::chat::ContentPart;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Most tokenizers do better, so sizes that are worked out with this err on the safe side.
const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_PICTURE: usize = 1000;

#[derive(Debug, Clone)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: Vec<&'a Message>,
    pub tools: &'a [ToolSpec],
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
        #[serde(skip)]
        pictures: Vec<Picture>,
    },
    Model(Speech),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Speech {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// Signed reasoning, which a provider wants back with the results of the calls that it led to.
    #[serde(skip)]
    pub(crate) thoughts: Vec<ContentPart>,
}

/// A call holds its own result, so no conversation can have the one without the other.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    /// If the model's arguments could not be read, these are not an object.
    pub asked: ToolCall,
    /// For the caller to fill in.
    pub result: String,
    /// The provider's own, which another provider might not accept.
    #[serde(skip)]
    pub(crate) id: Option<String>,
    #[serde(skip)]
    pub(crate) signatures: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Picture {
    pub(crate) media_type: &'static str,
    pub(crate) base64: Arc<str>,
}

#[derive(Debug)]
pub struct Completion {
    pub speech: Speech,
    /// Read and written together, as the provider counts them or else by estimate.
    pub tokens: u64,
    /// It stopped at its limit for one answer.
    pub cut_short: bool,
}

impl Request<'_> {
    /// An estimate, on the high side.
    pub fn tokens(&self) -> usize {
        let tools = self.tools.iter().map(|tool| tool.name.len() + tool.description.len() + size(&tool.schema));
        let messages = self.messages.iter().map(|message| message.tokens());
        (self.system.len() + tools.sum::<usize>()) / BYTES_PER_TOKEN + messages.sum::<usize>()
    }
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), pictures: Vec::new() }
    }

    pub fn model(text: impl Into<String>) -> Self {
        Self::Model(Speech { text: text.into(), ..Speech::default() })
    }

    /// An estimate, on the high side.
    pub fn tokens(&self) -> usize {
        match self {
            Self::User { text, pictures } => text.len() / BYTES_PER_TOKEN + pictures.len() * TOKENS_PER_PICTURE,
            Self::Model(speech) => speech.tokens(),
        }
    }

    /// How much text is sure to fit in so many tokens.
    pub const fn bytes_in(tokens: usize) -> usize {
        tokens.saturating_mul(BYTES_PER_TOKEN)
    }
}

impl Speech {
    pub(crate) fn tokens(&self) -> usize {
        let calls = self.calls.iter().map(|call| call.asked.tool.len() + size(&call.asked.args) + call.result.len());
        (self.text.len() + calls.sum::<usize>()) / BYTES_PER_TOKEN
    }
}

impl Picture {
    /// `None` unless the bytes are in a format that every provider takes.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        Some(Self { media_type: Self::media_type_of(bytes)?, base64: BASE64_STANDARD.encode(bytes).into() })
    }

    pub fn media_type_of(bytes: &[u8]) -> Option<&'static str> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
            [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
            _ => None,
        }
    }
}

/// About how long it is as JSON, without writing it out.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 3,
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + 3 + size(value)).sum::<usize>() + 3,
        Value::Null | Value::Bool(_) | Value::Number(_) => 6,
    }
}
