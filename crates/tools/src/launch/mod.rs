//! Starting a program that lives on and is spoken to over its standard input and output.

mod errors;
mod output;

use std::{
    fs::DirBuilder,
    io,
    os::unix::fs::DirBuilderExt,
    path::{self, PathBuf},
    process::Command,
    sync::Arc,
};

use countersign_types::Clearance;
use secrecy::{ExposeSecret, SecretString};
use tokio::{net::unix::pipe, sync::oneshot};

pub use self::output::ProcessOutput;
use crate::{
    ToolError,
    layout::View,
    process::{self, KillOnDrop, Launcher},
    sandbox::Policy,
    toolbox::{self, Tools},
};

#[derive(Debug, Clone)]
pub struct Launch {
    /// What the log calls it.
    pub name: String,
    /// The program, which is looked for on the `PATH`, and its arguments.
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
    switch: KillOnDrop,
}

impl Process {
    pub fn has_ended(&self) -> bool {
        self.switch.0.has_ended()
    }
}

pub(crate) async fn start(tools: Arc<Tools>, program: Launch) -> Result<Launched, ToolError> {
    let pipe = || io::pipe().map_err(ToolError::launch);
    let ((its_input, stdin), (stdout, its_output), (stderr, its_errors)) = (pipe()?, pipe()?, pipe()?);
    let receiver = |end: io::PipeReader| pipe::Receiver::from_owned_fd(end.into()).map_err(ToolError::launch);
    let (stdout, stderr) = (receiver(stdout)?, receiver(stderr)?);
    let stdin = pipe::Sender::from_owned_fd(stdin.into()).map_err(ToolError::launch)?;
    tokio::spawn(errors::log(program.name.clone(), stderr));

    let (line_bytes, (ready, prepared)) = (program.line_bytes, oneshot::channel());
    let streams = [its_input.into(), its_output.into(), its_errors.into()];
    let (switch, outcome) = process::attend(streams, move |launcher| run(&tools, &program, launcher, ready))?;
    if prepared.await.is_err() {
        outcome.await.map_err(|gone| ToolError::launch(io::Error::other(gone)))??;
    }
    let stdout = ProcessOutput::new(stdout, line_bytes, switch.0.clone());
    Ok(Launched { stdin, stdout, process: Process { switch } })
}

/// Blocks until the program is over.
fn run(tools: &Tools, program: &Launch, launcher: Launcher, ready: oneshot::Sender<()>) -> Result<(), ToolError> {
    tools.custody.put_back();
    let (command, policy) = prepare(tools, program)?;
    let visit = (!program.clearance.sponsor).then(|| tools.custody.admit_other(policy.unprotected())).transpose()?;
    ready.send(()).ok();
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
    let mut policy = Policy::new(view, program.clearance, level);
    for folder in &program.writable {
        policy.open(&private.create(folder).and_then(|()| path::absolute(folder)).map_err(ToolError::launch)?);
    }
    let mut command = tools.sandbox.command(level, &policy, r#"exec "$@""#, &tools.layout.folder);
    command.arg(&program.name).args(&program.argv);
    command.envs(program.env.iter().map(|(name, value)| (name, value.expose_secret())));
    Ok((command, policy))
}
