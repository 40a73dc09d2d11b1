//! What the admin decides about an app.

use std::{collections::HashMap, time::Duration};

use countersign_types::{Effect, ToolSpec};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

/// Stands between an app's name and its tool's.
const SEPARATOR: &str = "__";

/// An MCP server.
#[derive(Debug, Clone)]
pub struct AppSettings {
    pub name: String,
    pub server: Server,
    /// By the names that the app itself gives them.
    pub tools: HashMap<String, ToolClass>,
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
    },
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { effect = "read" }"#)]
pub struct ToolClass {
    pub effect: Option<Effect>,
    /// The argument that holds a path, or a list of them, by which a call is approved.
    pub approve_on: Option<String>,
    /// It can carry data off this machine.
    #[serde(default)]
    pub outbound: bool,
}

impl AppSettings {
    /// Whether every model provider takes the name, and no other app's tools can start with it.
    pub fn is_name(name: &str) -> bool {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(ToolSpec::allows_in_name)
            && !name.contains(SEPARATOR)
            && !name.ends_with('_')
    }

    /// How the names of its tools begin.
    pub fn prefix(&self) -> String {
        format!("{}{SEPARATOR}", self.name)
    }
}
