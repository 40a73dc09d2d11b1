//! Why a call cannot be described or run, in words for the person who asked.

use std::{io, path::PathBuf};

use bytesize::ByteSize;

use crate::SandboxChoice;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("There is no such tool.")]
    UnknownTool,
    #[error("The call's arguments are wrong. It takes {0}.")]
    Arguments(&'static str),
    #[error("The action, with any scripts that it runs, is over the limit of {}.", ByteSize(*.0))]
    ActionTooLarge(u64),
    #[error("The local programs that the command runs are over the limit of {} in all.", ByteSize(*.0))]
    ProgramsTooLarge(u64),
    #[error("The file is over the limit of {}.", ByteSize(*.0))]
    FileTooLarge(u64),
    #[error("That path cannot be shown as text, so it cannot be used.")]
    PathNotText,
    #[error("There is no such file.")]
    NoSuchFile,
    #[error("That is not an ordinary file, so it cannot be read or written.")]
    NotAFile,
    #[error("The file cannot be read: {0}.")]
    Unreadable(io::ErrorKind),
    #[error("The file cannot be written: {0}.")]
    Unwritable(io::ErrorKind),
    #[error("The file is not UTF-8 text, so it cannot be edited.")]
    NotText,
    #[error("The old text is not in the file, so nothing was changed.")]
    NoMatch,
    #[error("The old text is in the file more than once, so nothing was changed. Give more of it, or set `all`.")]
    ManyMatches,
    #[error("The file ends before that line.")]
    NoSuchLine,
    #[error("The pattern is not a regular expression, or is too large. It cannot look around or refer back.")]
    BadPattern,
    #[error("That address is not public, so it cannot be fetched unless the admin sets fetch_private = true.")]
    PrivateAddress,
    #[error("The page could not be fetched: {0}.")]
    Fetch(String),
    #[error("The app {0} is not running, so nothing was done. The gateway's log has the reason.")]
    AppDown(String),
    #[error("The app {0} gave no answer. The call may or may not have taken effect, and it will not be sent again.")]
    AppSilent(String),
    #[error("The app {0} wants a sign-in, so nothing was done. Make the call again, and the sponsor will be asked.")]
    SignedOut(String),
    #[error("The app {0} does not accept its token for this call, so nothing was done.")]
    AppRefuses(String),
    #[error("The folder that the command should run in does not exist.")]
    NoSuchFolder,
    #[error("That path is off limits.")]
    OffLimits,
    #[error("A script or path has changed since the action was checked, so nothing was done. Ask again.")]
    Changed,
    #[error(
        "Commands cannot run, because no sandbox works on this machine. The admin can {}, \
         or set sandbox = \"off\" (or pass --sandbox off) to run them without one.",
        remedy(*.0)
    )]
    NoSandbox(SandboxChoice),
    #[error(
        "The command was not run, because the agent's instruction files are too large or cannot be read, \
         and so could not be protected. The admin can make them smaller, or install bubblewrap."
    )]
    InstructionsUnprotected,
    /// For the log.
    #[error(
        "Its command names {}, which the agent can write unasked. Keep that file outside the agent's folder.",
        .0.display()
    )]
    AgentsCode(PathBuf),
    /// The cause is for the log.
    #[error("The command could not be run. The gateway's log has the reason.")]
    Launch(#[source] io::Error),
}

fn remedy(choice: SandboxChoice) -> &'static str {
    match choice {
        _ if cfg!(target_os = "macos") => "set sandbox = \"auto\" and start the gateway outside any other sandbox",
        SandboxChoice::Bubblewrap => "install bubblewrap and let it use user namespaces",
        SandboxChoice::Landlock => "use Linux 5.13 or later with Landlock enabled",
        SandboxChoice::Auto | SandboxChoice::Off => "install bubblewrap, or use Linux 5.13 or later with Landlock",
    }
}

impl ToolError {
    pub(crate) fn reading(cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::NoSuchFile,
            io::ErrorKind::IsADirectory => Self::NotAFile,
            kind => Self::Unreadable(kind),
        }
    }

    pub(crate) fn launch(cause: io::Error) -> Self {
        tracing::error!(%cause, "a command could not be run");
        Self::Launch(cause)
    }
}
