//! One view of a request, whichever API it came by.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// OpenAI's chat completions.
    Chat,
    /// OpenAI's Responses.
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub api: Api,
    pub model: String,
    pub stream: bool,
    /// Every system and developer message.
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub body: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    User,
    Assistant,
    /// The result of one call.
    Tool,
}

#[derive(Debug, Clone, Default)]
pub struct Message {
    pub role: Role,
    pub text: String,
    pub pictures: Vec<Picture>,
    pub calls: Vec<Call>,
    /// The id of the call whose result this is.
    pub answers: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Picture {
    /// Ollama is not told.
    pub mime: Option<String>,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    /// Gemini pairs a call with its result by name, so there it is the name. Ollama pairs by order, so there it is empty.
    pub id: String,
    pub name: String,
    /// JSON, unless something is amiss. A free-form tool's are a JSON string.
    pub arguments: String,
}

#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    /// Responses can group tools, and a call then names the group too.
    pub namespace: Option<String>,
    /// There is none for a free-form tool, or for one that the provider runs itself.
    pub schema: Option<Value>,
}

impl Request {
    pub(super) fn new(api: Api, body: &Value) -> Self {
        Self {
            api,
            model: string(&body["model"]),
            stream: body["stream"].as_bool().unwrap_or(api == Api::Ollama),
            system: String::new(),
            messages: Vec::new(),
            tools: Vec::new(),
            body: body.clone(),
        }
    }

    /// What has been added since the model last spoke.
    pub fn latest(&self) -> &[Message] {
        self.messages.rsplit(|message| message.role == Role::Assistant).next().unwrap_or_default()
    }

    /// What the user has said since the model last spoke.
    pub fn news(&self) -> String {
        self.latest_by(Role::User).unwrap_or_default()
    }

    /// The results of the calls that the model has just made, if it made any.
    pub fn result(&self) -> Option<String> {
        self.latest_by(Role::Tool)
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|offered| offered.name == tool)
    }

    /// Whether `text` is anywhere in the body.
    pub fn holds(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        let escaped = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap();
        self.body.to_string().contains(escaped)
    }

    /// One for every four bytes of the system text and the messages. It is also the usage that is reported.
    pub fn tokens(&self) -> usize {
        let calls = self.messages.iter().flat_map(|message| &message.calls).map(|call| call.arguments.len());
        let texts = self.messages.iter().map(|message| message.text.len());
        (self.system.len() + texts.chain(calls).sum::<usize>()).div_ceil(4)
    }

    fn latest_by(&self, role: Role) -> Option<String> {
        let texts: Vec<_> = self.latest().iter().filter(|it| it.role == role).map(|it| it.text.as_str()).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }

    /// Adds a message under the role that OpenAI would call it by.
    pub(super) fn add(&mut self, role: &Value, message: Message) -> Result<(), String> {
        let role = match role.as_str() {
            Some("system" | "developer") => {
                append(&mut self.system, &message.text);
                return Ok(());
            }
            Some("user") => Role::User,
            Some("assistant") => Role::Assistant,
            Some("tool") => Role::Tool,
            _ => return Err(format!("{role} is not a role")),
        };
        self.messages.push(Message { role, ..message });
        Ok(())
    }
}

impl Message {
    /// Reads the text and pictures of OpenAI's or Anthropic's `content`: a string, or a list of parts.
    pub(super) fn from_content(content: &Value) -> Result<Self, String> {
        let mut message = Self { text: string(content), ..Self::default() };
        for part in list(content) {
            append(&mut message.text, part["text"].as_str().unwrap_or_default());
            match part["type"].as_str() {
                Some("image_url") => message.pictures.push(Picture::from_url(&part["image_url"]["url"])?),
                Some("input_image") => message.pictures.push(Picture::from_url(&part["image_url"])?),
                Some("image") => {
                    let source = &part["source"];
                    message.pictures.push(Picture::decode(source["media_type"].as_str(), &string(&source["data"]))?);
                }
                _ => {}
            }
        }
        Ok(message)
    }

    pub(super) fn result(answers: &Value, content: &Value) -> Result<Self, String> {
        Ok(Self { role: Role::Tool, answers: string(answers), ..Self::from_content(content)? })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.pictures.is_empty() && self.calls.is_empty()
    }
}

impl Picture {
    pub(super) fn decode(mime: Option<&str>, base64: &str) -> Result<Self, String> {
        if let Some(mime) = mime.filter(|mime| !["image/png", "image/jpeg", "image/gif", "image/webp"].contains(mime)) {
            return Err(format!("{mime} is not a supported type of image"));
        }
        let bytes = BASE64_STANDARD.decode(base64).map_err(|error| format!("an image is not base64: {error}"))?;
        Ok(Self { mime: mime.map(str::to_owned), bytes })
    }

    fn from_url(url: &Value) -> Result<Self, String> {
        let parts = url.as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
        let (mime, base64) = parts.ok_or("an image is not a data URL")?;
        Self::decode(Some(mime), base64)
    }
}

impl Tool {
    pub(super) fn new(name: &Value, schema: &Value) -> Self {
        Self { name: string(name), namespace: None, schema: (!schema.is_null()).then(|| schema.clone()) }
    }
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn append(text: &mut String, more: &str) {
    if !text.is_empty() && !more.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}
