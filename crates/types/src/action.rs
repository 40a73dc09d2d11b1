//! A tool call, reduced to exactly what a person would be approving.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Digest, digest::canonical_json};

/// Stands where one of the gateway's own secrets was removed from a text.
pub const REDACTED: &str = "[gateway secret]";

/// Paths here are absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Action {
    Shell {
        command: String,
        folder: String,
        scripts: Vec<Script>,
    },
    Read {
        path: String,
        /// The first and the last to read, counted from 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lines: Option<(usize, usize)>,
    },
    List {
        path: String,
    },
    Search {
        path: String,
        pattern: String,
    },
    Edit {
        path: String,
        change: Change,
    },
    /// A tool that is approved by the paths it is given, in call order.
    Paths {
        tool: String,
        paths: Vec<String>,
    },
    /// Any other tool, with its arguments as canonical JSON.
    Other {
        tool: String,
        arguments: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The file is to hold this, and nothing else.
    Content(String),
    /// Unless it is for `all` of them, `old` must occur just once.
    Replace { old: String, new: String, all: bool },
}

/// A local file that a command runs, sources or gives to an interpreter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub path: String,
    /// `None` if there is no such file, so that creating it makes a new action.
    pub digest: Option<Digest>,
    /// `None` if it is missing or is not text.
    pub text: Option<String>,
}

impl Action {
    pub fn other(tool: impl Into<String>, arguments: Value) -> Self {
        Self::Other { tool: tool.into(), arguments: canonical_json(arguments) }
    }

    /// Equal for two actions only if they are the same in every byte.
    pub fn digest(&self) -> Digest {
        Digest::of_json(json!(self))
    }

    /// The parts of it that an agent or a person wrote.
    pub fn contents_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Shell { command, scripts, .. } => {
                scripts.iter_mut().filter_map(|script| script.text.as_mut()).chain([command]).collect()
            }
            Self::Read { path, .. } | Self::List { path } => vec![path],
            Self::Search { path, pattern: text } | Self::Edit { path, change: Change::Content(text) } => {
                vec![path, text]
            }
            Self::Edit { path, change: Change::Replace { old, new, .. } } => vec![path, old, new],
            Self::Paths { paths, .. } => paths.iter_mut().collect(),
            Self::Other { arguments, .. } => vec![arguments],
        }
    }

    /// Whether one of the gateway's secrets was removed from it, here or on the way in.
    pub fn was_redacted(&self) -> bool {
        json!(self).to_string().contains(REDACTED)
    }

    /// The command, paths or JSON by which people and agents know the action.
    pub fn quote(&self) -> String {
        match self {
            Self::Shell { command, .. } => command.clone(),
            Self::Read { path, .. } | Self::List { path } | Self::Search { path, .. } | Self::Edit { path, .. } => {
                path.clone()
            }
            Self::Paths { paths, .. } => paths.join("\n"),
            Self::Other { arguments, .. } => arguments.clone(),
        }
    }
}
