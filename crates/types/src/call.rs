//! A tool call on its way through the gate: what was asked, what it amounts to, and what came of it.

use std::{fmt, time::Duration};

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Action, review::Opinion, spelled};

/// A call as the agent made it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    pub args: Value,
}

impl ToolCall {
    pub const SHELL: &str = "shell";
    pub const READ_FILE: &str = "read_file";
    pub const WRITE_FILE: &str = "write_file";
    pub const EDIT_FILE: &str = "edit_file";
    pub const LIST_FILES: &str = "list_files";
    pub const SEARCH_FILES: &str = "search_files";
    pub const FETCH: &str = "fetch";
    pub const SEND_MESSAGE: &str = "send_message";
    pub const ASK_PRIMARY: &str = "ask_primary";
    pub const CREATE_AGENT: &str = "create_agent";
    pub const CHANGE_AGENT: &str = "change_agent";
    pub const REMOVE_AGENT: &str = "remove_agent";
    pub const FOR_AGENTS: &[&str] = &[Self::CREATE_AGENT, Self::CHANGE_AGENT, Self::REMOVE_AGENT];
    /// The names of the tools that work on files, the shell and the web.
    pub const BUILT_IN: &[&str] = &[
        Self::SHELL,
        Self::READ_FILE,
        Self::WRITE_FILE,
        Self::EDIT_FILE,
        Self::LIST_FILES,
        Self::SEARCH_FILES,
        Self::FETCH,
    ];

    /// Stands between an app's name and its tool's.
    pub const APP_SEPARATOR: &str = "__";

    /// The app whose tool this is.
    pub fn app(&self) -> Option<&str> {
        self.tool.split_once(Self::APP_SEPARATOR).map(|(app, _)| app)
    }

    pub fn shell(command: &str) -> Self {
        Self { tool: Self::SHELL.into(), args: json!({ "command": command }) }
    }

    pub fn read_file(path: &str) -> Self {
        Self { tool: Self::READ_FILE.into(), args: json!({ "path": path }) }
    }
}

/// Everything that the gate needs to know about a call, found out beforehand so that deciding touches nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Described {
    pub action: Action,
    pub effect: Effect,
    /// The paths that the call names.
    pub touches: Vec<Touch>,
    /// Present for a shell command.
    pub shell: Option<ShellReading>,
    /// It can carry data off this machine.
    pub outbound: bool,
    /// It starts a task or a subagent, or makes, changes or runs a routine or an agent.
    pub delegates: bool,
    /// Present once the review that the gate ordered is over.
    pub opinion: Option<Opinion>,
    /// Its app wants the sponsor to sign in, and until then nothing more is known of it.
    pub unconnected: bool,
}

impl Described {
    pub fn new(action: Action, effect: Effect) -> Self {
        Self {
            action,
            effect,
            touches: Vec::new(),
            shell: None,
            outbound: false,
            delegates: false,
            opinion: None,
            unconnected: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    /// Work inside the agent's folder.
    Own,
    /// A write that others see.
    Visible,
    /// What it does depends on its content.
    Open,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Touch {
    pub access: Access,
    /// Where it leads, after links are resolved.
    pub zone: Zone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Read, or named by a command that is not known to write it.
    Read,
    Write,
}

/// The kinds of place that the gate tells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// The gateway's configuration, secrets, store and process, and other conversations' attachments.
    Gateway,
    /// Another agent's folder or notes.
    OtherAgent,
    /// The sponsor's private notes for this agent.
    Notes,
    /// The agent's instructions, including files that agents load by themselves.
    Instructions,
    /// Where people keep credentials, such as `~/.ssh` and `.env`.
    Secrets,
    /// This conversation's attachments.
    Attachments,
    Shared,
    /// The rest of the agent's folder.
    Folder,
    Outside,
}

/// What a shell parser makes of a command.
#[derive(Debug, Clone, PartialEq)]
pub struct ShellReading {
    /// Its words with quotes removed, if it is one simple command that a pattern rule may cover.
    pub simple: Option<Vec<String>>,
    /// The words of every command in it, however nested or wrapped. In doubt, more rather than fewer.
    pub parts: Vec<Vec<String>>,
    /// It plainly only reads, and can be relied on for that where it would run.
    pub read_only: bool,
    /// Names the sandbox that it would run in.
    pub sandbox: &'static str,
}

/// What a speaker's rights let a running action see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clearance {
    pub sponsor: bool,
    /// The sponsor's private notes may be seen, because replies go to the sponsor's direct chat.
    pub notes: bool,
    /// The command passed as one that only reads, so it gets no writes and no network.
    pub read_only: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ToolOutput {
    /// Standard output and error, as they were interleaved. `omitted` counts the bytes past the limit.
    Command {
        exit: Exit,
        output: String,
        omitted: u64,
    },
    File {
        name: String,
        bytes: Bytes,
    },
    /// What any other tool has to say.
    Text(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut(Duration),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "was stopped at the limit of {}", spelled(*limit)),
        }
    }
}
