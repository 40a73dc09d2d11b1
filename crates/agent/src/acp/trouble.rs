//! The ways in which a turn can go wrong. Each ends the process.

use std::{io, time::Duration};

use countersign_tools::ToolError;
use countersign_types::spelled;

/// It displays as the log has it.
#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
    #[error("it could not be launched: {0}")]
    Launch(#[from] ToolError),
    #[error("its home could not be prepared: {0}")]
    Home(#[from] io::Error),
    #[error("it ended by itself, or its command was not found")]
    Crashed,
    #[error("the connection to it broke: {0}")]
    Broke(String),
    #[error("it was silent for {}", spelled(*.0))]
    Hung(Duration),
    #[error("its reply was too long")]
    Rambled,
    #[error("it answered with an error: {0}")]
    Failed(String),
}

impl Trouble {
    /// For the speaker, who is shown none of the agent's own errors.
    pub(super) fn apology(&self) -> String {
        let what = match self {
            Self::Launch(error @ ToolError::NoSandbox(_)) => return error.to_string(),
            Self::Launch(_) | Self::Home(_) => "could not be started".into(),
            Self::Crashed | Self::Broke(_) => "stopped unexpectedly".into(),
            Self::Hung(silence) => format!("said nothing for {}, so it was stopped", spelled(*silence)),
            Self::Rambled => "wrote too long a reply, so it was stopped".into(),
            Self::Failed(_) => "ran into an error".into(),
        };
        format!("The agent {what}. The gateway's log has the details, and you can try again.")
    }
}
