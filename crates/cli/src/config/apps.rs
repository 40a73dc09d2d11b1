//! `[apps.*]`: MCP servers, by command or by URL.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use countersign_tools::{AppSettings, OAuthSettings, Server, ToolClass};
use countersign_types::written::Secret;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};
use url::Url;

use super::{
    Reading, Source, program,
    source::{Mistake, suggest},
};
use crate::apps::presets;

/// A variable with one of these in its name is a secret even when its value is written in the file.
const SECRET_WORDS: [&str; 4] = ["KEY", "PASSWORD", "SECRET", "TOKEN"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AppEntry {
    #[schemars(with = "Option<Vec<String>>")]
    command: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Secret>")]
    env: BTreeMap<Spanned<String>, SecretString>,
    #[schemars(with = "Option<Secret>")]
    url: Option<Spanned<SecretString>>,
    #[schemars(with = "Option<Secret>")]
    token: Option<Spanned<SecretString>>,
    #[schemars(with = "Option<OAuthSettings>")]
    oauth: Option<Spanned<OAuthSettings>>,
    #[schemars(with = "Option<String>")]
    preset: Option<Spanned<String>>,
    #[serde(default)]
    tools: HashMap<String, ToolClass>,
    #[serde(default)]
    trust_hints: bool,
    #[serde(default = "usual_timeout", deserialize_with = "countersign_core::duration")]
    #[schemars(with = "String")]
    timeout: Duration,
}

fn usual_timeout() -> Duration {
    Duration::from_mins(2)
}

pub(super) fn read(name: &Spanned<String>, mut keys: DeTable, reading: &mut Reading) -> Result<AppSettings, Mistake> {
    if !AppSettings::is_name(name.get_ref()) {
        let rule = "start with a letter from a to z, and go on with those, digits, `-`, and a single `_` between them";
        return Err(Mistake::at(name, "a model could not call the tools of an app with this name", rule));
    }
    resolve_secrets(&mut keys, reading)?;
    let entry = AppEntry::deserialize(ValueDeserializer::from(Spanned::new(name.span(), DeValue::Table(keys))))?;
    let server = match (entry.command, entry.url) {
        (Some(_), None) if let Some(oauth) = &entry.oauth => {
            return Err(Mistake::at(oauth, "only an app with a `url` can be signed in to", "remove `oauth`"));
        }
        (Some(command), None) => by_command(command, entry.env, entry.token.as_ref(), reading.source)?,
        (None, Some(url)) => by_url(url, &entry.env, entry.token, entry.oauth)?,
        (Some(_), Some(url)) => return Err(Mistake::at(&url, "this app has a `command` too", "remove one of the two")),
        (None, None) => {
            let fix = r#"add command = ["program", "argument"], or url = "https://…""#;
            return Err(Mistake::at(name, "this app has neither `command` nor `url`", fix));
        }
    };
    let preset = entry.preset.as_ref().map(preset).transpose()?.unwrap_or_default();
    let AppEntry { tools, trust_hints, timeout, .. } = entry;
    Ok(AppSettings { name: name.get_ref().clone(), server, tools, preset, trust_hints, call_time: timeout })
}

fn preset(name: &Spanned<String>) -> Result<HashMap<String, ToolClass>, Mistake> {
    let all = presets::all();
    let unknown =
        || Mistake::at(name, "there is no such preset", suggest(name.get_ref(), all.keys().map(String::as_str)));
    all.get(&name.get_ref().to_ascii_lowercase()).map(presets::Preset::classes).ok_or_else(unknown)
}

/// The apps that an agent's `apps` key names.
pub(super) fn chosen(names: &[Spanned<String>], apps: &[AppSettings]) -> Result<Vec<AppSettings>, Mistake> {
    if let Some(name) = names.iter().find(|name| apps.iter().all(|app| app.name != *name.get_ref())) {
        let known = apps.iter().map(|app| app.name.as_str());
        return Err(Mistake::at(
            name,
            format!("there is no [apps.{}]", name.get_ref()),
            suggest(name.get_ref(), known),
        ));
    }
    Ok(apps.iter().filter(|app| names.iter().any(|name| app.name == *name.get_ref())).cloned().collect())
}

/// Ordinary values stay out of the keyring, or every text that held one would be taken for a leak.
fn resolve_secrets(keys: &mut DeTable, reading: &mut Reading) -> Result<(), Mistake> {
    let mut secrets = Vec::new();
    for (key, value) in keys.iter_mut() {
        match key.get_ref().as_ref() {
            "token" => secrets.push(value),
            "oauth" => {
                if let DeValue::Table(oauth) = value.get_mut() {
                    secrets.extend(oauth.get_mut("client_secret"));
                }
            }
            "url" if value.get_ref().is_table() => secrets.push(value),
            "env" if let DeValue::Table(variables) = value.get_mut() => {
                let is_telling = |name: &str| SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word));
                let found = variables
                    .iter_mut()
                    .filter(|(name, value)| value.get_ref().is_table() || is_telling(name.get_ref()));
                secrets.extend(found.map(|(_, value)| value));
            }
            _ => {}
        }
    }
    secrets.into_iter().try_for_each(|secret| reading.keyring.resolve(secret, reading.source))
}

fn by_command(
    command: Spanned<Vec<String>>,
    env: BTreeMap<Spanned<String>, SecretString>,
    token: Option<&Spanned<SecretString>>,
    source: &Source,
) -> Result<Server, Mistake> {
    if let Some(token) = token {
        return Err(Mistake::at(token, "only an app with a `url` takes a token", "give it to the program in `env`"));
    }
    Ok(Server::Command { argv: program::argv(command, source)?, env: program::variables(env)? })
}

fn by_url(
    url: Spanned<SecretString>,
    env: &BTreeMap<Spanned<String>, SecretString>,
    token: Option<Spanned<SecretString>>,
    oauth: Option<Spanned<OAuthSettings>>,
) -> Result<Server, Mistake> {
    if let Some(name) = env.keys().next() {
        return Err(Mistake::at(name, "only an app with a `command` takes variables", "remove `env`, or use `token`"));
    }
    let is_plain =
        |url: Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    if !Url::parse(url.get_ref().expose_secret()).is_ok_and(is_plain) {
        let fix = "write it in full, starting with `https://`, and put any credential in `token`";
        return Err(Mistake::at(&url, "this is not an address that an app can have", fix));
    }
    if let Some(oauth) = &oauth {
        check_oauth(oauth, token.is_some())?;
    }
    Ok(Server::Url {
        url: url.into_inner(),
        token: token.map(Spanned::into_inner),
        oauth: oauth.map(Spanned::into_inner),
    })
}

fn check_oauth(oauth: &Spanned<OAuthSettings>, has_token: bool) -> Result<(), Mistake> {
    let OAuthSettings { client_id, client_secret, .. } = oauth.get_ref();
    if has_token {
        Err(Mistake::at(oauth, "this app has a `token` too", "remove one of the two"))
    } else if client_id.as_ref().map_or(client_secret.is_some(), |id| id.trim().is_empty()) {
        Err(Mistake::at(oauth, "the client has no id", "set `oauth.client_id` to the one that the app gave you"))
    } else {
        Ok(())
    }
}
