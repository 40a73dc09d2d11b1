//! What is read of Discord's payloads, where serenity's models hold too much or too little.

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;
use serenity::model::{
    Timestamp,
    channel::{ChannelType, Message, MessageType, ThreadMetadata},
    guild::GuildMemberFlags,
    id::{ChannelId, GuildId, InteractionId, MessageId, RoleId, UserId},
    user::User,
};

/// Parts of a payload that nothing reads. serenity's models are strict, so a novelty in one would cost it all.
const UNREAD: &[&str] = &[
    "activity",
    "application",
    "avatar",
    "avatar_decoration_data",
    "banner",
    "collectibles",
    "components",
    "default_reaction_emoji",
    "interaction",
    "interaction_metadata",
    "member",
    "poll",
    "primary_guild",
    "reactions",
    "sticker_items",
    "thread",
    "waveform",
];
/// The same, for lists that the models insist on having.
const UNREAD_LISTS: &[&str] = &["embeds", "emojis", "stickers"];

fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => {
            fields.retain(|name, _| !UNREAD.contains(&name.as_str()));
            for (name, field) in fields {
                match field {
                    Value::Array(items) if UNREAD_LISTS.contains(&name.as_str()) => items.clear(),
                    _ => prune(field),
                }
            }
        }
        _ => {}
    }
}

/// A serenity model, read without the parts that are of no use here.
#[derive(Debug)]
pub(crate) struct Pruned<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Pruned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        prune(&mut value);
        T::deserialize(value).map(Self).map_err(D::Error::custom)
    }
}

pub(crate) fn is_person(user: &User) -> bool {
    !user.bot && !user.system
}

/// A message, live or from history.
#[derive(Debug)]
pub(crate) struct Post {
    pub(crate) id: MessageId,
    pub(crate) channel: ChannelId,
    /// Absent in a direct chat, and in history.
    pub(crate) server: Option<GuildId>,
    pub(crate) standing: Option<Standing>,
    /// Only where a person is speaking.
    pub(crate) speech: Option<Box<Message>>,
    /// The author, if that is a bot or a webhook.
    pub(crate) bot: Option<UserId>,
}

impl<'de> Deserialize<'de> for Post {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            id: MessageId,
            channel_id: ChannelId,
            guild_id: Option<GuildId>,
            member: Option<Standing>,
        }

        let value = Value::deserialize(deserializer)?;
        let Head { id, channel_id, guild_id, member } = Head::deserialize(&value).map_err(D::Error::custom)?;
        let message = Pruned::<Box<Message>>::deserialize(value)
            .inspect_err(|error| tracing::warn!(%id, %error, "a Discord message could not be read and is skipped"));
        let message = message.ok().map(|Pruned(message)| message);
        let bot = message.as_ref().filter(|message| message.author.bot).map(|message| message.author.id);
        let speech = message.filter(|message| {
            let spoken = matches!(message.kind, MessageType::Regular | MessageType::InlineReply);
            spoken && message.webhook_id.is_none() && is_person(&message.author)
        });
        Ok(Self { id, channel: channel_id, server: guild_id, standing: member, speech, bot })
    }
}

/// How far someone has been let into a server.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Standing {
    pending: bool,
    flags: GuildMemberFlags,
}

impl Standing {
    pub(crate) fn is_full(self) -> bool {
        !self.pending && !self.flags.contains(GuildMemberFlags::IS_GUEST)
    }
}

/// A channel of any kind.
#[derive(Debug, Deserialize)]
pub(crate) struct Listing {
    pub(crate) id: ChannelId,
    #[serde(rename = "type")]
    pub(crate) kind: ChannelType,
    pub(crate) name: Option<String>,
    parent_id: Option<ChannelId>,
    pub(crate) last_message_id: Option<MessageId>,
    thread_metadata: Option<ThreadMetadata>,
}

impl Listing {
    /// The room that a thread is in. Any other channel's parent is only a category.
    pub(crate) fn room(&self) -> Option<ChannelId> {
        self.parent_id.filter(|_| is_thread(self.kind))
    }

    /// A forum holds only threads, and names the latest of them as its last message.
    pub(crate) fn holds_messages(&self) -> bool {
        const MEDIA: ChannelType = ChannelType::Unknown(16);
        !matches!(self.kind, ChannelType::Forum | MEDIA)
    }

    pub(crate) fn is_archived(&self) -> bool {
        self.thread_metadata.is_some_and(|thread| thread.archived)
    }
}

fn is_thread(kind: ChannelType) -> bool {
    matches!(kind, ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread)
}

#[derive(Debug, Deserialize)]
pub(crate) struct Server {
    pub(crate) id: GuildId,
    #[serde(default)]
    pub(crate) unavailable: bool,
    pub(crate) joined_at: Option<Timestamp>,
    #[serde(default)]
    pub(crate) roles: Vec<Role>,
    #[serde(default)]
    pub(crate) channels: Vec<Listing>,
    /// The active ones.
    #[serde(default)]
    pub(crate) threads: Vec<Listing>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Role {
    pub(crate) id: RoleId,
    tags: Option<RoleTags>,
}

#[derive(Debug, Deserialize)]
struct RoleTags {
    bot_id: Option<UserId>,
}

impl Role {
    /// Whether this is the role that Discord made for `bot`, under its name.
    pub(crate) fn stands_for(&self, bot: UserId) -> bool {
        self.tags.as_ref().is_some_and(|tags| tags.bot_id == Some(bot))
    }
}

/// Any object, of which only the id matters.
#[derive(Debug, Deserialize)]
pub(crate) struct Identified<T> {
    pub(crate) id: T,
}

/// A tap on a button, or on a command in the menu.
#[derive(Debug, Deserialize)]
pub(crate) struct Tap {
    pub(crate) id: InteractionId,
    pub(crate) token: secrecy::SecretString,
    pub(crate) data: TapData,
    pub(crate) channel_id: ChannelId,
    pub(crate) channel: Option<Listing>,
    pub(crate) guild_id: Option<GuildId>,
    member: Option<Tapper>,
    user: Option<Pruned<User>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum TapData {
    Button {
        custom_id: String,
    },
    Command {
        name: String,
        #[serde(default)]
        options: Vec<Argument>,
    },
}

#[derive(Debug, Deserialize)]
pub(crate) struct Argument {
    value: String,
}

impl TapData {
    /// The message that it stands for.
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Button { custom_id } => custom_id.clone(),
            Self::Command { name, options } => {
                options.iter().fold(format!("/{name}"), |text, argument| text + " " + &argument.value)
            }
        }
    }
}

#[derive(Debug, Deserialize)]
struct Tapper {
    user: Pruned<User>,
    #[serde(flatten)]
    standing: Standing,
}

impl Tap {
    pub(crate) fn user(&self) -> Option<&User> {
        self.member.as_ref().map(|member| &member.user).or(self.user.as_ref()).map(|Pruned(user)| user)
    }

    pub(crate) fn standing(&self) -> Option<Standing> {
        self.member.as_ref().map(|member| member.standing)
    }
}
