//! Who is speaking, and where.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{ChannelName, RoomId, ThreadId, UserId};

/// One account on one channel, written `channel:platform-id`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Identity {
    pub channel: ChannelName,
    pub user: UserId,
}

/// The web chat's channel, and its kind. Everyone who signs in with a browser has an identity there.
pub const WEB: &str = "web";

impl Identity {
    /// The teammate whom any admin may play in the web chat, and who therefore can never be anyone else.
    pub fn demo_teammate() -> Self {
        Self { channel: WEB.into(), user: "demo".into() }
    }

    pub fn direct_chat(&self) -> Chat {
        Chat { channel: self.channel.clone(), place: Place::Direct(self.user.clone()), thread: None }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a channel and an id with a colon between them, such as `telegram:100200300`")]
pub struct MalformedIdentity;

impl FromStr for Identity {
    type Err = MalformedIdentity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            Some((channel, user)) if !channel.is_empty() && !user.is_empty() => {
                Ok(Self { channel: channel.into(), user: user.into() })
            }
            _ => Err(MalformedIdentity),
        }
    }
}

impl TryFrom<String> for Identity {
    type Error = MalformedIdentity;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Identity> for String {
    fn from(identity: Identity) -> Self {
        identity.to_string()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.channel, self.user)
    }
}

/// A direct chat, a room, or a thread in either.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Chat {
    pub channel: ChannelName,
    pub place: Place,
    pub thread: Option<ThreadId>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// Named after the person, even where the platform gives the chat an id of its own.
    Direct(UserId),
    Room(RoomId),
}

impl Chat {
    pub fn is_direct(&self) -> bool {
        matches!(self.place, Place::Direct(_))
    }
}

impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Direct(user) => write!(f, "{}:{user}", self.channel)?,
            Place::Room(room) => write!(f, "{}:{room}", self.channel)?,
        }
        self.thread.as_ref().map_or(Ok(()), |thread| write!(f, "/{thread}"))
    }
}

/// Whether someone belongs to a room, a Slack workspace or a Discord server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Membership {
    Yes,
    No,
    #[default]
    Unknown,
}

impl From<bool> for Membership {
    fn from(is_member: bool) -> Self {
        if is_member { Self::Yes } else { Self::No }
    }
}
