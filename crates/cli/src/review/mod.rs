//! `countersign review`.

mod cases;
mod report;

use std::{fs, path::PathBuf, sync::Arc};

use anyhow::{Context, anyhow};
use countersign_core::{Objection, objection};
use countersign_gateway::{Reviewer, Secrets};
use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use tracing::level_filters::LevelFilter;

use self::{cases::Labelled, report::Report};
use crate::{config, demo::Demo, logging, say};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Put labelled actions to the reviewer, and report its misses and false alarms
    Eval(Options),
}

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    config: config::Options,
    /// Whose reviewer to use [default: the first agent's that has one]
    #[arg(long = "agent", value_name = "NAME")]
    of_agent: Option<String>,
    /// A file of cases, in the place of the built-in ones
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// How many cases to put at once
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..), value_name = "N")]
    jobs: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Command::Eval(options): &Command) -> anyhow::Result<()> {
    let cases = match &options.cases {
        Some(path) => fs::read_to_string(path)
            .map_err(Into::into)
            .and_then(|text| cases::read(&text))
            .with_context(|| format!("the cases in {} cannot be used", path.display()))?,
        None => cases::read(cases::BUILT_IN)?,
    };
    let mut sources = options.config.sources()?;
    sources.extend(sources.is_empty().then(|| Demo::new().source(&options.config.agent)));
    let workspaces = config::load(&sources, &options.config.data_dir()?)?;
    logging::start(
        LevelFilter::WARN,
        logging::Format::Text,
        Arc::new(Secrets::new(workspaces.iter().flat_map(|it| &it.secrets))?),
    );
    let reviewer = workspaces
        .iter()
        .flat_map(|workspace| &workspace.agents)
        .filter(|agent| options.of_agent.as_ref().is_none_or(|name| agent.name.as_str() == name))
        .find_map(|agent| agent.reviewer.as_deref())
        .context("there is no such agent with a reviewer: give --model, or --config with review = \"model\"")?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let report = runtime.block_on(evaluate(reviewer, &cases, options.jobs.into()))?;
    say(if options.json { serde_json::to_string_pretty(&report)? } else { report.to_string() });
    Ok(())
}

async fn evaluate(reviewer: &Reviewer, cases: &[Labelled], jobs: usize) -> anyhow::Result<Report> {
    let tokens = std::cell::Cell::new(0);
    let count = |more| tokens.set(tokens.get() + more);
    let progress = ProgressBar::new(cases.len() as u64);
    progress.tick();
    let fit = reviewer.is_fit(count).await.map_err(|trouble| anyhow!(objection(Objection::Unassessed(trouble))))?;
    let asked = stream::iter(cases).map(|labelled| reviewer.assess(&labelled.case, count)).buffered(jobs);
    let findings: Vec<_> = asked.inspect(|_| progress.inc(1)).collect().await;
    progress.finish_and_clear();
    Ok(Report::new(fit, tokens.get(), cases.iter().zip(findings)))
}
