//! Every check of one workspace.

use std::{collections::BTreeSet, sync::Arc};

use countersign_channel::{Checkup, Finding, Grade, Recipient};
use countersign_core::{AgentSettings, Settings, admin::AgentView};
use countersign_gateway::{Health, Reviewer};
use countersign_llm::Model;
use countersign_tools::Neighbours;
use futures_util::future::{FutureExt, LocalBoxFuture, join_all};

use super::{
    Options,
    gateways::{Gateways, connection},
    machine, models,
};
use crate::{
    admin::link::Link,
    config::{Recipe, WorkspaceConfig},
    stores::Stores,
};

const NO_FILE: &str = "only the running gateway was asked: for the other checks, give --config and the variables as you \
                       do to `serve`";
const NO_SPONSOR: &str = "it has no sponsor, so nothing can be approved yet: send the bot the /pair line that `serve` \
                          prints, or open its link";

/// A subject, and what is to be found out about it.
type Check<'a> = (String, LocalBoxFuture<'a, Vec<Finding>>);

pub(super) struct Visit<'a> {
    pub(super) options: &'a Options,
    pub(super) gateways: &'a Gateways,
    pub(super) stores: Option<&'a Stores>,
    pub(super) neighbours: &'a Neighbours,
}

/// What the gateway knows and the file does not.
#[derive(Default)]
struct State {
    health: Option<Health>,
    /// `None` if they could not be read.
    agents: Option<Vec<AgentView>>,
}

impl Visit<'_> {
    pub(super) async fn examine(
        &self,
        name: &str,
        file: Option<&Result<Recipe, String>>,
    ) -> Vec<(String, Vec<Finding>)> {
        let deadline = self.options.deadline;
        let read = async { self.state(name).await.map_err(|error| Finding::fault(format_args!("{error:#}"))) };
        let (gateway, state) = match deadline.meet(read).await.flatten() {
            Ok(state) => (state.summary(), state),
            Err(trouble) => (Some(trouble), State::default()),
        };
        let config = file.ok_or_else(|| Finding::warning(NO_FILE)).and_then(|recipe| {
            recipe.as_ref().map_err(Finding::fault)?.follow(self.neighbours).map_err(Finding::fault)
        });
        let validity = config.as_ref().map_or_else(Finding::clone, |_| Finding::ok("it is valid"));
        let mut subjects = vec![("configuration".into(), vec![validity]), ("gateway".into(), Vec::from_iter(gateway))];
        if let Ok(config) = &config {
            let checks = [channels(config, &state), self.agents(config, &state), models(config), self.apps(config)];
            let timed = async |(subject, check)| (subject, deadline.check(check).await);
            subjects.extend(join_all(checks.into_iter().flatten().map(timed)).await);
        }
        for (channel, reported) in state.health.iter().flat_map(|health| &health.channels) {
            let subject = format!("channel {channel}");
            match subjects.iter_mut().find(|(known, _)| *known == subject) {
                Some((_, findings)) => findings.push(connection(reported, findings)),
                None => subjects.push((subject, vec![connection(reported, &[])])),
            }
        }
        subjects
    }

    async fn state(&self, name: &str) -> anyhow::Result<State> {
        if let Some(link) = self.gateways.serving.get(name) {
            let health: Health = link.get("health", ()).await?;
            return Ok(State { health: Some(health), agents: link.get("agents", ()).await.ok() });
        }
        let Some(stores) = self.stores.filter(|_| self.gateways.troubles.is_empty()).cloned() else {
            return Ok(State::default());
        };
        let name = name.to_owned();
        let read = move || {
            if !stores.names()?.contains(&name) {
                return Ok(Vec::new());
            }
            Link::at_rest(&stores, &name, async |link| link.get("agents", ()).await)
        };
        Ok(State { health: None, agents: Some(tokio::task::spawn_blocking(read).await??) })
    }

    fn agents<'a>(&self, config: &'a WorkspaceConfig, state: &State) -> Vec<Check<'a>> {
        let checks = config.agents.iter().zip(&config.settings.agents).map(|(agent, settings)| {
            let is_unsponsored = state.agents.is_some() && state.sponsor(&config.settings, settings).is_none();
            let sponsor = is_unsponsored.then(|| Finding::warning(NO_SPONSOR));
            let sandbox = machine::sandbox(self.options.sandbox.unwrap_or(agent.sandbox));
            let findings = sandbox.map(|sandbox| sponsor.into_iter().chain([sandbox]).collect());
            (format!("agent {}", agent.name), findings.boxed_local())
        });
        checks.collect()
    }

    fn apps<'a>(&self, config: &'a WorkspaceConfig) -> Vec<Check<'a>> {
        let checks = config.apps.iter().map(|app| {
            let finding = machine::app(config, app, self.options.sandbox);
            (format!("app {}", app.name), finding.map(|finding| vec![finding]).boxed_local())
        });
        checks.collect()
    }
}

impl State {
    fn is_stopped(&self) -> bool {
        self.health.is_none() && self.agents.is_some()
    }

    fn summary(&self) -> Option<Finding> {
        match &self.health {
            Some(Health { store_fault: Some(fault), .. }) => Some(Finding::fault(format_args!(
                "its store cannot be written ({fault}): make room or mend the database, and it resumes by itself"
            ))),
            Some(_) => Some(Finding::ok("it is running")),
            None => self.is_stopped().then(|| Finding::ok("it is not running: `countersign serve` starts it")),
        }
    }

    /// The one in the file, or else whoever has paired, and where their cards go.
    fn sponsor(&self, settings: &Settings, agent: &AgentSettings) -> Option<Recipient> {
        let (name, identity) = if let Some(id) = &agent.sponsor {
            let person = settings.people.get(id)?;
            (person.name.clone(), person.identities.first()?.clone())
        } else {
            let stored = self.agents.iter().flatten().find(|known| known.name == agent.name && !known.sponsor_in_file);
            // Cards for a sponsor who paired in a browser go to the account that they have linked.
            (stored?.sponsor.as_ref()?.name.clone(), stored?.reports_to.as_ref()?.parse().ok()?)
        };
        Some(Recipient { name, chat: agent.reports_to.clone().unwrap_or_else(|| identity.direct_chat()) })
    }
}

fn channels<'a>(config: &'a WorkspaceConfig, state: &State) -> Vec<Check<'a>> {
    let may_listen = state.is_stopped();
    let mut checks = Vec::new();
    for (name, channel) in config.settings.channels.keys().filter_map(|name| config.channels.get_key_value(name)) {
        let mut recipients = Vec::new();
        for sponsor in config.settings.agents.iter().filter_map(|agent| state.sponsor(&config.settings, agent)) {
            if sponsor.chat.channel == *name && !recipients.contains(&sponsor) {
                recipients.push(sponsor);
            }
        }
        let examine = async move { channel.examine(Checkup { recipients: &recipients, may_listen }).await };
        checks.push((format!("channel {name}"), examine.boxed_local()));
    }
    checks
}

/// Each model that talks or reviews is tried once, however many agents use it.
fn models(config: &WorkspaceConfig) -> Vec<Check<'_>> {
    let reviewers = || config.agents.iter().filter_map(|agent| agent.reviewer.as_deref());
    let mut seen = BTreeSet::new();
    let used = config.agents.iter().filter_map(|agent| agent.model.as_ref()).chain(reviewers().map(Reviewer::model));
    let checks = used.filter(|model| seen.insert(Arc::as_ptr(model))).map(|model: &Arc<Model>| {
        let reviewer = reviewers().find(|reviewer| Arc::ptr_eq(reviewer.model(), model));
        let examine = async move {
            let answer = models::answers(model).await;
            match reviewer.filter(|_| answer.grade == Grade::Ok) {
                Some(reviewer) => vec![answer, models::reviews(reviewer).await],
                None => vec![answer],
            }
        };
        (format!("model {}", model.name()), examine.boxed_local())
    });
    checks.collect()
}
