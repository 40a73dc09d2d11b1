//! Where a model is, and what it speaks.

use std::time::Duration;

use genai::{
    ModelIden, ServiceTarget,
    adapter::AdapterKind,
    resolver::{self, AuthData},
};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat completions, which many others serve too.
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

impl Api {
    pub fn usual_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::Ollama => "http://localhost:11434",
        }
    }

    /// Where people keep the key that the usual URL asks for, if it asks for one.
    pub fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama => None,
        }
    }

    pub fn usual_context_tokens(self) -> usize {
        // Ollama cuts a request that is too long without a word, so its smallest default has to be assumed.
        if self == Self::Ollama { 4096 } else { 128_000 }
    }
}

#[derive(Debug)]
pub struct Endpoint {
    pub api: Api,
    pub name: String,
    pub base_url: Url,
    pub key: Option<SecretString>,
    pub context_tokens: usize,
    /// The longest that the model may stay silent.
    pub timeout: Duration,
}

impl Endpoint {
    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base_url.as_str().trim_end_matches('/'))
    }

    pub(crate) fn exposed_key(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret)
    }

    /// Says everything, so that genai neither guesses from the model's name nor reads the environment.
    pub(crate) fn target(&self, with_schema: bool) -> ServiceTarget {
        let (adapter, path) = match self.api {
            Api::OpenAi => (AdapterKind::OpenAI, ""),
            Api::Anthropic => (AdapterKind::Anthropic, ""),
            Api::Gemini => (AdapterKind::Gemini, ""),
            // genai drops a schema on the way to Ollama's own API, and Ollama serves OpenAI's too.
            Api::Ollama if with_schema => (AdapterKind::OpenAI, "v1/"),
            Api::Ollama => (AdapterKind::Ollama, ""),
        };
        ServiceTarget {
            endpoint: resolver::Endpoint::from_owned(self.url(path)),
            // genai insists on a key, which a server that has none ignores.
            auth: AuthData::from_single(self.exposed_key().unwrap_or("none")),
            model: ModelIden::new(adapter, self.name.clone()),
        }
    }
}
