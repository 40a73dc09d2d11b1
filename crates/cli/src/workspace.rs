//! Builds one workspace from its configuration, and starts it.

use std::{collections::HashMap, net::SocketAddr, sync::Arc};

use countersign_core::Settings;
use countersign_gateway::{Blueprint, Gateway, Neighbourhood, OpenStore, Secrets};
use countersign_store::Tenure;
use countersign_tools::SandboxChoice;

use crate::{
    config::WorkspaceConfig, crews::Yard, demo::Demo, places::Places, public_url, telemetry::Telemetry,
    welcome::Welcome,
};

/// What the process gives each of its workspaces.
pub(crate) struct Host {
    pub(crate) address: SocketAddr,
    pub(crate) public_url: String,
    /// The sandbox for every agent, whatever its file says.
    pub(crate) sandbox: Option<SandboxChoice>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) telemetry: Telemetry,
    pub(crate) neighbourhood: Neighbourhood,
    pub(crate) demo: Option<Arc<Demo>>,
}

pub(crate) async fn start(
    config: WorkspaceConfig,
    host: &Host,
    open_store: OpenStore,
    tenure: Tenure,
) -> anyhow::Result<Gateway> {
    let &Host { address, sandbox, ref secrets, .. } = host;
    let WorkspaceConfig { name, mut settings, channels, agents, folders, .. } = config;
    settings.public_url = format!("{}/w/{name}", host.public_url);
    let tool_limits = tool_limits(&settings);
    let (places, own_folders) = (Places::of(&folders, &agents), folders.clone());
    let workspace_url = format!("{}/w/{name}", public_url::local(address));
    let yard =
        Arc::new(Yard { sandbox, secrets: Arc::clone(secrets), limits: settings.limits, tool_limits, workspace_url });
    let crews = agents.into_iter().map(|config| Ok((config.name.clone(), yard.crew(config)?)));
    let crews: HashMap<_, _> = crews.collect::<anyhow::Result<_>>()?;
    let toolboxes: Vec<_> = crews.iter().map(|(agent, crew)| (agent.clone(), crew.toolbox.clone())).collect();

    let (welcome, show_pairing_code) = Welcome::new(&name);
    let show_pairing_code = Box::new(show_pairing_code);
    let observer = host.telemetry.observer(&name);
    let blueprint = Blueprint {
        name,
        settings,
        channels,
        crews,
        folders,
        tenure,
        secrets: Arc::clone(secrets),
        observer,
        neighbourhood: host.neighbourhood.clone(),
        show_pairing_code,
    };
    let gateway = Gateway::start(blueprint, open_store).await?;
    if let Err(error) = places.leave_note(&own_folders) {
        tracing::warn!(%error, "the list of folders cannot be written, and a backup needs it");
    }
    welcome.print(&gateway, &host.public_url, host.demo.clone()).await?;

    // Trying a sandbox starts a process, which start-up need not wait for.
    tokio::task::spawn_blocking(move || {
        for (agent, toolbox) in toolboxes {
            match toolbox.sandbox() {
                Ok(sandbox) => tracing::info!(%agent, sandbox, "ready to run commands"),
                Err(error) => tracing::warn!(%agent, "{error}"),
            }
        }
    });
    Ok(gateway)
}

pub(crate) fn tool_limits(Settings { timeouts, limits, .. }: &Settings) -> countersign_tools::Limits {
    countersign_tools::Limits {
        command_time: timeouts.command,
        output_bytes: limits.output.as_u64(),
        action_bytes: limits.action.as_u64(),
        file_bytes: limits.attachment.as_u64(),
    }
}
