//! What the admin decides about an agent's tools.

use std::{path::PathBuf, str::FromStr, time::Duration};

use countersign_types::ToolOutput;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{AppSettings, Neighbours};

const LONGEST_SECRET: usize = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxChoice {
    /// The best that works here: bubblewrap or else Landlock on Linux, and `sandbox-exec` on macOS.
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    Off,
}

#[derive(Debug, thiserror::Error)]
#[error("the sandbox must be auto, bubblewrap, landlock or off")]
pub struct UnknownSandbox;

impl FromStr for SandboxChoice {
    type Err = UnknownSandbox;

    fn from_str(name: &str) -> Result<Self, UnknownSandbox> {
        serde_json::from_value(name.into()).map_err(|_| UnknownSandbox)
    }
}

/// Where an agent works, and what lies around it. Of two paths that hold a file, the longer one decides.
#[derive(Debug, Clone, Default)]
pub struct Grounds {
    pub folder: PathBuf,
    /// What teammates may have the agent read. A relative path starts from `folder`.
    pub shared: Vec<PathBuf>,
    pub instructions: Option<PathBuf>,
    pub notes: Option<PathBuf>,
    /// The configuration file or folder, the secret files, and the whole data folder.
    pub gateway: Vec<PathBuf>,
    /// Their folders and notes.
    pub other_agents: Vec<PathBuf>,
    pub neighbours: Neighbours,
    /// Variables that commands get, besides the usual harmless ones.
    pub env: Vec<String>,
    pub apps: Vec<AppSettings>,
    /// An empty folder. Programs start in it, and it stands for the attachments of an app, which serves everyone.
    pub no_attachments: PathBuf,
    /// `fetch` may reach addresses that are not public.
    pub fetch_private: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub command_time: Duration,
    /// How much of a tool's output is kept.
    pub output_bytes: u64,
    /// The size of a command together with the text of its scripts.
    pub action_bytes: u64,
    /// The size of a file that is read or edited.
    pub file_bytes: u64,
}

impl Limits {
    /// As much of a text as is kept. It is cut between words, so that no secret is left in part and unrecognised.
    pub(crate) fn keep(self, mut text: String) -> ToolOutput {
        let (whole, limit) = (text.len(), self.output_bytes.try_into().unwrap_or(usize::MAX));
        if whole > limit {
            text.truncate(text.floor_char_boundary(limit));
            let last_word = text.bytes().rev().take(LONGEST_SECRET).take_while(u8::is_ascii_graphic).count();
            text.truncate(text.len() - last_word);
            text = format!("{text}\n[{} more bytes were left out.]", whole - text.len());
        }
        ToolOutput::Text(text)
    }
}
