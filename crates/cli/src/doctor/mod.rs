//! `countersign doctor`.

mod chat;
mod gateways;
mod machine;
pub(crate) mod models;
pub(crate) mod report;
mod workspace;

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, ensure};
use countersign_channel::Finding;
use countersign_gateway::Secrets;
use countersign_tools::{Neighbours, SandboxChoice};
use futures_util::{StreamExt, stream};

use self::{gateways::Gateways, report::Report, workspace::Visit};
use crate::{admin::Target, config::Survey, remote::block_on, stores::Stores};

const WORKSPACES_AT_ONCE: usize = 16;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Say why the running gateway ignores messages: all, or those of one channel, chat or identity
    #[arg(long, value_name = "WHERE", num_args = 0..=1, default_missing_value = "")]
    chat: Option<String>,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    deadline: Deadline,
    /// The sandbox for every agent, whatever the file says
    #[arg(long, env = "COUNTERSIGN_SANDBOX", value_name = "KIND")]
    sandbox: Option<SandboxChoice>,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Deadline {
    /// How long each check may take
    #[arg(long, default_value = "1m", value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

impl Deadline {
    async fn meet<T>(self, work: impl Future<Output = T>) -> Result<T, Finding> {
        tokio::time::timeout(self.timeout, work).await.map_err(|_| {
            let waited = humantime::format_duration(self.timeout);
            Finding::fault(format_args!("no answer within {waited}: check that it is up, or give a longer --timeout"))
        })
    }

    pub(crate) async fn check(self, check: impl Future<Output = Vec<Finding>>) -> Vec<Finding> {
        self.meet(check).await.unwrap_or_else(|late| vec![late])
    }
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    countersign_tools::shield_process().context("the process cannot be hidden from the apps that it tries")?;
    let report = match &options.chat {
        Some(place) => block_on(chat::explain(options, place))?,
        None => examine(options)?,
    };
    report.conclude(options.target.json, options.strict)
}

fn examine(options: &Options) -> anyhow::Result<Report> {
    let Options { target, deadline, .. } = options;
    let data_dir = target.config.data_dir()?;
    let (survey, neighbours) = (Survey::of(target.config.sources()?, &data_dir), Neighbours::default());
    survey.fence(&neighbours);
    let mut report = Report::new(Secrets::new(survey.workspaces.values().flatten().flat_map(|file| &file.secrets))?);
    let stores = Stores::new(&target.config);
    if let Err(error) = &stores {
        report.add(None, "database", [Finding::fault(format_args!("{error:#}. Check --database-url"))]);
    }
    report.add(None, "disk", [machine::disk(&data_dir)]);

    block_on(async {
        let gateways = Gateways::find(target, &data_dir, *deadline).await;
        report.add(None, "gateway", gateways.troubles.clone());
        let mut files: BTreeMap<_, _> = survey.workspaces.iter().map(|(name, file)| (name, Some(file))).collect();
        if files.is_empty() {
            files.extend(gateways.serving.keys().map(|name| (name, None)));
        }
        files.retain(|name, _| target.wanted().is_none_or(|wanted| wanted == *name));
        ensure!(
            !files.is_empty() || !gateways.troubles.is_empty(),
            "there is no such workspace to examine: give --config as you do to `serve`, or make a file with `countersign init`"
        );
        let visit = Visit { options, gateways: &gateways, stores: stores.as_ref().ok(), neighbours: &neighbours };
        let mut visits = stream::iter(files)
            .map(async |(name, file)| (name, visit.examine(name, file).await))
            .buffered(WORKSPACES_AT_ONCE);
        while let Some((name, subjects)) = visits.next().await {
            for (subject, findings) in subjects {
                report.add(Some(name), &subject, findings);
            }
        }
        Ok(report)
    })
}
