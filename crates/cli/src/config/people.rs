//! `[people.*]`.

use std::collections::{BTreeMap, HashMap};

use countersign_core::{PersonSettings, Role};
use countersign_types::{ChannelName, Identity, PersonId};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{
    Named,
    channels::Channels,
    source::{Mistake, suggest},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as [people.sam]")]
pub(super) struct PersonEntry {
    name: Option<String>,
    #[serde(default)]
    pub(super) role: Role,
    #[schemars(with = "Vec<String>")]
    pub(super) identities: Vec<Spanned<String>>,
}

pub(super) fn read(
    entries: &Named<PersonEntry>,
    channels: &Channels,
) -> Result<BTreeMap<PersonId, PersonSettings>, Mistake> {
    let mut people = BTreeMap::new();
    let mut owners = HashMap::new();
    for (key, entry) in entries {
        if entry.identities.is_empty() {
            return Err(Mistake::at(
                key,
                "this person has no identity",
                r#"add one, such as identities = ["telegram:100200300"]"#,
            ));
        }
        let mut identities = Vec::new();
        for written in &entry.identities {
            let identity = on_known_channel(written, channels.keys())?;
            if let Some(Err(fix)) =
                channels.get(&identity.channel).map(|channel| (channel.kind.check_user_id)(identity.user.as_str()))
            {
                return Err(Mistake::at(written, format!("`{identity}` can match nobody"), fix));
            }
            if let Some(owner) = owners.insert(identity.clone(), key.get_ref()) {
                return Err(Mistake::at(
                    written,
                    format!("`{identity}` is already {owner}'s"),
                    "list each identity once",
                ));
            }
            identities.push(identity);
        }
        let name = entry.name.clone().unwrap_or_else(|| key.get_ref().clone());
        people.insert(PersonId::new(key.get_ref()), PersonSettings { name, role: entry.role, identities });
    }
    Ok(people)
}

/// Reads `channel:id`.
pub(super) fn on_known_channel<'a>(
    written: &Spanned<String>,
    channels: impl Iterator<Item = &'a ChannelName> + Clone,
) -> Result<Identity, Mistake> {
    let identity = written.get_ref().trim().parse::<Identity>();
    let identity = identity.map_err(|error| Mistake::at(written, "this names no channel", error.to_string()))?;
    if channels.clone().any(|channel| *channel == identity.channel) {
        return Ok(identity);
    }
    let fix = suggest(identity.channel.as_str(), channels.map(ChannelName::as_str));
    Err(Mistake::at(written, format!("there is no channel `{}`", identity.channel), fix))
}
