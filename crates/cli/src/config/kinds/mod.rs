//! The kinds of agent, each of which reads its own keys.

mod acp;
mod http;
mod model;

use std::sync::Arc;

use countersign_agent::{Agent, Commands, Papers};
use countersign_core::Limits;
use countersign_gateway::Secrets;
use countersign_tools::{Grounds, Toolbox};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, de::DeserializeOwned};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{Reading, agents::COMMON_KEYS, source::Mistake};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Acp,
    Commands,
    Http,
    Model,
}

/// What exists only once the gateway is starting.
pub(crate) struct Surroundings<'a> {
    pub(crate) toolbox: &'a Toolbox,
    pub(crate) grounds: &'a Grounds,
    pub(crate) secrets: &'a Arc<Secrets>,
    pub(crate) limits: &'a Limits,
    /// The workspace's routes, as a process on this machine reaches them: `http://127.0.0.1:8787/w/acme`.
    pub(crate) workspace_url: &'a str,
}

impl Surroundings<'_> {
    fn papers(&self) -> Papers {
        let (grounds, secrets) = (self.grounds, Arc::clone(self.secrets));
        Papers {
            instructions: grounds.instructions.clone().unwrap_or_else(|| grounds.folder.join("AGENTS.md")),
            notes: grounds.notes.clone(),
            scrub: Box::new(move |text| secrets.scrub(text)),
        }
    }
}

/// Called again for each agent that this one creates.
pub(crate) type Build = Box<dyn Fn(Surroundings) -> anyhow::Result<Box<dyn Agent>> + Send + Sync>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoKeys {}

impl Kind {
    pub(super) fn read(self, keys: Spanned<DeTable>, reading: &mut Reading) -> Result<Build, Mistake> {
        match self {
            Self::Acp => acp::read(keys, reading),
            Self::Commands => own_keys(keys).map(|NoKeys {}| -> Build { Box::new(|_| Ok(Box::new(Commands))) }),
            Self::Http => http::read(keys, reading),
            Self::Model => model::read(keys, reading),
        }
    }
}

/// Each kind's name, with its own keys.
pub(super) fn schemas(generator: &mut SchemaGenerator) -> Vec<(&'static str, Schema)> {
    vec![
        ("acp", acp::Keys::json_schema(generator)),
        ("commands", NoKeys::json_schema(generator)),
        ("http", http::Keys::json_schema(generator)),
        ("model", model::Keys::json_schema(generator)),
    ]
}

fn own_keys<T: DeserializeOwned>(keys: Spanned<DeTable>) -> Result<T, Mistake> {
    let table = Spanned::new(keys.span(), DeValue::Table(keys.into_inner()));
    T::deserialize(ValueDeserializer::from(table)).map_err(|error| Mistake::from_toml(&error, &COMMON_KEYS))
}
