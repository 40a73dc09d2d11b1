//! How an agent is started, and how the well-known ones are made to use the gateway's tools in place of their own.

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::SERVER;

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProfileName {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

/// The default is for an agent of which nothing is known.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    pub command: Vec<String>,
    /// For the agent's process, and not for the commands that the gateway runs for it.
    pub variables: Vec<(String, SecretString)>,
    /// The variables in which it looks for its model's key.
    pub keys: &'static [&'static str],
    /// Other variables that it is given if the gateway has them.
    pub passed_on: &'static [&'static str],
    /// It has no tools but the gateway's.
    pub disarmed: bool,
    pub(super) settings: Value,
    pub(super) carrier: Carrier,
    pub(super) mode: Option<&'static str>,
}

/// How the settings reach the agent.
#[derive(Debug, Clone, Copy)]
pub(super) enum Carrier {
    /// Under these keys in the `_meta` of a session's opening.
    Meta(&'static [&'static str]),
    Variable(&'static str),
    /// As `settings.json` in this folder of its home.
    Folder(&'static str),
}

impl Default for Carrier {
    fn default() -> Self {
        Self::Meta(&[])
    }
}

impl Profile {
    pub fn named(name: ProfileName) -> Self {
        match name {
            ProfileName::Claude => claude(),
            ProfileName::Codex => codex(),
            ProfileName::Gemini => gemini(),
            ProfileName::OpenCode => opencode(),
        }
    }

    /// Adds the admin's settings, wherever the profile's own leave room for them.
    pub fn add_settings(&mut self, settings: Map<String, Value>) {
        let own = std::mem::replace(&mut self.settings, settings.into());
        overlay(&mut self.settings, own);
    }

    pub(super) fn meta(&self) -> Option<Map<String, Value>> {
        let Carrier::Meta(keys) = self.carrier else { return None };
        keys.iter().rfold(self.settings.clone(), |inner, &key| json!({ key: inner })).as_object().cloned()
    }
}

fn claude() -> Profile {
    Profile {
        command: vec!["claude-agent-acp".into()],
        variables: variables([("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("ENABLE_TOOL_SEARCH", "false")]),
        keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        passed_on: &["ANTHROPIC_BASE_URL"],
        disarmed: true,
        settings: json!({
            "tools": [],
            "settingSources": [],
            "strictMcpConfig": true,
            "settings": { "permissions": { "ask": ["*"] } },
            "allowDangerouslySkipPermissions": false,
            // Otherwise `@/some/file` in a message sends that file to the model.
            "verbatimPrompts": true,
        }),
        carrier: Carrier::Meta(&["claudeCode", "options"]),
        mode: Some("default"),
    }
}

fn codex() -> Profile {
    Profile {
        command: vec!["codex-acp".into()],
        variables: variables([
            ("INITIAL_AGENT_MODE", "read-only"),
            ("DEFAULT_AUTH_REQUEST", r#"{"methodId":"api-key"}"#),
        ]),
        keys: &["CODEX_API_KEY", "OPENAI_API_KEY"],
        settings: json!({
            "features": {
                "shell_tool": false,
                "view_image": false,
                "apps": false,
                "plugins": false,
                // Otherwise the model is not shown the gateway's tools until it searches for them.
                "code_mode": { "direct_only_tool_namespaces": [format!("mcp__{SERVER}")] },
            },
            "web_search": "disabled",
            "analytics": { "enabled": false },
        }),
        carrier: Carrier::Variable("CODEX_CONFIG"),
        ..Profile::default()
    }
}

fn gemini() -> Profile {
    Profile {
        command: vec!["gemini".into(), "--acp".into()],
        variables: variables([("GEMINI_CLI_TRUST_WORKSPACE", "true")]),
        keys: &["GEMINI_API_KEY"],
        passed_on: &["GOOGLE_GEMINI_BASE_URL"],
        settings: json!({
            "tools": { "core": ["mcp_*"] },
            "mcp": { "allowed": [SERVER] },
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
        }),
        carrier: Carrier::Folder(".gemini"),
        ..Profile::default()
    }
}

fn opencode() -> Profile {
    Profile {
        command: vec!["opencode".into(), "acp".into()],
        variables: variables([
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
            ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
        ]),
        keys: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_API_KEY"],
        disarmed: true,
        // The last rule that matches decides.
        settings: json!({ "permission": { "*": "deny", format!("{SERVER}_*"): "allow" }, "share": "disabled" }),
        carrier: Carrier::Variable("OPENCODE_CONFIG_CONTENT"),
        ..Profile::default()
    }
}

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, SecretString)> {
    pairs.map(|(name, value)| (name.into(), value.into())).into()
}

/// Lays `over` on `base`, object by object. A null changes nothing, and the keys of `over` come last.
fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                let mut merged = base.shift_remove(&key).unwrap_or_default();
                overlay(&mut merged, value);
                base.insert(key, merged);
            }
        }
        (base, over) => *base = over,
    }
}
