//! What the admin decides about an agent's tools.

use std::{path::PathBuf, str::FromStr, time::Duration};

use serde::Deserialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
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
    /// Variables that commands get, besides the usual harmless ones.
    pub env: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub command_time: Duration,
    /// How much of a command's output is kept.
    pub output_bytes: u64,
    /// The size of a command together with the text of its scripts.
    pub action_bytes: u64,
    /// The size of a file that is read.
    pub file_bytes: u64,
}
