//! One agent's tools.

use std::{
    io,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use countersign_types::{Action, Clearance, Described, Effect, ShellReading, ToolCall, ToolOutput, ToolSpec};
use serde::Deserialize;

use crate::{
    Grounds, Launch, Launched, Limits, SandboxChoice, ToolError, file,
    instructions::Custody,
    launch,
    layout::{Layout, View},
    paths::{self, Resolved},
    process::{self, Launcher},
    sandbox::{Policy, Sandbox},
    script, shell,
};

/// Describes and runs one agent's calls. Clones are the same toolbox.
#[derive(Debug, Clone)]
pub struct Toolbox(Arc<Tools>);

#[derive(Debug)]
pub(crate) struct Tools {
    pub(crate) layout: Layout,
    pub(crate) sandbox: Sandbox,
    pub(crate) custody: Custody,
    pub(crate) limits: Limits,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShellArgs<'a> {
    command: &'a str,
    #[serde(borrow)]
    cwd: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadArgs<'a> {
    path: &'a str,
}

impl Toolbox {
    /// Creates the agent's folder and the shared ones. It does not look for a sandbox yet.
    #[expect(clippy::needless_pass_by_value, reason = "the grounds are built for this one call")]
    pub fn new(grounds: Grounds, sandbox: SandboxChoice, limits: Limits) -> io::Result<Self> {
        let (layout, sandbox) = (Layout::new(&grounds)?, Sandbox::new(sandbox, &grounds.env));
        Ok(Self(Arc::new(Tools { layout, sandbox, custody: Custody::default(), limits })))
    }

    /// Names the sandbox in force. The first call blocks while it finds one that works.
    pub fn sandbox(&self) -> Result<&'static str, ToolError> {
        Ok(self.0.sandbox.level()?.name())
    }

    /// Starts a long-lived program in the agent's folder, confined as a command is.
    pub async fn launch(&self, program: Launch) -> Result<Launched, ToolError> {
        launch::start(Arc::clone(&self.0), program).await
    }

    /// The names of the tools that are built in.
    pub const BUILT_IN: &[&str] = &[ToolCall::SHELL, ToolCall::READ_FILE];

    /// Every tool here, as a model is offered it.
    pub async fn specs(&self) -> Vec<ToolSpec> {
        std::future::ready(crate::specs::built_in()).await
    }

    /// Like [`Self::describe`], for a call that an outside agent will run itself.
    pub fn describe_outside(&self, call: &ToolCall, attachments: &Path) -> Result<Described, ToolError> {
        self.describe(call, attachments)
    }

    /// Finds out what a call amounts to, and changes nothing. It blocks on the file system.
    pub fn describe(&self, call: &ToolCall, attachments: &Path) -> Result<Described, ToolError> {
        let view = View { layout: &self.0.layout, attachments: &resolve(attachments)? };
        match call.tool.as_str() {
            ToolCall::SHELL => {
                let usage = ToolError::Arguments("a command and, if wanted, a cwd, both as text with no NUL in it");
                let args = ShellArgs::deserialize(&call.args).ok();
                let args = args.filter(|args| is_usable(args.command) && args.cwd.is_none_or(is_usable));
                self.0.describe_shell(view, &args.ok_or(usage)?)
            }
            ToolCall::READ_FILE => {
                let args = ReadArgs::deserialize(&call.args).ok().filter(|args| is_usable(args.path));
                let ReadArgs { path } = args.ok_or(ToolError::Arguments("a path, as text with no NUL in it"))?;
                self.0.check_size(path.len())?;
                file::describe(view, path)
            }
            _ => Err(ToolError::UnknownTool),
        }
    }

    /// Carries out an action that [`Self::describe`] made. Dropping the future ends a command's whole process group.
    pub async fn run(
        &self,
        action: &Action,
        clearance: Clearance,
        attachments: &Path,
    ) -> Result<ToolOutput, ToolError> {
        let (tools, action, attachments) = (Arc::clone(&self.0), action.clone(), attachments.to_owned());
        match action {
            Action::Shell { .. } => {
                let launch = move |launcher: Launcher| tools.run_shell(&action, clearance, &attachments, launcher);
                process::supervise(self.0.limits, launch).await
            }
            Action::Read { path } => {
                let read = tokio::task::spawn_blocking(move || {
                    let view = View { layout: &tools.layout, attachments: &resolve(&attachments)? };
                    file::read(view, path.as_ref(), clearance, tools.limits.file_bytes)
                });
                read.await.map_err(|_| ToolError::Unreadable(io::ErrorKind::Interrupted))?
            }
            _ => Err(ToolError::UnknownTool),
        }
    }
}

impl Tools {
    fn check_size(&self, bytes: usize) -> Result<(), ToolError> {
        let limit = self.limits.action_bytes;
        if bytes as u64 > limit { Err(ToolError::ActionTooLarge(limit)) } else { Ok(()) }
    }

    fn describe_shell(
        &self,
        view: View<'_>,
        &ShellArgs { command, cwd }: &ShellArgs<'_>,
    ) -> Result<Described, ToolError> {
        self.check_size(command.len().max(cwd.map_or(0, str::len)))?;
        let sandbox = self.sandbox.level()?.name();
        let found = shell::survey(view, command, cwd)?;
        let scripts = script::read_all(view, &found.scripts, command.len() as u64, self.limits.action_bytes)?;
        let simple = if scripts.is_empty() { shell::simple(command) } else { None };
        Ok(Described {
            action: Action::Shell { command: command.into(), folder: paths::text_of(&found.folder)?, scripts },
            effect: Effect::Open,
            touches: found.touches,
            shell: Some(ShellReading { simple, parts: found.parts, sandbox }),
        })
    }

    /// Blocks until the command is over.
    fn run_shell(
        &self,
        action: &Action,
        clearance: Clearance,
        attachments: &Path,
        launcher: Launcher,
    ) -> Result<process::Ending, ToolError> {
        let Action::Shell { command, folder, scripts } = action else { return Err(ToolError::UnknownTool) };
        let view = View { layout: &self.layout, attachments: &resolve(attachments)? };
        // Describing it again also catches a link that now leads to another script.
        if self.describe_shell(view, &ShellArgs { command, cwd: Some(folder) })?.action != *action {
            return Err(ToolError::Changed);
        }
        if !Path::new(folder).is_dir() {
            return Err(ToolError::NoSuchFolder);
        }
        let level = self.sandbox.level()?;
        // First, so that nothing which another command has just planted is taken for the sponsor's.
        let mut undone = self.custody.put_back();
        let policy = Policy::new(view, clearance, level);
        let visit = if clearance.sponsor {
            let texts: Vec<_> =
                scripts.iter().filter_map(|script| script.text.as_deref()).chain([&**command]).collect();
            self.custody.admit_sponsor(policy.protectable(), &texts)
        } else {
            self.custody.admit_other(policy.unprotected())?
        };
        let status = launcher.run(self.sandbox.command(level, &policy, command, folder.as_ref()));
        undone.extend(visit.leave());
        Ok(process::Ending { status: status.map_err(ToolError::launch)?, remarks: undone })
    }
}

fn is_usable(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains('\0')
}

pub(crate) fn resolve(attachments: &Path) -> Result<PathBuf, ToolError> {
    Ok(Resolved::of(&path::absolute(attachments).map_err(ToolError::launch)?).path)
}
