//! One agent's tools.

use std::{
    error::Error,
    io,
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use countersign_types::{Action, Clearance, Described, Effect, ShellReading, ToolCall, ToolOutput, ToolSpec, Zone};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Grounds, Launch, Launched, Limits, OAuth, SandboxChoice, ToolError, Vault,
    apps::Apps,
    arguments::{self, is_usable},
    fetch::{self, Reach},
    files,
    instructions::Custody,
    launch::{self, Watch},
    layout::{Layout, View},
    paths::{self, Resolved},
    process::{self, Launcher},
    sandbox::{Level, Policy, Sandbox},
    script,
    shell::{self, Reads},
    specs,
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
    /// Held from reading a file to replacing it, so that no edit undoes another.
    pub(crate) editing: Mutex<()>,
    /// Nothing is ever put there.
    pub(crate) empty_folder: PathBuf,
    pub(crate) vault: OnceLock<Arc<dyn Vault>>,
    reach: Reach,
    apps: Apps,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShellArgs<'a> {
    command: &'a str,
    #[serde(borrow)]
    cwd: Option<&'a str>,
}

impl<'a> ShellArgs<'a> {
    fn of(args: &'a Value) -> Result<Self, ToolError> {
        let usage = "a command and, if wanted, a cwd, both as text with no NUL in it";
        arguments::read(args, usage, |args: &Self| is_usable(args.command) && args.cwd.is_none_or(is_usable))
    }
}

impl Toolbox {
    /// Creates the agent's folder and the shared ones. It does not look for a sandbox yet, and starts no app.
    pub fn new(grounds: Grounds, sandbox: SandboxChoice, limits: Limits) -> io::Result<Self> {
        Ok(Self(Arc::new(Tools {
            layout: Layout::new(&grounds)?,
            sandbox: Sandbox::new(sandbox, &grounds.env),
            custody: Custody::default(),
            limits,
            editing: Mutex::default(),
            reach: if grounds.fetch_private { fetch::anywhere } else { fetch::is_public },
            vault: OnceLock::new(),
            apps: Apps::new(grounds.apps),
            empty_folder: grounds.no_attachments,
        })))
    }

    /// Names the sandbox in force. The first call blocks while it finds one that works.
    pub fn sandbox(&self) -> Result<&'static str, ToolError> {
        Ok(self.0.sandbox.level()?.name())
    }

    /// Starts a long-lived program in an empty folder, confined as a command is.
    pub async fn launch(&self, program: Launch) -> Result<Launched, ToolError> {
        launch::start(Arc::clone(&self.0), program, Watch::Throughout).await
    }

    /// Every tool here, as a model is offered it. It starts the apps, and leaves out those that are slow to come up.
    pub async fn specs(&self) -> Vec<ToolSpec> {
        specs::built_in().into_iter().chain(self.0.apps.specs(&self.0).await).collect()
    }

    /// Starts the app that a tool belongs to, if any, so that it can be described and no approval is spent on it in vain.
    pub async fn prepare(&self, tool: &str) -> Result<(), ToolError> {
        self.0.apps.prepare(&self.0, tool).await
    }

    /// Whether the tool is an app's that answers from beyond this machine.
    pub fn is_remote(&self, tool: &str) -> bool {
        self.0.apps.is_remote(tool)
    }

    /// Says where the sponsor's accounts are. Until then, no app is connected.
    pub fn keep_accounts_in(&self, vault: Arc<dyn Vault>) {
        self.0.vault.get_or_init(|| vault);
    }

    pub fn oauth(&self, app: &str) -> Option<OAuth> {
        self.0.apps.oauth(app).cloned()
    }

    /// An app's tools as it lists them itself, on a connection that is made for just that.
    pub async fn list(&self, app: &str) -> Result<Vec<rmcp::model::Tool>, Box<dyn Error + Send + Sync>> {
        self.0.apps.list(&self.0, app).await
    }

    /// Like [`Self::describe`], for a call that an outside agent will run itself, in any `cwd` and with no sandbox.
    pub fn describe_outside(&self, call: &ToolCall, attachments: &Path) -> Result<Described, ToolError> {
        let view = View { layout: &self.0.layout, attachments: &resolve(attachments)? };
        let described = match call.tool.as_str() {
            ToolCall::SHELL => self.0.describe_shell(view, &ShellArgs::of(&call.args)?, None),
            ToolCall::FETCH => fetch::describe(&call.args, fetch::anywhere),
            _ => {
                let mut call = call.clone();
                let cwd = call.args.as_object_mut().and_then(|args| args.remove("cwd"));
                let start = view.layout.locate(cwd.as_ref().and_then(Value::as_str).unwrap_or("."));
                files::describe(view, &start, &call).map(|described| match &described.action {
                    // The gateway's own search skips what is hidden. Nothing says that another's does.
                    Action::Search { path, .. } if view.is_above_hidden(path.as_ref()) => {
                        Described { effect: Effect::Open, ..described }
                    }
                    _ => described,
                })
            }
        };
        described.and_then(|described| self.0.bounded(described))
    }

    /// Finds out what a call amounts to, and changes nothing. It blocks on the file system.
    pub fn describe(&self, call: &ToolCall, attachments: &Path) -> Result<Described, ToolError> {
        let tools = &self.0;
        let view = View { layout: &tools.layout, attachments: &resolve(attachments)? };
        let described = match call.tool.as_str() {
            ToolCall::SHELL => tools.describe_shell(view, &ShellArgs::of(&call.args)?, Some(tools.sandbox.level()?)),
            ToolCall::FETCH => fetch::describe(&call.args, tools.reach),
            tool if ToolCall::BUILT_IN.contains(&tool) => files::describe(view, &tools.layout.start(), call),
            _ => tools.check_size(call.args.to_string().len()).and_then(|()| tools.apps.describe(view, call)),
        };
        described.and_then(|described| tools.bounded(described))
    }

    /// Carries out an action that [`Self::describe`] made. Dropping the future ends a command's whole process group.
    ///
    /// `args` are the call's, for what an [`Action::Paths`] leaves out.
    pub async fn run(
        &self,
        action: &Action,
        args: &Value,
        clearance: Clearance,
        attachments: &Path,
    ) -> Result<ToolOutput, ToolError> {
        let (tools, action, attachments) = (Arc::clone(&self.0), action.clone(), attachments.to_owned());
        match &action {
            Action::Shell { .. } => {
                let launch = move |launcher: Launcher| tools.run_shell(&action, clearance, &attachments, launcher);
                process::supervise(self.0.limits, launch).await
            }
            Action::Read { .. } | Action::List { .. } | Action::Search { .. } | Action::Edit { .. } => {
                blocking(move || files::run(&tools, &action, clearance, &attachments)).await
            }
            Action::Other { tool, arguments } if tool == ToolCall::FETCH => {
                Box::pin(fetch::run(&arguments::parse(arguments), tools.reach, tools.limits)).await
            }
            Action::Paths { .. } | Action::Other { .. } => {
                Box::pin(tools.apps.run(&tools, &action, args, clearance)).await
            }
        }
    }
}

impl Tools {
    fn check_size(&self, bytes: usize) -> Result<(), ToolError> {
        let limit = self.limits.action_bytes;
        if bytes as u64 > limit { Err(ToolError::ActionTooLarge(limit)) } else { Ok(()) }
    }

    fn bounded(&self, mut described: Described) -> Result<Described, ToolError> {
        self.check_size(described.action.contents_mut().iter().map(|text| text.len()).sum())?;
        Ok(described)
    }

    /// With no `level`, an outside agent will run it.
    fn describe_shell(
        &self,
        view: View<'_>,
        &ShellArgs { command, cwd }: &ShellArgs<'_>,
        level: Option<&Level>,
    ) -> Result<Described, ToolError> {
        self.check_size(command.len().max(cwd.map_or(0, str::len)))?;
        let found = shell::survey(view, command, cwd)?;
        let scripts = script::read_all(view, &found.scripts, command.len() as u64, self.limits.action_bytes)?;
        let simple = if scripts.is_empty() { shell::simple(command) } else { None };
        let outbound = shell::is_outbound(command, &found.parts, &scripts);
        let least_unconfined = if found.is_above_hidden { Reads::Anywhere } else { Reads::IfNothingIsHiddenBelow };
        let is_kept_to_reading = |reads| level.map_or(reads >= least_unconfined, |level| *level != Level::Off);
        let read_only = scripts.is_empty()
            && found.touches.iter().all(|touch| touch.zone != Zone::Secrets)
            && shell::read_only(command).is_some_and(is_kept_to_reading);
        let sandbox = level.map_or("none", Level::name);
        let action = Action::Shell { command: command.into(), folder: paths::text_of(&found.folder)?, scripts };
        Ok(Described {
            touches: found.touches,
            outbound,
            shell: Some(ShellReading { simple, parts: found.parts, read_only, sandbox }),
            ..Described::new(action, Effect::Open)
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
        let level = self.sandbox.level()?;
        // Describing it again also catches a link that now leads to another script.
        if self.describe_shell(view, &ShellArgs { command, cwd: Some(folder) }, Some(level))?.action != *action {
            return Err(ToolError::Changed);
        }
        if !Path::new(folder).is_dir() {
            return Err(ToolError::NoSuchFolder);
        }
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
        let confined = self.sandbox.command(level, &policy, command, folder.as_ref());
        let status = policy.launch(|| launcher.run(confined));
        undone.extend(visit.leave());
        Ok(process::Ending { status: status.map_err(ToolError::launch)?, remarks: undone })
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    tokio::task::spawn_blocking(work).await.map_err(|panic| ToolError::launch(io::Error::other(panic)))?
}

pub(crate) fn resolve(attachments: &Path) -> Result<PathBuf, ToolError> {
    Ok(Resolved::of(&path::absolute(attachments).map_err(ToolError::launch)?).path)
}
