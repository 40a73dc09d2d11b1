//! `countersign check`.

use crate::{config, say};

pub(crate) fn run(options: &config::Options) -> anyhow::Result<()> {
    let data_dir = options.data_dir()?;
    let sources = options.sources()?;
    anyhow::ensure!(
        !sources.is_empty(),
        "there is nothing to check: give --config, or set a token such as TELEGRAM_BOT_TOKEN"
    );
    for workspace in config::load(&sources, &data_dir)? {
        let settings = &workspace.settings;
        let (people, channels, agents) = (settings.people.len(), settings.channels.len(), settings.agents.len());
        say(format_args!("{} is valid (people: {people}, channels: {channels}, agents: {agents})", workspace.name));
    }
    Ok(())
}
