//! The agents that take turns. An agent acts only through the [`Handle`] that it is given.

mod commands;

use std::{fmt, path::PathBuf};

use async_trait::async_trait;
use bytes::Bytes;
use countersign_types::{Prompt, Remark, ToolCall, ToolOutput};

pub use crate::commands::Commands;

#[async_trait]
pub trait Agent: fmt::Debug + Send + Sync {
    /// The tools that it has been given.
    fn tools(&self) -> Vec<String>;

    /// Whether it uses a model, and so can take several messages at once and make sense of a room.
    fn converses(&self) -> bool;

    /// May be dropped at any point, when someone stops it.
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply;
}

#[derive(Debug)]
pub struct Turn {
    pub prompts: Vec<Prompt>,
    pub context: Vec<Remark>,
    /// Where the prompts' attachments have been put.
    pub files: Vec<PathBuf>,
}

/// One turn's way to the gate.
#[async_trait]
pub trait Handle: Sync {
    async fn call(&self, call: ToolCall) -> Called;
}

#[derive(Debug)]
pub enum Called {
    Ran(ToolOutput),
    /// The sponsor has been asked and the speaker told. The outcome will start a new turn.
    Waiting(String),
    /// It was refused, or could not be run. The reason is fit for the speaker.
    Failed(String),
}

#[derive(Debug, Default)]
pub struct Reply {
    pub markdown: String,
    /// Each with its name.
    pub files: Vec<(String, Bytes)>,
}

impl From<String> for Reply {
    fn from(markdown: String) -> Self {
        Self { markdown, files: Vec::new() }
    }
}
