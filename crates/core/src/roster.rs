//! The agents that were created from chat, beside those in the file.

use std::{sync::Arc, time::Duration};

use countersign_types::{AgentName, Chat, ToolCall};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    AgentSettings, Order, Records, Settings,
    step::Step,
    table::{Aging, Live, Name, Row},
    tasks::Tasks,
};

/// What is kept under a removed agent's name must not pass to another.
const RETIRED: Aging<AgentName, ()> = Aging::new(Name::RetiredAgents);

/// What sets a created agent apart from its creator. All the rest follows the creator's, as the file has it now.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CreatedAgent {
    pub name: AgentName,
    /// Tells it from any earlier agent of that name.
    pub serial: u64,
    /// An agent in the file.
    pub creator: AgentName,
    pub instructions: String,
    pub(crate) tools: Vec<String>,
    pub(crate) created_in: Chat,
    pub(crate) created_at: Timestamp,
}

impl Row for CreatedAgent {
    const TABLE: Name = Name::CreatedAgents;
    type Id = AgentName;
    type Tag = ();

    fn id(&self) -> AgentName {
        self.name.clone()
    }
}

impl CreatedAgent {
    /// It keeps its creator's limits, and gets none of its leave.
    pub fn settings(&self, file: &Settings) -> Option<AgentSettings> {
        let creator = file.agent(&self.creator).filter(|_| file.agent(&self.name).is_none())?;
        Some(AgentSettings {
            name: self.name.clone(),
            tools: self.tools.iter().filter(|tool| can_pass_on(creator, tool)).cloned().collect(),
            allow: std::iter::empty().collect(),
            ..creator.clone()
        })
    }
}

/// The tools for making agents are not passed on, so no agent is more than one step from the file.
pub(crate) fn can_pass_on(creator: &AgentSettings, tool: &str) -> bool {
    creator.has_tool(tool) && !ToolCall::FOR_AGENTS.contains(&tool)
}

pub(crate) struct Roster {
    pub(crate) file: Arc<Settings>,
    created: Live<CreatedAgent>,
}

impl Roster {
    pub(crate) fn load(records: &mut dyn Records, file: Arc<Settings>) -> Self {
        Self { file, created: Live::load(records) }
    }

    pub(crate) fn get(&self, name: &AgentName) -> Option<&CreatedAgent> {
        self.created.get(name).filter(|agent| agent.settings(&self.file).is_some())
    }

    /// One whose creator has left the file, or whose name has entered it, lies dormant until that is undone.
    pub(crate) fn active(&self) -> impl Iterator<Item = &CreatedAgent> {
        self.created.all().filter(|agent| agent.settings(&self.file).is_some())
    }

    /// The file's settings, with each created agent served wherever its creator is.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        let mut settings = Arc::clone(&self.file);
        for agent in self.active() {
            let Settings { agents, channels, .. } = Arc::make_mut(&mut settings);
            agents.extend(agent.settings(&self.file));
            for listed in channels.values_mut().filter_map(|channel| channel.agents.as_mut()) {
                listed.extend(listed.contains(&agent.creator).then(|| agent.name.clone()));
            }
        }
        settings
    }

    pub(crate) fn muster(&self) -> Order {
        Order::Muster(self.active().cloned().collect())
    }

    pub(crate) fn is_taken(&self, records: &mut dyn Records, name: &AgentName) -> bool {
        self.file.agent_called(name.as_str()).is_some()
            || self.created.get(name).is_some()
            || RETIRED.get(records, name).is_some()
    }

    pub(crate) fn put(&mut self, records: &mut dyn Records, agent: CreatedAgent) {
        self.created.put(records, agent);
    }

    /// Its name stays taken for `rest`.
    pub(crate) fn remove(&mut self, step: &mut Step, name: &AgentName, rest: Duration) {
        self.created.take(step.records, name);
        Tasks::forget_agent(step.records, name);
        RETIRED.keep(step, name, &(), rest);
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        RETIRED.prune(step)
    }
}
