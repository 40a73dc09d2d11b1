//! The agent of a workspace that has no file.

use std::{env, fmt::Write, str::FromStr};

use countersign_llm::Api;
use serde::Deserialize;
use serde_json::json;
use url::Url;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct UsualAgent {
    /// With no file, give the agent a model: API is openai, anthropic, gemini or ollama
    #[arg(long, env = "COUNTERSIGN_MODEL", value_name = "API:NAME", conflicts_with = "config")]
    model: Option<ModelChoice>,
    /// Where that model's API starts, if not at its maker's
    #[arg(long, env = "COUNTERSIGN_MODEL_URL", value_name = "URL", requires = "model", hide_env_values = true)]
    model_url: Option<Url>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct ModelChoice {
    pub(crate) api: String,
    pub(crate) name: String,
    pub(crate) key_variable: Option<&'static str>,
}

impl FromStr for ModelChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write openai, anthropic, gemini or ollama, then a colon and the model's name";
        let (api, name) = text.split_once(':').filter(|(_, name)| !name.is_empty()).ok_or(FORM)?;
        let api = api.trim().to_lowercase();
        let key_variable = Api::deserialize(json!(api)).map_err(|_| FORM)?.key_variable();
        Ok(Self { api, name: name.trim().into(), key_variable })
    }
}

impl UsualAgent {
    /// Dotted keys that make the agent `ops`.
    pub(crate) fn toml(&self) -> String {
        let Some(ModelChoice { api, name, key_variable }) = &self.model else {
            return "agents.ops.kind = 'commands'\n".into();
        };
        // JSON's strings are TOML's too.
        let mut keys = format!("api = '{api}', name = {}", json!(name));
        if let Some(url) = &self.model_url {
            write!(keys, ", base_url = {}", json!(url)).ok();
        }
        // A server of one's own may need no key.
        if let Some(variable) = key_variable.filter(|name| self.model_url.is_none() || env::var_os(name).is_some()) {
            write!(keys, ", key.env = '{variable}'").ok();
        }
        format!("models.main = {{ {keys} }}\nagents.ops.kind = 'model'\nagents.ops.model = 'main'\n")
    }
}
