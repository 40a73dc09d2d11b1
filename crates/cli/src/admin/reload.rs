//! `countersign reload`.

use anyhow::ensure;
use countersign_server::Reloaded;

use super::link::Http;
use crate::{config, public_url, remote::block_on, say, whereabouts};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A gateway's address [default: each one that is running on the data folder]
    #[arg(long, env = "COUNTERSIGN_ADMIN_URL", value_parser = public_url::parse)]
    url: Option<String>,
    #[command(flatten)]
    config: config::Options,
}

impl Options {
    /// One node at a time, and no further than the first that refuses.
    pub(super) fn run(&self) -> anyhow::Result<()> {
        let data_dir = self.config.data_dir()?;
        let origins = self.url.clone().map_or_else(|| whereabouts::all(&data_dir), |url| [url].into());
        ensure!(!origins.is_empty(), "no gateway is running on {}: give --data-dir or --url", data_dir.display());
        let mut failures = Vec::new();
        for origin in &origins {
            if origins.len() > 1 {
                say(format_args!("At {origin}"));
            }
            let gateway = Http::new(origin.clone(), &data_dir, self.url.is_none())?;
            let Reloaded { added, changed, removed, failed } = block_on(gateway.reload())?;
            let done = [("Added", added), ("Changed", changed), ("Removed", removed)];
            if done.iter().all(|(_, names)| names.is_empty()) {
                say("Nothing has changed.");
            }
            for (what, names) in done.iter().filter(|(_, names)| !names.is_empty()) {
                say(format_args!("{what}: {}", names.join(", ")));
            }
            failures.extend(failed.iter().map(|(name, why)| format!("{name}: {why}")));
        }
        ensure!(failures.is_empty(), "not every workspace runs as its file says\n{}", failures.join("\n"));
        Ok(())
    }
}
