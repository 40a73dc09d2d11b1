//! What adapters hand to the gateway.

use serde::{Deserialize, Serialize};

use crate::{ChannelName, Chat, Identity, Membership, MessageId, RoomId, UserId};

/// Something that happened on a platform.
#[derive(Debug, Clone, PartialEq)]
pub enum Arrival {
    Message(Box<Incoming>),
    /// Another bot, an anonymous admin or a channel posted here. That starts nothing, so its words are left behind.
    FromBot(Chat),
    /// A room got a new id.
    Moved {
        channel: ChannelName,
        from: RoomId,
        to: RoomId,
    },
}

/// Why a message led to nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unheard {
    NotAddressed,
    /// From another bot, an anonymous admin or a channel.
    Bot,
    Stranger,
    Blocked,
    Edit,
    RoomNotServed,
}

/// An entry in the archive of a channel that has no platform to keep its history. It is pruned by age.
#[derive(Debug, Clone, PartialEq)]
pub struct Filing {
    pub drawer: String,
    pub position: u64,
    pub text: String,
}

/// A person's message. A tap is one too: its text is the button's payload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Incoming {
    /// The same for every redelivery, and for nothing else in the channel.
    pub dedup: Option<String>,
    pub chat: Chat,
    /// The room's title, where the platform gives one.
    pub chat_name: Option<String>,
    pub sender: Sender,
    /// What a reply can point at. A tap has none.
    pub id: Option<MessageId>,
    /// As typed: the platform's encoding undone, and a mention of the bot at either end removed.
    pub text: String,
    /// A direct message, a tap, a mention of the bot or a true reply to it.
    pub addressed: bool,
    pub provenance: Provenance,
    /// The message that this one replies to or, in a thread, the thread's first.
    pub replied_to: Option<Quoted>,
    pub attachments: Vec<Attachment>,
    /// Shared by the pieces of one message that the platform delivers separately.
    pub album: Option<String>,
}

impl Incoming {
    /// A plain message to the bot.
    pub fn new(chat: Chat, sender: Sender, text: impl Into<String>) -> Self {
        Self {
            dedup: None,
            chat,
            chat_name: None,
            sender,
            id: None,
            text: text.into(),
            addressed: true,
            provenance: Provenance::Own,
            replied_to: None,
            attachments: Vec::new(),
            album: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.attachments.is_empty()
    }

    pub fn identity(&self) -> Identity {
        Identity { channel: self.chat.channel.clone(), user: self.sender.id.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub id: UserId,
    /// As the platform gave it, and so not yet fit for display.
    pub name: String,
    /// Whether they are a full member of the channel's own team. Looked up only where that admits people.
    pub team_member: Membership,
}

impl Sender {
    pub fn new(id: UserId, name: impl Into<String>) -> Self {
        Self { id, name: name.into(), team_member: Membership::Unknown }
    }
}

/// Whose words these are. Only the sender's own can answer a question or give a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    Own,
    /// Forwarded, quoted or sent through another bot, in whole or in part.
    Secondhand,
    /// The new text of an earlier message.
    Edited,
    /// A task's instruction. An agent wrote it, so it authorizes nothing.
    Task,
    /// A routine's instruction. The sponsor wrote or confirmed it, so it authorizes what it names.
    Routine,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quoted {
    pub id: MessageId,
    pub author: Author,
    /// Empty where the platform does not repeat it.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    ThisBot,
    Person(UserId),
    /// Another bot, an anonymous admin or a channel.
    Nobody,
}

/// A file that can be fetched. Nothing is downloaded until a turn needs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// As the sender named it, and so not yet fit for a path.
    pub name: String,
    pub media_type: Option<String>,
    pub size: Option<u64>,
    /// Tells its adapter how to fetch it. It is stored, so it holds no token.
    pub source: String,
}
