//! Each agent with its tools: those in the file from the start, and those created from chat once they are needed.

use std::{
    borrow::Cow,
    collections::HashMap,
    error::Error,
    fmt,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use countersign_agent::Agent;
use countersign_core::{AgentSettings, CreatedAgent};
use countersign_tools::Toolbox;
use countersign_types::AgentName;
use secrecy::SecretString;

use crate::{Reviewer, accounts, gateway::Shared};

/// Makes a crew of the same kind, which works in another folder.
pub type Recruit = Box<dyn Fn(PathBuf) -> Result<Crew, Box<dyn Error + Send + Sync>> + Send + Sync>;

/// An agent with its tools.
pub struct Crew {
    pub agent: Box<dyn Agent>,
    pub toolbox: Toolbox,
    pub reviewer: Option<Arc<Reviewer>>,
    /// Lets a program outside act as this agent, for its sponsor.
    pub token: Option<SecretString>,
    /// For the agents that this one creates.
    pub recruit: Option<Recruit>,
}

pub(crate) struct Crews {
    pub(crate) in_file: HashMap<AgentName, Arc<Crew>>,
    created: Mutex<HashMap<AgentName, Arc<Creation>>>,
}

struct Creation {
    agent: CreatedAgent,
    /// Empty until its first turn. A change of instructions or tools keeps it, with its running processes.
    crew: Arc<Mutex<Option<Arc<Crew>>>>,
}

impl Crews {
    pub(crate) fn new(in_file: HashMap<AgentName, Crew>) -> Self {
        let in_file = in_file.into_iter().map(|(name, crew)| (name, Arc::new(crew))).collect();
        Self { in_file, created: Mutex::default() }
    }

    /// It builds nothing, so the writer can call it.
    pub(crate) fn muster(&self, agents: Vec<CreatedAgent>) {
        let mut created = lock(&self.created);
        let creation = |agent: CreatedAgent| {
            let earlier = created.get(&agent.name).filter(|earlier| earlier.agent.serial == agent.serial);
            let crew = earlier.map(|earlier| Arc::clone(&earlier.crew)).unwrap_or_default();
            (agent.name.clone(), Arc::new(Creation { agent, crew }))
        };
        *created = agents.into_iter().map(creation).collect();
    }

    /// Those of an agent that was created from chat.
    pub(crate) fn instructions_of(&self, name: &AgentName) -> String {
        self.creation(name).map(|creation| creation.agent.instructions.clone()).unwrap_or_default()
    }

    fn creation(&self, name: &AgentName) -> Option<Arc<Creation>> {
        lock(&self.created).get(name).cloned()
    }
}

impl Shared {
    pub(crate) fn crew(self: &Arc<Self>, name: &AgentName) -> Option<Arc<Crew>> {
        if let Some(crew) = self.crews.in_file.get(name) {
            return Some(Arc::clone(crew));
        }
        let creation = self.crews.creation(name)?;
        let mut crew = lock(&creation.crew);
        if crew.is_none() {
            let recruit = self.crews.in_file.get(&creation.agent.creator)?.recruit.as_ref()?;
            let recruited = recruit(self.folders.created_agent(&creation.agent));
            let recruited =
                recruited.inspect_err(|error| tracing::error!(agent = %name, error, "an agent cannot start")).ok()?;
            accounts::lend(self, name, &recruited.toolbox);
            *crew = Some(Arc::new(recruited));
        }
        crew.clone()
    }

    pub(crate) fn agent_settings(&self, name: &AgentName) -> Option<Cow<'_, AgentSettings>> {
        let created = || self.crews.creation(name)?.agent.settings(&self.settings).map(Cow::Owned);
        self.settings.agent(name).map(Cow::Borrowed).or_else(created)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Crew {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crew").field("agent", &self.agent).finish_non_exhaustive()
    }
}
