//! Builds an agent with its tools, and later each agent that it creates.

use std::{path::PathBuf, sync::Arc};

use anyhow::Context;
use countersign_gateway::{Crew, Secrets};
use countersign_tools::{Grounds, SandboxChoice, Toolbox};
use toml::Spanned;

use crate::config::{AgentConfig, Surroundings};

/// What all of a workspace's agents are built with.
pub(crate) struct Yard {
    pub(crate) sandbox: Option<SandboxChoice>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) limits: countersign_core::Limits,
    pub(crate) tool_limits: countersign_tools::Limits,
    pub(crate) workspace_url: String,
}

impl Yard {
    pub(crate) fn crew(self: &Arc<Self>, mut config: AgentConfig) -> anyhow::Result<Crew> {
        let token = config.token.take().map(Spanned::into_inner);
        let (crew, yard) = (self.build(&config, &config.grounds)?, Arc::clone(self));
        let recruit = move |folder| {
            yard.build(&config, &grounds_beside(&config, folder)).map_err(|error| format!("{error:#}").into())
        };
        Ok(Crew { token, recruit: Some(Box::new(recruit)), ..crew })
    }

    fn build(&self, config: &AgentConfig, grounds: &Grounds) -> anyhow::Result<Crew> {
        let Self { sandbox, secrets, limits, tool_limits, workspace_url } = self;
        let toolbox = Toolbox::new(grounds.clone(), sandbox.unwrap_or(config.sandbox), *tool_limits);
        let toolbox = toolbox.with_context(|| format!("the folder {} cannot be prepared", grounds.folder.display()))?;
        let agent = (config.build)(Surroundings { toolbox: &toolbox, grounds, secrets, limits, workspace_url })?;
        Ok(Crew { agent, toolbox, reviewer: config.reviewer.clone(), token: None, recruit: None })
    }
}

/// A created agent is kept from all that its creator is, and from its creator's own folder and notes.
fn grounds_beside(creator: &AgentConfig, folder: PathBuf) -> Grounds {
    Grounds {
        shared: vec![folder.join("shared")],
        folder,
        instructions: None,
        notes: None,
        other_agents: [creator.grounds.other_agents.clone(), creator.territory()].concat(),
        ..creator.grounds.clone()
    }
}
