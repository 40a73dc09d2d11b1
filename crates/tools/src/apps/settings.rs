//! What the admin decides about an app.

use std::{collections::HashMap, time::Duration};

use countersign_types::{Effect, ToolCall, ToolSpec, written::Secret};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

const SEPARATOR: &str = ToolCall::APP_SEPARATOR;

/// An MCP server.
#[derive(Debug, Clone)]
pub struct AppSettings {
    pub name: String,
    pub server: Server,
    /// By the names that the app itself gives them.
    pub tools: HashMap<String, ToolClass>,
    /// What holds where `tools` is silent. The app need not have all of these.
    pub preset: HashMap<String, ToolClass>,
    /// A tool that the admin has not classified counts as a read if the app says that it is one.
    pub trust_hints: bool,
    pub call_time: Duration,
}

#[derive(Debug, Clone)]
pub enum Server {
    Command {
        argv: Vec<String>,
        env: Vec<(String, SecretString)>,
    },
    /// Some services put their key in the address.
    Url {
        url: SecretString,
        token: Option<SecretString>,
        /// With this, the app is not used before a sign-in. With no token either, it is used until it asks for one.
        oauth: Option<OAuthSettings>,
    },
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { client_id = "…" }"#)]
pub struct OAuthSettings {
    /// With none, the gateway registers itself.
    pub client_id: Option<String>,
    #[schemars(with = "Option<Secret>")]
    pub client_secret: Option<SecretString>,
    /// With none, those that the app asks for.
    pub scopes: Option<Vec<String>>,
    /// The authorization server may have a private address.
    #[serde(default)]
    pub private_network: bool,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { effect = "read" }"#)]
pub struct ToolClass {
    pub effect: Option<Effect>,
    /// The argument that holds a path, or a list of them, by which a call is approved.
    pub approve_on: Option<String>,
    /// It can carry data off this machine.
    pub outbound: Option<bool>,
}

impl AppSettings {
    /// Whether every model provider takes the name, and no other app's tools can start with it.
    pub fn is_name(name: &str) -> bool {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(ToolSpec::allows_in_name)
            && !name.contains(SEPARATOR)
            && !name.ends_with('_')
    }

    /// The admin's word on a tool, key by key, and else the preset's.
    pub(super) fn class(&self, tool: &str) -> ToolClass {
        let [own, preset] = [&self.tools, &self.preset].map(|classes| classes.get(tool).cloned().unwrap_or_default());
        ToolClass {
            effect: own.effect.or(preset.effect),
            approve_on: own.approve_on.or(preset.approve_on),
            outbound: own.outbound.or(preset.outbound),
        }
    }

    /// Whether it serves something beyond this machine. If not, it may give back what the agent wrote unreviewed.
    pub(super) fn is_remote(&self) -> bool {
        matches!(self.server, Server::Url { .. })
            || self.tools.values().chain(self.preset.values()).any(|class| class.outbound == Some(true))
    }

    /// The one tool that it has while it wants a sign-in, if it ever can.
    pub fn connect_tool(&self) -> Option<String> {
        matches!(self.server, Server::Url { token: None, .. }).then(|| self.prefix() + "countersign_connect")
    }

    /// How the names of its tools begin.
    pub fn prefix(&self) -> String {
        format!("{}{SEPARATOR}", self.name)
    }
}
