//! What an agent is given, and what it gives back.

use std::{fmt, path::PathBuf, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use countersign_types::{
    AgentName, Chat, Digest, Memory, Prompt, Remark, Source, Speaker, ToolCall, ToolOutput, ToolSpec,
};
use serde_json::value::RawValue;

#[async_trait]
pub trait Agent: fmt::Debug + Send + Sync {
    /// May be dropped at any point, when someone stops it. A failure is a plain reply, with its details in the log.
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply;
}

#[derive(Debug)]
pub struct Turn {
    pub agent: AgentName,
    /// What the sponsor told an agent that was created from chat. Empty for any other.
    pub instructions: String,
    /// The same for every turn of one conversation, and for no other.
    pub conversation: Digest,
    pub chat: Chat,
    pub speaker: Speaker,
    pub prompts: Vec<Prompt>,
    pub context: Vec<Remark>,
    /// What the agent has remembered of this conversation, oldest first. `/new` empties it.
    pub history: Vec<Box<RawValue>>,
    /// The folder for this conversation's attachments.
    pub attachments: PathBuf,
    /// Where the prompts' own attachments have been put.
    pub files: Vec<PathBuf>,
}

/// One speaker's way to the gate, whether in a turn or by a token.
#[async_trait]
pub trait Gate: Send + Sync {
    /// The tools that the agent has been given.
    async fn tools(&self) -> Vec<ToolSpec>;

    /// Has the gateway run a call, if the gate lets it.
    async fn call(&self, call: ToolCall) -> Called;

    /// Asks whether the caller may run a call itself, waiting up to `wait` for the sponsor.
    /// Asking again with the same `id` gives the same decision, and spends nothing.
    async fn check(&self, call: ToolCall, id: Option<String>, wait: Duration) -> Decision;
}

/// All that a turn can do.
pub trait Handle: Gate {
    /// Shows more of the reply as it comes. The [`Reply`] must still hold all of it.
    fn stream(&self, text: &str);

    fn remember(&self, memory: Memory);

    fn count_tokens(&self, tokens: u64);

    /// Checks for a prompt injection in what the model has read without the gateway handing it over.
    fn screen(&self, source: Source, text: &str);

    /// Until the turn ends, whoever shows this token to the agent API or the MCP endpoint reaches this turn's gate.
    fn admit(&self, token: &str);
}

#[derive(Debug)]
pub enum Called {
    Ran(ToolOutput),
    /// The sponsor has been asked and the speaker told. The outcome will start a new turn.
    Waiting(String),
    /// It was refused, or could not be run. The reason is fit for the speaker.
    Failed(String),
    /// The gateway's own word, where there was nothing to run.
    Told(String),
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Allow,
    Wait(String),
    Refuse(String),
}

#[derive(Debug, Default)]
pub struct Reply {
    pub markdown: String,
    /// Each with its name.
    pub files: Vec<(String, Bytes)>,
    /// The work could not be done, which counts against a task.
    pub failed: bool,
}

impl Reply {
    pub(crate) fn failure(markdown: impl Into<String>) -> Self {
        Self { markdown: markdown.into(), files: Vec::new(), failed: true }
    }
}

impl From<String> for Reply {
    fn from(markdown: String) -> Self {
        Self { markdown, ..Self::default() }
    }
}
