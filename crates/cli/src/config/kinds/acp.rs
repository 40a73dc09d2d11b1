//! `kind = "acp"`.

use std::{collections::BTreeMap, env, num::NonZeroU16, time::Duration};

use countersign_agent::{Acp, AcpSettings, Profile, ProfileName};
use countersign_core::duration;
use countersign_types::written::Secret;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Build, own_keys};
use crate::config::{Reading, program, source::Mistake};

const PROCESSES: usize = 4;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Keys {
    profile: Option<ProfileName>,
    #[schemars(with = "Option<Vec<String>>")]
    command: Option<Spanned<Vec<String>>>,
    settings: Map<String, Value>,
    #[schemars(with = "Option<BTreeMap<String, Secret>>")]
    secrets: Option<BTreeMap<Spanned<String>, SecretString>>,
    serves: Option<Serves>,
    processes: Option<NonZeroU16>,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    idle: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    silence: Duration,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Serves {
    Sponsor,
    Everyone,
}

impl Default for Keys {
    fn default() -> Self {
        let (profile, command, settings, secrets, serves, processes) = Default::default();
        // An agent is silent while one of its commands runs, which may take ten minutes.
        let (idle, silence) = (Duration::from_mins(10), Duration::from_mins(15));
        Self { profile, command, settings, secrets, serves, processes, idle, silence }
    }
}

pub(super) fn read(mut table: Spanned<DeTable>, reading: &mut Reading) -> Result<Build, Mistake> {
    let agent = Spanned::new(table.span(), ());
    if let Some(DeValue::Table(secrets)) = table.get_mut().get_mut("secrets").map(Spanned::get_mut) {
        secrets.iter_mut().try_for_each(|(_, secret)| reading.keyring.resolve(secret, reading.source))?;
    }
    let Keys { profile, command, settings, secrets, serves, processes, idle, silence } = own_keys(table)?;

    let mut profile = profile.map(Profile::named).unwrap_or_default();
    profile.add_settings(settings);
    if let Some(command) = command {
        profile.command = program::argv(command, reading.source)?;
    } else if profile.command.is_empty() {
        return Err(Mistake::at(
            &agent,
            "nothing says which agent this is",
            r#"add profile = "claude", or a `command`"#,
        ));
    }
    let passed_on = profile.passed_on.iter().filter_map(|&name| Some((name.into(), env::var(name).ok()?.into())));
    profile.variables.extend(passed_on);
    profile.variables.extend(match secrets {
        Some(secrets) => program::variables(secrets)?,
        None => usual_keys(profile.keys, &agent, reading)?,
    });

    let homes = reading.folders.homes();
    Ok(Box::new(move |around| {
        Ok(Box::new(Acp::new(AcpSettings {
            serves_everyone: serves.map_or(profile.disarmed, |serves| serves == Serves::Everyone),
            profile: profile.clone(),
            processes: processes.map_or(PROCESSES, |most| most.get().into()),
            idle,
            silence,
            toolbox: around.toolbox.clone(),
            papers: around.papers(),
            folder: around.grounds.folder.clone(),
            homes: homes.clone(),
            tools_url: format!("{}/mcp", around.workspace_url),
        })))
    }))
}

/// Whichever of a profile's variables the gateway has. The agent's home is empty, so it has no login to fall back on.
fn usual_keys(
    names: &[&str],
    agent: &Spanned<()>,
    reading: &mut Reading,
) -> Result<Vec<(String, SecretString)>, Mistake> {
    let keys: Vec<_> = names.iter().filter_map(|&name| Some((name.into(), reading.keyring.variable(name)?))).collect();
    if keys.is_empty() && !names.is_empty() {
        let fix = format!("set {} where the gateway starts, or give `secrets`", names.join(" or "));
        return Err(Mistake::at(agent, "the agent has no key for its model", fix));
    }
    Ok(keys)
}
