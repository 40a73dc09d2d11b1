//! `[models.*]`.

use std::{sync::Arc, time::Duration};

use countersign_llm::{Api, Endpoint, Model};
use countersign_types::written::Secret;
use indexmap::IndexMap;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};
use url::Url;

use super::{
    Source,
    secret::Keyring,
    source::{Mistake, suggest},
};

/// The gateway's own framing and tools take about half of this.
const FEWEST_CONTEXT_TOKENS: usize = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ModelEntry {
    api: Api,
    #[schemars(with = "String")]
    name: Spanned<String>,
    #[schemars(with = "Option<String>")]
    base_url: Option<Spanned<Url>>,
    #[schemars(with = "Option<Secret>")]
    key: Option<SecretString>,
    #[schemars(with = "Option<usize>")]
    context_tokens: Option<Spanned<usize>>,
    #[serde(default = "usual_timeout", deserialize_with = "countersign_core::duration")]
    #[schemars(with = "String")]
    timeout: Duration,
}

/// A model that reasons, or that runs on a small machine, can be silent for minutes.
fn usual_timeout() -> Duration {
    Duration::from_mins(5)
}

pub(super) struct Models(IndexMap<String, Arc<Model>>);

impl Models {
    pub(super) fn read(
        tables: Vec<(Spanned<String>, DeTable)>,
        source: &Source,
        keyring: &mut Keyring,
    ) -> Result<Self, Mistake> {
        let mut models = IndexMap::new();
        for (name, mut keys) in tables {
            if let Some(key) = keys.get_mut("key") {
                keyring.resolve(key, source)?;
            }
            let entry =
                ModelEntry::deserialize(ValueDeserializer::from(Spanned::new(name.span(), DeValue::Table(keys))))?;
            let endpoint = entry.endpoint(&name)?;
            models.insert(name.into_inner(), Arc::new(Model::new(endpoint)));
        }
        Ok(Self(models))
    }

    pub(super) fn first(&self) -> Option<Arc<Model>> {
        self.0.values().next().cloned()
    }

    pub(super) fn named(&self, name: &Spanned<String>) -> Result<Arc<Model>, Mistake> {
        let written = name.get_ref();
        self.0.get(written).cloned().ok_or_else(|| {
            let known = self.0.keys().map(String::as_str);
            Mistake::at(name, format!("there is no [models.{written}]"), suggest(written, known))
        })
    }
}

impl ModelEntry {
    fn endpoint(self, heading: &Spanned<String>) -> Result<Endpoint, Mistake> {
        let Self { api, name, base_url, key, context_tokens, timeout } = self;
        if name.get_ref().trim().is_empty() {
            return Err(Mistake::at(&name, "this is empty", "write the model's name as its provider spells it"));
        }
        if let Some(tokens) = context_tokens.as_ref().filter(|tokens| *tokens.get_ref() < FEWEST_CONTEXT_TOKENS) {
            let fix = format!("use a model that takes at least {FEWEST_CONTEXT_TOKENS} tokens");
            return Err(Mistake::at(tokens, "this leaves no room for a conversation", fix));
        }
        let base_url = match (base_url, api.key_variable()) {
            (Some(url), _) if is_plain_http(url.get_ref()) => url.into_inner(),
            (Some(url), _) => {
                let fix = format!("write one like {}, with no password or query", api.usual_url());
                return Err(Mistake::at(&url, "this cannot be where an API starts", fix));
            }
            (None, Some(variable)) if key.is_none() => {
                return Err(Mistake::at(heading, "`key` is missing", format!("add key = {{ env = \"{variable}\" }}")));
            }
            (None, _) => {
                api.usual_url().parse().map_err(|_| Mistake::at(heading, "`base_url` is missing", "add it"))?
            }
        };
        let context_tokens = context_tokens.map_or(api.usual_context_tokens(), Spanned::into_inner);
        Ok(Endpoint { api, name: name.into_inner(), base_url, key, context_tokens, timeout })
    }
}

fn is_plain_http(url: &Url) -> bool {
    ["http", "https"].contains(&url.scheme())
        && url.username().is_empty()
        && [url.password(), url.query(), url.fragment()].iter().all(Option::is_none)
}
