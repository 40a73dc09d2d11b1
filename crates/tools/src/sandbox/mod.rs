//! Finding a sandbox that works, and putting a command in it.

mod bubblewrap;
mod environment;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod offline;
mod policy;
mod seatbelt;

use std::{
    ffi::OsString,
    io, iter,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    sync::OnceLock,
};

use self::environment::Environment;
pub(crate) use self::policy::{Covered, Policy};
use crate::{SandboxChoice, ToolError};

/// The hidden subcommand through which the program puts a command under Landlock.
pub const CONFINE: &str = "__confine";

pub(crate) const SHELL: &str = "/bin/sh";
/// Linux takes no single argument of 128 KiB or more.
const MAX_ARGUMENT_BYTES: usize = 120 << 10;

/// Confines this process and turns it into a command. It returns only if it fails.
///
/// `args` are those that follow [`CONFINE`].
pub fn confine(args: impl Iterator<Item = OsString>) -> ExitCode {
    #[cfg(target_os = "linux")]
    let Err(error) = landlock::confine(args);
    #[cfg(not(target_os = "linux"))]
    let error = (drop(args), "Landlock is a part of Linux").1;
    eprintln!("The command was not run, because the sandbox could not be set up: {error}");
    ExitCode::from(126)
}

/// Keeps this process's memory out of core dumps and, on Linux, from the user's other processes.
pub fn shield_process() -> io::Result<()> {
    use rustix::process;
    #[cfg(target_os = "linux")]
    process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
    #[cfg(not(target_os = "linux"))]
    process::setrlimit(process::Resource::Core, process::Rlimit { current: Some(0), maximum: Some(0) })?;
    Ok(())
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Level {
    /// Holds the program, which is looked for only once so that no command can put another ahead of it.
    Bubblewrap(PathBuf),
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
    Off,
}

impl Level {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            #[cfg(target_os = "linux")]
            Self::Landlock => "Landlock",
            Self::Seatbelt => "sandbox-exec",
            Self::Off => "off",
        }
    }
}

impl SandboxChoice {
    /// Names the sandbox that this choice comes to on this machine. It blocks while it tries them.
    pub fn try_out(self) -> Result<&'static str, ToolError> {
        Ok(Sandbox::new(self, &[]).level()?.name())
    }
}

#[derive(Debug)]
pub(crate) struct Sandbox {
    choice: SandboxChoice,
    environment: Environment,
}

impl Sandbox {
    pub(crate) fn new(choice: SandboxChoice, passed_on: &[String]) -> Self {
        Self { choice, environment: Environment::capture(passed_on) }
    }

    pub(crate) fn level(&self) -> Result<&Level, ToolError> {
        // For each choice, and not for each of what may be hundreds of agents.
        static FOUND: [OnceLock<Option<Level>>; 4] = [const { OnceLock::new() }; 4];
        let found = match self.choice {
            SandboxChoice::Auto => &FOUND[0],
            SandboxChoice::Bubblewrap => &FOUND[1],
            SandboxChoice::Landlock => &FOUND[2],
            SandboxChoice::Off => &FOUND[3],
        };
        found.get_or_init(|| self.find_level()).as_ref().ok_or(ToolError::NoSandbox(self.choice))
    }

    fn find_level(&self) -> Option<Level> {
        let allows = |choice| [SandboxChoice::Auto, choice].contains(&self.choice);
        let candidates = [
            allows(SandboxChoice::Bubblewrap).then(bubblewrap::find).flatten().map(Level::Bubblewrap),
            #[cfg(target_os = "linux")]
            allows(SandboxChoice::Landlock).then_some(Level::Landlock),
            (cfg!(target_os = "macos") && self.choice == SandboxChoice::Auto).then_some(Level::Seatbelt),
        ];
        let working = candidates.into_iter().flatten().find(|level| self.probe(level));
        working.or((self.choice == SandboxChoice::Off).then_some(Level::Off))
    }

    fn probe(&self, level: &Level) -> bool {
        let reason = match self.command(level, &Policy::default(), "echo confined", "/".as_ref()).output() {
            Ok(output) if output.stdout == b"confined\n" => return true,
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        tracing::warn!(sandbox = level.name(), reason, "this sandbox does not work here");
        false
    }

    /// What runs `text` in `folder`, inside the sandbox.
    pub(crate) fn command(&self, level: &Level, policy: &Policy, text: &str, folder: &Path) -> Command {
        let mut command = match level {
            Level::Bubblewrap(program) => bubblewrap::command(program, policy, folder),
            #[cfg(target_os = "linux")]
            Level::Landlock => landlock::command(policy),
            Level::Seatbelt => seatbelt::command(policy),
            Level::Off => Command::new(SHELL),
        };
        command.args((*level != Level::Off).then_some(SHELL)).args(["-c", "--"]).args(shell_arguments(text));
        self.environment.apply(command.current_dir(folder));
        #[cfg(target_os = "linux")]
        if *level == Level::Landlock {
            command.envs(landlock::spare_temp_folder(policy).map(|folder| ("TMPDIR", folder)));
        }
        command
    }
}

/// The command itself, or if it is too long for one argument, its pieces and a command that joins them.
fn shell_arguments(mut text: &str) -> Vec<String> {
    if text.len() <= MAX_ARGUMENT_BYTES {
        return vec![text.into()];
    }
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(MAX_ARGUMENT_BYTES));
        pieces.push(piece.to_owned());
        text = rest;
    }
    let joined: Vec<_> = (1..=pieces.len()).map(|number| format!("${{{number}}}")).collect();
    iter::once(format!("eval \"set --; {}\"", joined.concat())).chain([SHELL.into()]).chain(pieces).collect()
}
