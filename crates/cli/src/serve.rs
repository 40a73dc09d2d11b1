//! `countersign serve`.

use std::{fs::DirBuilder, net::SocketAddr, os::unix::fs::DirBuilderExt, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use countersign_gateway::{Neighbourhood, Secrets};
use countersign_server::{Connections, Server};
use countersign_store::{Database, Node};
use countersign_tools::SandboxChoice;
use secrecy::SecretString;
use tokio::{net::TcpListener, sync::mpsc};
use tracing::level_filters::LevelFilter;

use crate::{
    admin_token,
    config::{self, Survey},
    demo::Demo,
    fleet::{Fleet, Site},
    logging, public_url, say,
    signals::{Signal, Signals},
    stores::Stores,
    telemetry::Telemetry,
    whereabouts,
    workspace::Host,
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
    /// With a database, the address at which the other nodes reach this one [default: the listening address]
    #[arg(long, env = "COUNTERSIGN_NODE_URL", value_name = "URL", value_parser = public_url::parse)]
    node_url: Option<String>,
    /// With a database, how long this node may be silent before the others take its workspaces
    #[arg(long, env = "COUNTERSIGN_LEASE", default_value = "10s", value_name = "TIME", value_parser = lease)]
    lease: Duration,
    /// How long running turns get to finish, on a stop or a reload
    #[arg(long, env = "COUNTERSIGN_GRACE", default_value = "20s", value_name = "TIME")]
    #[arg(value_parser = humantime::parse_duration)]
    grace: Duration,
    /// The sandbox for every agent, whatever the file says: auto, bubblewrap, landlock or off
    #[arg(long, env = "COUNTERSIGN_SANDBOX", value_name = "KIND")]
    sandbox: Option<SandboxChoice>,
    /// How much to log: error, warn, info or debug
    #[arg(long, env = "COUNTERSIGN_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
    /// How to write the log
    #[arg(long, env = "COUNTERSIGN_LOG_FORMAT", default_value = "text", value_name = "FORMAT", ignore_case = true)]
    log_format: logging::Format,
}

fn lease(text: &str) -> Result<Duration, &'static str> {
    let sane = Duration::from_secs(1)..=Duration::from_hours(1);
    humantime::parse_duration(text).ok().filter(|lease| sane.contains(lease)).ok_or("write a time from 1s to 1h")
}

impl Options {
    /// Reads the files as they are now. With none, it is the demonstration.
    fn survey(&self, demo: Option<&Demo>) -> anyhow::Result<Survey> {
        let mut sources = self.config.sources()?;
        sources.extend(demo.map(|demo| demo.source(&self.config.agent)));
        Ok(Survey::of(sources, &self.config.data_dir()?))
    }
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    countersign_tools::shield_process().context("the process cannot be hidden from the commands that it runs")?;
    let data_dir = options.config.data_dir()?;
    let demo = options.config.sources()?.is_empty().then(Demo::new);
    ensure!(
        demo.is_none() || options.listen.ip().is_loopback(),
        "no channel is configured, and the demonstration runs only on loopback: give --config, or set a token such as TELEGRAM_BOT_TOKEN"
    );
    let survey = options.survey(demo.as_ref())?;
    let mistakes: Option<Vec<_>> = survey.workspaces.values().map(|recipe| recipe.as_ref().err().cloned()).collect();
    if let Some(mistakes) = mistakes {
        bail!(mistakes.join("\n"));
    }
    let stores = Stores::new(&options.config)?;

    let created = DirBuilder::new().recursive(true).mode(0o700).create(&data_dir);
    created.with_context(|| format!("the data folder {} cannot be created", data_dir.display()))?;
    let admin_token = admin_token::find_or_make(&data_dir)?;
    let password = stores.database.as_ref().and_then(Database::password).map(SecretString::from);
    let secrets = Arc::new(Secrets::new(password.iter().chain([&admin_token]))?);
    logging::start(options.log, options.log_format, Arc::clone(&secrets));

    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let served = runtime.block_on(serve(options, survey, stores, admin_token, secrets, demo));
    runtime.shutdown_timeout(Duration::from_secs(2));
    served
}

async fn serve(
    options: &Options,
    survey: Survey,
    stores: Stores,
    admin_token: SecretString,
    secrets: Arc<Secrets>,
    demo: Option<Demo>,
) -> anyhow::Result<()> {
    let mut signals = Signals::listen()?;
    let listener = TcpListener::bind(options.listen).await;
    let listener =
        listener.with_context(|| format!("{} cannot be listened on (choose another with --listen)", options.listen))?;
    let address = listener.local_addr()?;
    let public_url = options.public_url.clone().unwrap_or_else(|| public_url::local(address));
    let node_url = options.node_url.clone().unwrap_or_else(|| public_url::local(address));

    let data_dir = options.config.data_dir()?;
    let _note = whereabouts::announce(&data_dir, &node_url)
        .inspect_err(|error| tracing::warn!(%error, "the admin's commands will need --url: no address could be left"));
    let node = stores.database.as_ref().map(|database| Node::join(database, Some(node_url), options.lease, &data_dir));
    let demo = demo.map(Arc::new);
    let telemetry = Telemetry::start(&secrets);
    let host = Host {
        telemetry: telemetry.clone(),
        neighbourhood: Neighbourhood::default(),
        address,
        public_url: public_url.clone(),
        demo: demo.clone(),
        sandbox: options.sandbox,
        secrets,
    };
    let site = Arc::new(Site::new(host, stores, node.transpose()?, options.grace));
    let (reloads, mut reloads_wanted) = mpsc::channel(1);
    let server = Server {
        workspaces: Arc::clone(&site.workspaces),
        reloads,
        metrics: telemetry.metrics,
        admin_token,
        public_url,
    };

    let life = async {
        let mut fleet = Fleet::start(Arc::clone(&site), survey).await?;
        if let Some(file) = admin_token::file(&data_dir) {
            say(format_args!("The admin token is in {}", file.display()));
        }
        say(format_args!("Countersign is listening on http://{address}"));
        loop {
            let asker = tokio::select! {
                Some(asker) = reloads_wanted.recv() => Some(asker),
                signal = signals.next() => if signal == Signal::Reload { None } else { break },
                fault = site.collapse() => bail!(fault),
            };
            let result = fleet.reload(options.survey(demo.as_deref())).await;
            asker.map(|asker| asker.send(result));
        }
        drop(reloads_wanted);
        tracing::info!(grace = ?options.grace, "stopping");
        tokio::select! {
            () = fleet.stop() => Ok(()),
            () = signals.stop() => bail!("stopped at once, on a second signal"),
        }
    };
    let connections = Connections::default();
    let ended = tokio::select! {
        never = connections.serve(listener, Arc::new(server).routes()) => match never {},
        never = site.watch_database() => match never {},
        ended = life => ended,
    };
    connections.close().await;
    #[cfg(feature = "traces")]
    if let Some(traces) = telemetry.traces {
        tokio::task::spawn_blocking(move || traces.finish()).await.ok();
    }
    ended
}
