//! The workspace file in the making, and the secrets that it names.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use anyhow::Context;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use url::Url;

use crate::{
    config::{self, ModelChoice, Source, WorkspaceConfig},
    platforms::Kind,
};

/// Each secret under the name of its usual variable.
pub(super) struct Keys {
    known: BTreeMap<&'static str, Key>,
    saves_all: bool,
}

struct Key {
    value: SecretString,
    is_saved: bool,
}

impl Keys {
    pub(super) fn new(saves_all: bool) -> Self {
        Self { known: BTreeMap::new(), saves_all }
    }

    /// Whether it is known already, or is in the environment.
    pub(super) fn find(&mut self, variable: &'static str) -> bool {
        if let Some(value) = env::var(variable).ok().filter(|value| !value.trim().is_empty()) {
            self.known.entry(variable).or_insert(Key { value: value.trim().into(), is_saved: self.saves_all });
        }
        self.known.contains_key(variable)
    }

    /// Takes one that was typed, and so has to be saved.
    pub(super) fn keep(&mut self, variable: &'static str, value: SecretString) {
        self.known.insert(variable, Key { value, is_saved: true });
    }

    pub(super) fn saved(&self, variable: &str) -> Option<&SecretString> {
        self.known.get(variable).filter(|key| key.is_saved).map(|key| &key.value)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &SecretString> {
        self.known.values().map(|key| &key.value)
    }
}

#[derive(Clone)]
pub(super) struct ChannelDraft {
    pub(super) kind: &'static Kind,
    pub(super) api_url: Option<Url>,
}

#[derive(Clone, PartialEq)]
pub(super) struct ModelDraft {
    pub(super) choice: ModelChoice,
    pub(super) url: Option<Url>,
    pub(super) key: Option<&'static str>,
}

#[derive(Default)]
pub(super) enum AgentDraft {
    #[default]
    Commands,
    Model(ModelDraft),
    Acp {
        profile: String,
        key: Option<&'static str>,
    },
}

#[derive(Default)]
pub(super) struct Draft {
    pub(super) channels: Vec<ChannelDraft>,
    pub(super) agent: AgentDraft,
    pub(super) reviewer: Option<ModelDraft>,
}

const HEAD: &str = "\
# A Countersign workspace. It holds no secret. docs/configuration.md lists every key.
# Whoever pairs first is the sponsor, and admits the others from chat.

# The chat in the browser. `serve` prints the link.
[channels.web]
kind = \"web\"";

const FOOT: &str = r#"# folder = "work"                                   # where it works, if not in a folder of its own
# allow = [{ who = "teammate", shell = "df *" }]    # runs with no card
# deny = [{ shell = "terraform destroy *" }]        # never runs
"#;

/// JSON's strings are TOML's too, once DEL is escaped.
pub(super) fn quoted(text: &str) -> String {
    json!(text).to_string().replace('\x7f', "\\u007f")
}

impl Draft {
    /// `secret` spells the secret that has the given variable's name.
    pub(super) fn text(&self, mut secret: impl FnMut(&'static str) -> String) -> String {
        let mut lines = vec![HEAD.to_owned()];
        for ChannelDraft { kind, api_url } in &self.channels {
            lines.push(format!("\n[channels.{0}]\nkind = \"{0}\"", kind.name));
            lines.extend(kind.variables.iter().map(|(key, variable)| format!("{key} = {}", secret(variable))));
            lines.extend(api_url.iter().map(|url| format!("api_url = {}", quoted(url.as_str()))));
        }
        let own = if let AgentDraft::Model(model) = &self.agent { Some(model) } else { None };
        let other = self.reviewer.as_ref().filter(|&reviewer| Some(reviewer) != own);
        for (name, ModelDraft { choice, url, key }) in
            own.map(|model| ("main", model)).into_iter().chain(other.map(|model| ("review", model)))
        {
            lines.push(format!("\n[models.{name}]\napi = {}\nname = {}", quoted(&choice.api), quoted(&choice.name)));
            lines.extend(url.iter().map(|url| format!("base_url = {}", quoted(url.as_str()))));
            lines.extend(key.map(|variable| format!("key = {}", secret(variable))));
        }
        lines.push("\n[agents.ops]".into());
        match &self.agent {
            AgentDraft::Commands => lines.push("# People send it `run df -h`.\nkind = \"commands\"".into()),
            AgentDraft::Model(_) => lines.push("kind = \"model\"\nmodel = \"main\"".into()),
            AgentDraft::Acp { profile, key } => {
                lines.push(format!("kind = \"acp\"\nprofile = {}", quoted(profile)));
                lines.extend(key.map(|variable| format!("secrets.{variable} = {}", secret(variable))));
            }
        }
        if !matches!(self.agent, AgentDraft::Commands) {
            let review = if self.reviewer.is_some() { "model" } else { "ask" };
            lines.push("# For the sponsor's open-ended actions: \"ask\" always, or when a \"model\" objects.".into());
            lines.push(format!("review = {}", quoted(review)));
        }
        lines.extend(other.map(|_| "review_model = \"review\"".into()));
        lines.push(FOOT.into());
        lines.join("\n")
    }

    /// Those that name its secrets.
    pub(super) fn variables(&self) -> BTreeSet<&'static str> {
        let mut named = BTreeSet::new();
        self.text(|variable| {
            named.insert(variable);
            String::new()
        });
        named
    }

    /// Reads it as `serve` would, without writing anything.
    pub(super) fn load(&self, keys: &Keys) -> anyhow::Result<WorkspaceConfig> {
        let text = self.text(|variable| quoted(keys.known.get(variable).map_or("", |key| key.value.expose_secret())));
        config::load(&[Source::built_in(text)], &env::temp_dir())?.pop().context("there is no workspace")
    }
}
