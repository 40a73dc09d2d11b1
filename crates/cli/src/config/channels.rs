//! `[channels.*]`: the keys that every channel has. The rest are its adapter's.

use std::{collections::BTreeMap, sync::Arc};

use countersign_channel::{Channel, Site};
use countersign_core::{ChannelSettings, Limits, Role};
use countersign_types::{AgentName, ChannelName, Chat, Place, RoomId, WEB};
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{
    Reading,
    source::{Mistake, suggest},
};
use crate::platforms::{KINDS, Kind, Unbuildable};

const COMMON_KEYS: [&str; 5] = ["kind", "pace", "members_are", "agents", "rooms"];

/// The same keys, for the file's schema. Each is read by itself, so that its mistakes can be told apart.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes")]
pub(super) struct CommonKeys {
    kind: String,
    /// With false, messages go out at once, and slow down only when the platform says so.
    pace: Option<bool>,
    /// The role of the team's own full members.
    members_are: Option<Role>,
    /// The only agents that it serves.
    agents: Option<Vec<String>>,
    /// The only rooms that it serves.
    rooms: Option<Vec<serde_json::Value>>,
}

pub(super) type Channels = BTreeMap<ChannelName, ChannelConfig>;

pub(super) struct ChannelConfig {
    pub(super) kind: &'static Kind,
    pub(super) channel: Arc<dyn Channel>,
    pub(super) settings: ChannelSettings,
}

pub(super) fn read(
    tables: Vec<(Spanned<String>, DeTable)>,
    limits: &Limits,
    agents: &[&str],
    reading: &mut Reading,
) -> Result<Channels, Mistake> {
    let mut channels = Channels::new();
    for (name, mut keys) in tables {
        let kind =
            kind(&mut keys)?.ok_or_else(|| Mistake::at(&name, "`kind` is missing", suggest("", kind_names())))?;
        if (name.get_ref() == WEB) != (kind.name == WEB) {
            let fix = "write the web chat as [channels.web], and give any other channel another name";
            return Err(Mistake::at(&name, "the name `web` and the kind `web` go together", fix));
        }
        let paced = take(&mut keys, "pace")?.is_none_or(Spanned::into_inner);
        let members_are = members_are(&mut keys, kind)?;
        let (agents, rooms) = (served_agents(&mut keys, agents)?, served_rooms(&mut keys, kind)?);
        for (_, value) in keys.iter_mut().filter(|(key, _)| kind.secrets.contains(&key.get_ref().as_ref())) {
            reading.keyring.resolve(value, reading.source)?;
        }
        let site = Site {
            name: ChannelName::new(name.get_ref()),
            admits_members: members_are.is_some(),
            body_limit: limits.body.as_u64().try_into().unwrap_or(usize::MAX),
            attachment_limit: limits.attachment.as_u64(),
            spool: reading.folders.spool(),
        };
        let own_keys = ValueDeserializer::from(Spanned::new(name.span(), DeValue::Table(keys.clone())));
        let channel = (kind.build)(site, own_keys, paced).map_err(|error| match error {
            Unbuildable::Unreadable(error) => Mistake::from_toml(&error, &COMMON_KEYS),
            Unbuildable::Refused(bad) => Mistake::at(
                &Spanned::new(keys.get(bad.key).map_or(name.span(), Spanned::span), ()),
                bad.problem,
                bad.fix,
            ),
        })?;
        let traits = channel.traits();
        let settings = ChannelSettings {
            pushes: traits.pushes,
            edits: traits.edits,
            vouches: traits.vouches,
            members_are,
            agents,
            rooms,
        };
        channels.insert(ChannelName::new(name.get_ref()), ChannelConfig { kind, channel, settings });
    }
    Ok(channels)
}

/// Refuses a room that its platform cannot have.
pub(super) fn check_room<T>(written: &Spanned<T>, chat: &Chat, channels: &Channels) -> Result<(), Mistake> {
    let (Place::Room(room), Some(channel)) = (&chat.place, channels.get(&chat.channel)) else { return Ok(()) };
    (channel.kind.check_room_id)(room.as_str())
        .map_err(|fix| Mistake::at(written, "this is neither the sponsor's identity nor a room", fix))
}

fn kind_names() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.name)
}

fn kind(keys: &mut DeTable) -> Result<Option<&'static Kind>, Mistake> {
    let Some(written) = take::<String>(keys, "kind")? else { return Ok(None) };
    let unknown =
        || Mistake::at(&written, "there is no such kind of channel", suggest(written.get_ref(), kind_names()));
    KINDS.iter().find(|kind| kind.name == written.get_ref()).ok_or_else(unknown).map(Some)
}

fn members_are(keys: &mut DeTable, kind: &Kind) -> Result<Option<Role>, Mistake> {
    match take::<Role>(keys, "members_are")? {
        Some(role) if !kind.has_team => Err(Mistake::at(
            &role,
            format!("a {} channel has no members to admit", kind.name),
            "list them under [people]",
        )),
        Some(role) if *role.get_ref() == Role::Blocked => {
            Err(Mistake::at(&role, "this would block everyone", "use `teammate` or `guest`"))
        }
        role => Ok(role.map(Spanned::into_inner)),
    }
}

fn served_agents(keys: &mut DeTable, known: &[&str]) -> Result<Option<Vec<AgentName>>, Mistake> {
    let Some(listed) = take::<Vec<Spanned<String>>>(keys, "agents")? else { return Ok(None) };
    if listed.get_ref().is_empty() {
        return Err(Mistake::at(
            &listed,
            "this channel would serve no agent",
            "name some, or remove the line to serve all",
        ));
    }
    let agent = |written: &Spanned<String>| match written.get_ref().as_str() {
        name if known.contains(&name) => Ok(name.into()),
        name => Err(Mistake::at(written, format!("there is no [agents.{name}]"), suggest(name, known.iter().copied()))),
    };
    let agents: IndexSet<AgentName> = listed.get_ref().iter().map(agent).collect::<Result<_, _>>()?;
    Ok(Some(Vec::from_iter(agents)))
}

fn served_rooms(keys: &mut DeTable, kind: &Kind) -> Result<Option<Vec<RoomId>>, Mistake> {
    let room = |written: &Spanned<toml::Value>| {
        // Where ids are numbers, people write them with quotes and without.
        let id = match written.get_ref() {
            toml::Value::Integer(number) => number.to_string(),
            other => other.as_str().unwrap_or_default().into(),
        };
        (kind.check_room_id)(&id)
            .map(|()| RoomId::new(id))
            .map_err(|fix| Mistake::at(written, "this is no room's id", fix))
    };
    take::<Vec<_>>(keys, "rooms")?.map(|listed| listed.get_ref().iter().map(room).collect()).transpose()
}

fn take<T: DeserializeOwned>(keys: &mut DeTable, key: &str) -> Result<Option<Spanned<T>>, Mistake> {
    let read = |value| serde::Deserialize::deserialize(ValueDeserializer::from(value));
    Ok(keys.remove(key).map(read).transpose()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_has_each_key_that_every_channel_has() {
        let schema = schemars::schema_for!(CommonKeys).to_value();
        let keys = schema["properties"].as_object().unwrap();
        assert!(keys.len() == COMMON_KEYS.len() && COMMON_KEYS.iter().all(|&key| keys.contains_key(key)));
    }
}
