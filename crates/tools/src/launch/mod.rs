//! Starting a program that lives on and is spoken to over its standard input and output.

mod errors;
mod footing;
mod output;

use std::{
    fs::DirBuilder,
    io,
    os::unix::fs::DirBuilderExt,
    path::{self, PathBuf},
    process::Command,
    sync::Arc,
};

use countersign_types::{Clearance, Zone};
use rustix::fs::Mode;
use secrecy::{ExposeSecret, SecretString};
use tokio::{net::unix::pipe, sync::oneshot};

pub use self::output::ProcessOutput;
use crate::{
    ToolError,
    layout::View,
    paths,
    process::{self, KillOnDrop, Launcher},
    sandbox::{Covered, Policy},
    toolbox::{self, Tools},
};

#[derive(Debug, Clone)]
pub struct Launch {
    /// What the log calls it.
    pub name: String,
    /// The program, which is looked for on the `PATH`, and its arguments. None may be a file of the agent's own.
    pub argv: Vec<String>,
    /// Added to the allow-listed variables, or put in their place. They appear on no command line.
    pub env: Vec<(String, SecretString)>,
    pub clearance: Clearance,
    /// The conversation's attachments, which it may read.
    pub attachments: PathBuf,
    /// Folders inside the hidden data folder that it may use all the same. Missing ones are created.
    pub writable: Vec<PathBuf>,
    /// A longer line on its standard output ends it.
    pub line_bytes: usize,
}

/// A program that is missing, or fails at once, shows as the end of `stdout`, and the log has its last words.
#[derive(Debug)]
pub struct Launched {
    pub stdin: pipe::Sender,
    pub stdout: ProcessOutput,
    pub process: Process,
}

/// Dropping this ends the program and all its children, and so does the gateway's death.
#[derive(Debug)]
pub struct Process {
    pub(crate) switch: KillOnDrop,
    covered: Covered,
}

/// When the instructions are kept from a program that is not the sponsor's, where its sandbox cannot do that.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Watch {
    Throughout,
    /// Around each call. A watch with no end would undo the admin's own edits.
    ByCaller,
}

impl Process {
    pub fn has_ended(&self) -> bool {
        self.switch.0.has_ended()
    }

    /// Whether a file that it must not reach was created or replaced since it started, which its sandbox may miss.
    pub fn is_outdated(&self) -> bool {
        self.covered.has_changed()
    }
}

pub(crate) async fn start(tools: Arc<Tools>, program: Launch, watch: Watch) -> Result<Launched, ToolError> {
    let pipe = || io::pipe().map_err(ToolError::launch);
    let ((its_input, stdin), (stdout, its_output), (stderr, its_errors)) = (pipe()?, pipe()?, pipe()?);
    let receiver = |end: io::PipeReader| pipe::Receiver::from_owned_fd(end.into()).map_err(ToolError::launch);
    let (stdout, stderr) = (receiver(stdout)?, receiver(stderr)?);
    let stdin = pipe::Sender::from_owned_fd(stdin.into()).map_err(ToolError::launch)?;
    tokio::spawn(errors::log(program.name.clone(), stderr));

    let (line_bytes, (ready, prepared)) = (program.line_bytes, oneshot::channel());
    let streams = [its_input.into(), its_output.into(), its_errors.into()];
    let (switch, outcome) = process::attend(streams, move |launcher| run(&tools, &program, watch, launcher, ready))?;
    let Ok(covered) = prepared.await else {
        let failure = outcome.await.ok().and_then(Result::err);
        return Err(failure.unwrap_or_else(|| ToolError::launch(io::ErrorKind::Interrupted.into())));
    };
    let stdout = ProcessOutput::new(stdout, line_bytes, switch.0.clone());
    Ok(Launched { stdin, stdout, process: Process { switch, covered } })
}

/// Blocks until the program is over.
fn run(
    tools: &Tools,
    program: &Launch,
    watch: Watch,
    launcher: Launcher,
    ready: oneshot::Sender<Covered>,
) -> Result<(), ToolError> {
    tools.custody.put_back();
    let (command, policy) = prepare(tools, program)?;
    let is_watched = watch == Watch::Throughout && !program.clearance.sponsor;
    let visit = is_watched.then(|| tools.custody.admit_other(policy.unprotected())).transpose()?;
    ready.send(policy.covered()).ok();
    let status = launcher.run(command);
    if let Some(visit) = visit {
        visit.leave();
    }
    let status = status.map_err(ToolError::launch)?;
    tracing::info!(program = program.name, %status, "a program has ended");
    Ok(())
}

fn prepare(tools: &Tools, program: &Launch) -> Result<(Command, Policy), ToolError> {
    let level = tools.sandbox.level()?;
    let view = View { layout: &tools.layout, attachments: &toolbox::resolve(&program.attachments)? };
    // Attachments that come later can only be seen in a folder that was there at the start.
    let mut private = DirBuilder::new();
    private.recursive(true).mode(0o700).create(view.attachments).map_err(ToolError::launch)?;
    // And notes that are written later can only be hidden if their file was.
    for (notes, _) in tools.layout.places.iter().filter(|(_, zone)| *zone == Zone::Notes) {
        paths::make_parent(notes)
            .and_then(|(folder, name)| paths::create_in(folder, &name, Mode::RUSR | Mode::WUSR))
            .ok();
    }
    let mut policy = Policy::new(view, program.clearance, level);
    for folder in &program.writable {
        policy.open(&private.create(folder).and_then(|()| path::absolute(folder)).map_err(ToolError::launch)?);
    }
    let empty = toolbox::resolve(&tools.empty_folder)?;
    private.create(&empty).map_err(ToolError::launch)?;
    policy.show(&empty);
    let mut command = tools.sandbox.command(level, &policy, r#"exec "$@""#, &footing::start_folder(view, &empty));
    command.arg(&program.name);
    for word in &program.argv {
        command.arg(footing::argument(view, word)?);
    }
    command.envs(program.env.iter().map(|(name, value)| (name, value.expose_secret())));
    footing::narrow_search_path(view, &mut command);
    Ok((command, policy))
}
