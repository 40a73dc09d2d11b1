//! `countersign apps classify`.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, anyhow, bail};
use countersign_gateway::Secrets;
use countersign_tools::{AppSettings, Unauthorized};
use countersign_types::unicode::one_line;
use rmcp::model::Tool;

use super::{proposal::propose, toolbox_for};
use crate::{
    admin::link::{Http, Link},
    config::{self, WorkspaceConfig},
    remote::block_on,
    say, whereabouts,
};

const ERROR_CHARS: usize = 500;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    /// Its name in the configuration
    app: String,
    #[command(flatten)]
    config: config::Options,
    /// The workspace, if several have an app of that name
    #[arg(long, env = "COUNTERSIGN_WORKSPACE", value_name = "NAME")]
    workspace: Option<String>,
    /// The sandbox to start the app in, whatever the file says
    #[arg(long, env = "COUNTERSIGN_SANDBOX", value_name = "KIND")]
    sandbox: Option<countersign_tools::SandboxChoice>,
}

pub(super) fn run(options: &Options) -> anyhow::Result<()> {
    countersign_tools::shield_process().context("the process cannot be hidden from the app")?;
    let workspaces = config::load(&options.config.sources()?, &options.config.data_dir()?)?;
    let chosen = workspaces.iter().filter(|one| options.workspace.as_ref().is_none_or(|name| one.name == *name));
    let found = chosen.filter_map(|one| Some((one, one.apps.iter().find(|app| app.name == options.app)?)));
    let (workspace, app) = match found.collect::<Vec<_>>()[..] {
        [only] => only,
        [] => bail!("there is no app named {:?}: `countersign apps` lists those that are configured", options.app),
        _ => bail!("several workspaces have that app: choose one with --workspace"),
    };
    let secrets = Secrets::new(workspaces.iter().flat_map(|workspace| &workspace.secrets))?;
    let tools = block_on(list(options, workspace, app)).map_err(|error| {
        let mut reason = format!("{error:#}");
        secrets.scrub(&mut reason);
        anyhow!("the tools of {} cannot be listed: {}", app.name, one_line(&reason, ERROR_CHARS))
    })?;
    say(propose(app, tools, &secrets));
    Ok(())
}

async fn list(options: &Options, workspace: &WorkspaceConfig, app: &AppSettings) -> anyhow::Result<Vec<Tool>> {
    match toolbox_for(workspace, app, options.sandbox)?.list(&app.name).await {
        Err(error) if error.is::<Unauthorized>() && app.connect_tool().is_some() => {
            ask_gateway(&options.config.data_dir()?, &workspace.name, &app.name).await
        }
        listed => listed.map_err(|error| anyhow!(error)),
    }
}

/// Only the gateway may use an account, since a refresh made here could void its tokens.
async fn ask_gateway(data_dir: &Path, workspace: &str, app: &str) -> anyhow::Result<Vec<Tool>> {
    const REMEDY: &str = "it wants a sign-in: have the sponsor connect it from chat, and keep the gateway running";
    let origin = whereabouts::all(data_dir).pop_first().context(REMEDY)?;
    let link = Link::over_http(Http::new(origin, data_dir, true)?, workspace.into());
    let mut connected: HashMap<String, _> = link.get("connected-apps", ()).await?;
    connected.remove(app).context(REMEDY)
}
