//! `countersign serve`.

use std::{fs::DirBuilder, net::SocketAddr, os::unix::fs::DirBuilderExt, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
use countersign_gateway::Secrets;
use countersign_server::{Connections, Server, Standing, Workspaces};
use countersign_tools::SandboxChoice;
use futures_util::future::{join_all, select_all};
use secrecy::SecretString;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tracing::level_filters::LevelFilter;

use crate::{
    admin_token,
    config::{self, WorkspaceConfig},
    demo::Demo,
    logging, public_url, say,
    stores::Stores,
    whereabouts,
    workspace::{self, Host},
};

/// The gateway waits far more than it works, and each worker costs memory.
const MOST_WORKERS: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    config: config::Options,
    /// The address to serve HTTP on
    #[arg(long, env = "COUNTERSIGN_LISTEN", default_value = "127.0.0.1:8787", value_name = "ADDR")]
    listen: SocketAddr,
    /// The address at which browsers reach the gateway, for links [default: the listening address]
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL", value_parser = public_url::parse)]
    public_url: Option<String>,
    /// The sandbox for every agent, whatever the file says: auto, bubblewrap, landlock or off
    #[arg(long, env = "COUNTERSIGN_SANDBOX", value_name = "KIND")]
    sandbox: Option<SandboxChoice>,
    /// How much to log: error, warn, info or debug
    #[arg(long, env = "COUNTERSIGN_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    countersign_tools::shield_process().context("the process cannot be hidden from the commands that it runs")?;
    let data_dir = options.config.data_dir()?;
    let mut sources = options.config.sources()?;
    let demo = sources.is_empty().then(Demo::new);
    ensure!(
        demo.is_none() || options.listen.ip().is_loopback(),
        "no channel is configured, and the demonstration runs only on loopback: give --config, or set a token such as TELEGRAM_BOT_TOKEN"
    );
    sources.extend(demo.as_ref().map(|demo| demo.source(&options.config.agent)));
    let workspaces = config::load(&sources, &data_dir)?;

    let created = DirBuilder::new().recursive(true).mode(0o700).create(&data_dir);
    created.with_context(|| format!("the data folder {} cannot be created", data_dir.display()))?;
    let admin_token = admin_token::find_or_make(&data_dir)?;
    let secrets =
        Arc::new(Secrets::new(workspaces.iter().flat_map(|workspace| &workspace.secrets).chain([&admin_token]))?);
    logging::start(options.log, Arc::clone(&secrets));

    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let served = runtime.block_on(serve(options, workspaces, admin_token, &secrets, demo));
    runtime.shutdown_timeout(Duration::from_secs(2));
    served
}

async fn serve(
    options: &Options,
    configs: Vec<WorkspaceConfig>,
    admin_token: SecretString,
    secrets: &Arc<Secrets>,
    demo: Option<Demo>,
) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = TcpListener::bind(options.listen).await;
    let listener =
        listener.with_context(|| format!("{} cannot be listened on (choose another with --listen)", options.listen))?;
    let address = listener.local_addr()?;
    let public_url = options.public_url.clone().unwrap_or_else(|| public_url::local(address));

    let host = Host {
        address,
        public_url: public_url.clone(),
        demo: demo.map(Arc::new),
        sandbox: options.sandbox,
        secrets: Arc::clone(secrets),
    };
    let stores = Stores::new(&options.config)?;
    let workspaces = Arc::new(Workspaces::default());
    let mut gateways = Vec::new();
    for config in configs {
        let name = config.name.clone();
        let (stores, workspace) = (stores.clone(), name.clone());
        let started = workspace::start(config, &host, Box::new(move || stores.open(&workspace))).await;
        let gateway = Arc::new(started.with_context(|| format!("the workspace {name} cannot start"))?);
        workspaces.set(&name, Standing::Serving(Arc::clone(&gateway)));
        gateways.push((name, gateway));
    }
    let server = Arc::new(Server { workspaces, admin_token, public_url });
    let _note = whereabouts::announce(&options.config.data_dir()?, &public_url::local(address))
        .inspect_err(|error| tracing::warn!(%error, "the admin's commands will need --url: no address could be left"));
    say(format_args!("Countersign is listening on http://{address}"));

    let connections = Connections::default();
    let broken =
        select_all(gateways.iter().map(|(name, gateway)| Box::pin(async move { (name, gateway.broken().await) })));
    tokio::select! {
        never = connections.serve(listener, Arc::clone(&server).routes()) => match never {},
        ((name, fault), ..) = broken => return Err(anyhow!("the workspace {name} has failed: {fault}")),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopping");
    join_all(gateways.iter().map(|(_, gateway)| gateway.stop())).await;
    connections.close().await;
    Ok(())
}
