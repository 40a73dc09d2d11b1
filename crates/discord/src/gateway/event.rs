//! The events that a session dispatches.

use serde::Deserialize;
use serde_json::value::RawValue;
use serenity::model::{
    Timestamp,
    application::InteractionType,
    id::{GuildId, UserId},
};

use crate::wire::{Identified, Listing, Post, Server, Tap};

#[derive(Debug)]
pub(super) enum Dispatch {
    Ready(Ready),
    Resumed,
    Tap(Box<Tap>),
    Change(Change),
    Skipped,
}

#[derive(Debug, Deserialize)]
pub(super) struct Ready {
    pub(super) session_id: String,
    pub(super) resume_gateway_url: String,
    pub(super) user: Identified<UserId>,
    pub(super) guilds: Vec<Identified<GuildId>>,
}

/// Something that happened in a server or a direct chat.
#[derive(Debug)]
pub(crate) enum Change {
    Posted(Post),
    Edited(Post),
    /// Each server is described when a session begins, after an outage, and when the bot is added.
    ServerDescribed(Server),
    ServerGone(Server),
    ChannelDescribed(Listing),
    ChannelGone(Listing),
}

impl Dispatch {
    pub(super) fn read(name: &str, data: &RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Interaction {
            #[serde(rename = "type")]
            kind: InteractionType,
        }
        #[derive(Deserialize)]
        struct Update {
            edited_timestamp: Option<Timestamp>,
        }
        fn parse<'a, T: Deserialize<'a>>(data: &'a RawValue) -> serde_json::Result<T> {
            serde_json::from_str(data.get())
        }

        Ok(match name {
            "READY" => Self::Ready(parse(data)?),
            "RESUMED" => Self::Resumed,
            "INTERACTION_CREATE"
                if matches!(
                    parse::<Interaction>(data)?.kind,
                    InteractionType::Component | InteractionType::Command
                ) =>
            {
                Self::Tap(parse(data)?)
            }
            "MESSAGE_CREATE" => Self::Change(Change::Posted(parse(data)?)),
            // A pin or a link's preview updates a message without editing it.
            "MESSAGE_UPDATE" if parse::<Update>(data)?.edited_timestamp.is_some() => {
                Self::Change(Change::Edited(parse(data)?))
            }
            "GUILD_CREATE" => Self::Change(Change::ServerDescribed(parse(data)?)),
            "GUILD_DELETE" => Self::Change(Change::ServerGone(parse(data)?)),
            "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE" => {
                Self::Change(Change::ChannelDescribed(parse(data)?))
            }
            "CHANNEL_DELETE" | "THREAD_DELETE" => Self::Change(Change::ChannelGone(parse(data)?)),
            _ => Self::Skipped,
        })
    }
}
