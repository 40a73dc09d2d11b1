//! Which workspace a command is for, and how it is reached.

use anyhow::{bail, ensure};

use super::{
    link::{Http, Link},
    screen::Screen,
};
use crate::{config, public_url, remote::block_on, stores::Stores, whereabouts};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_args = |flag| {
    let is_about_a_model = flag.get_long().is_some_and(|name| name.contains("model"));
    flag.global(true).hide(is_about_a_model).help_heading("Workspace")
})]
pub(crate) struct Target {
    /// The workspace [default: the only one, or the one that --config names]
    #[arg(long, short, env = "COUNTERSIGN_WORKSPACE", value_name = "NAME")]
    workspace: Option<String>,
    /// A gateway's address [default: the one that is running on the data folder, if any is]
    #[arg(long, env = "COUNTERSIGN_ADMIN_URL", value_parser = public_url::parse)]
    pub(crate) url: Option<String>,
    #[command(flatten)]
    pub(crate) config: config::Options,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

pub(super) enum Reached {
    Running(Link),
    Stopped(Stores),
}

impl Target {
    pub(super) fn run(&self, work: impl AsyncFnOnce(&Link, Screen) -> anyhow::Result<()> + Send) -> anyhow::Result<()> {
        let screen = self.screen();
        match self.reach()? {
            (_, Reached::Running(link)) => block_on(work(&link, screen)),
            (workspace, Reached::Stopped(stores)) => {
                Link::at_rest(&stores, &workspace, async |link| work(link, screen).await)
            }
        }
    }

    pub(super) fn screen(&self) -> Screen {
        Screen { json: self.json }
    }

    pub(super) fn gateway(&self) -> anyhow::Result<Option<Http>> {
        let data_dir = self.config.data_dir()?;
        let origin = self.url.clone().or_else(|| whereabouts::all(&data_dir).pop_first());
        origin.map(|origin| Http::new(origin, &data_dir, self.url.is_none())).transpose()
    }

    /// The workspace's name, and the way to it.
    pub(super) fn reach(&self) -> anyhow::Result<(String, Reached)> {
        if let Some(gateway) = self.gateway()? {
            let workspace = self.choose(block_on(gateway.workspaces())?, "the gateway")?;
            return Ok((workspace.clone(), Reached::Running(Link::over_http(gateway, workspace))));
        }
        let stores = Stores::new(&self.config)?;
        let place = format!("the data folder {}", self.config.data_dir()?.display());
        Ok((self.choose(stores.names()?, &place)?, Reached::Stopped(stores)))
    }

    pub(crate) fn wanted(&self) -> Option<&str> {
        self.workspace.as_deref().or(self.config.workspace())
    }

    fn choose(&self, mut names: Vec<String>, place: &str) -> anyhow::Result<String> {
        names.sort();
        let all = names.join(", ");
        match (self.wanted(), names.as_slice()) {
            (_, []) => bail!("{place} has no workspace: run `countersign serve` first, or give --data-dir or --url"),
            (None, [only]) => Ok(only.clone()),
            (None, _) => bail!("{place} has several workspaces ({all}): choose one with --workspace"),
            (Some(wanted), names) => {
                ensure!(names.iter().any(|name| name == wanted), "{place} has no workspace {wanted:?}, only {all}");
                Ok(wanted.into())
            }
        }
    }
}
