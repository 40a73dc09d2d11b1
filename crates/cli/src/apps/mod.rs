//! `countersign apps`.

mod classify;
pub(crate) mod presets;
mod proposal;

use anyhow::Context;
use countersign_tools::{AppSettings, Grounds, SandboxChoice, Server, Toolbox};

use crate::{
    config::{self, WorkspaceConfig},
    say, workspace,
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Options {
    #[command(flatten)]
    config: config::Options,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Connect to an app, and print configuration for the tools that are not yet classified
    Classify(classify::Options),
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    if let Some(Command::Classify(options)) = &options.command {
        return classify::run(options);
    }
    for workspace in config::load(&options.config.sources()?, &options.config.data_dir()?)? {
        say(format_args!("Apps in {}:{}", workspace.name, if workspace.apps.is_empty() { " none" } else { "" }));
        for app in &workspace.apps {
            say(format_args!("  {:<18}{}", app.name, summary(app, &workspace)));
        }
        say("");
    }
    say("Presets:");
    for (name, preset) in presets::all() {
        say(format_args!("  {name:<18}{}", preset.about));
    }
    Ok(())
}

/// It leaves out the address and the arguments, which may hold a key.
fn summary(app: &AppSettings, workspace: &WorkspaceConfig) -> String {
    let kind = match &app.server {
        Server::Command { .. } => "by command",
        Server::Url { token: Some(_), .. } => "by URL, with a token",
        Server::Url { oauth: Some(_), .. } => "by URL, with a sign-in",
        Server::Url { .. } => "by URL",
    };
    let classified = app.tools.len() + app.preset.keys().filter(|tool| !app.tools.contains_key(*tool)).count();
    let users = workspace.agents.iter().filter(|agent| agent.grounds.apps.iter().any(|used| used.name == app.name));
    let users: Vec<_> = users.map(|agent| agent.name.as_str()).collect();
    let users = if users.is_empty() { "no agent".into() } else { users.join(", ") };
    format!("{kind}; tools classified: {classified}; used by {users}")
}

/// Holds just this app, which starts as it would for the first agent that has it, or else for the first of all.
pub(crate) fn toolbox_for(
    workspace: &WorkspaceConfig,
    app: &AppSettings,
    sandbox: Option<SandboxChoice>,
) -> anyhow::Result<Toolbox> {
    let user = workspace.agents.iter().find(|agent| agent.grounds.apps.iter().any(|used| used.name == app.name));
    let agent = user.or(workspace.agents.first()).context("there is no agent")?;
    let grounds = Grounds { apps: vec![app.clone()], ..agent.grounds.clone() };
    workspace.folders.create().context("the data folder cannot be prepared")?;
    Ok(Toolbox::new(grounds, sandbox.unwrap_or(agent.sandbox), workspace::tool_limits(&workspace.settings))?)
}
