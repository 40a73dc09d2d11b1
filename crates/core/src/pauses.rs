//! The agents that a sponsor has paused.

use std::collections::BTreeSet;

use countersign_types::AgentName;

use crate::{
    Event, GrantId, Records,
    table::{Name, Table},
};

const PAUSED: Table<(), BTreeSet<AgentName>> = Table::new(Name::Pauses);

pub(crate) struct Pauses {
    agents: BTreeSet<AgentName>,
    /// The calls of turns that were under way. Like those turns, they do not outlive the process.
    pub(crate) calls: Vec<Event>,
    /// Confirmed writes that the gateway has yet to be told to make. A restart finds them again by their grants.
    pub(crate) writes: Vec<GrantId>,
}

impl Pauses {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self { agents: PAUSED.get(records, &()).unwrap_or_default(), calls: Vec::new(), writes: Vec::new() }
    }

    pub(crate) fn holds(&self, agent: &AgentName) -> bool {
        self.agents.contains(agent)
    }

    /// Returns whether that changed anything.
    pub(crate) fn set(&mut self, records: &mut dyn Records, agent: &AgentName, paused: bool) -> bool {
        let changed = if paused { self.agents.insert(agent.clone()) } else { self.agents.remove(agent) };
        if changed {
            PAUSED.put(records, &(), &self.agents);
        }
        changed
    }
}
