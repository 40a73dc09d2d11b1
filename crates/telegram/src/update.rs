//! As much of the Bot API's updates as is needed.
//!
//! teloxide's `Message` loses its text to one entity of a type that it does not know, so it is not used.

use serde::{Deserialize, de::IgnoredAny};
use teloxide_core::types::{AllowedUpdate, CallbackQueryId, ChatId};

/// Asked for every time, since Telegram otherwise keeps what any earlier program asked for.
pub(crate) const WANTED: [AllowedUpdate; 4] =
    [AllowedUpdate::Message, AllowedUpdate::EditedMessage, AllowedUpdate::CallbackQuery, AllowedUpdate::MyChatMember];

#[derive(Debug, Deserialize)]
pub(crate) struct Update {
    #[serde(rename = "update_id")]
    pub(crate) id: i32,
    pub(crate) message: Option<Message>,
    pub(crate) edited_message: Option<Message>,
    pub(crate) callback_query: Option<Tap>,
}

impl Update {
    /// One that cannot be understood comes out empty, so that it is confirmed and never comes back.
    pub(crate) fn read(json: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Numbered {
            update_id: i32,
        }

        serde_json::from_slice(json).or_else(|_| {
            let Numbered { update_id: id } = serde_json::from_slice(json)?;
            tracing::warn!(id, "skipped a Telegram update that could not be understood");
            Ok(Self { id, message: None, edited_message: None, callback_query: None })
        })
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Tap {
    pub(crate) id: CallbackQueryId,
    pub(crate) from: User,
    pub(crate) message: Option<Whereabouts>,
    pub(crate) data: Option<String>,
}

/// Where a tapped message is. For an old one, Telegram gives only the chat.
#[derive(Debug, Deserialize)]
pub(crate) struct Whereabouts {
    pub(crate) chat: Chat,
    pub(crate) message_thread_id: Option<i32>,
    #[serde(default)]
    pub(crate) is_topic_message: bool,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Message {
    #[serde(rename = "message_id")]
    pub(crate) number: i32,
    pub(crate) chat: Chat,
    #[serde(rename = "message_thread_id")]
    pub(crate) thread: Option<i32>,
    #[serde(default, rename = "is_topic_message")]
    pub(crate) in_topic: bool,
    pub(crate) from: Option<User>,
    pub(crate) sender_chat: Option<IgnoredAny>,
    pub(crate) forward_origin: Option<IgnoredAny>,
    pub(crate) via_bot: Option<IgnoredAny>,
    #[serde(rename = "reply_to_message")]
    pub(crate) reply_to: Option<Box<Message>>,
    #[serde(alias = "caption")]
    pub(crate) text: Option<String>,
    #[serde(default, alias = "caption_entities")]
    pub(crate) entities: Vec<Entity>,
    pub(crate) media_group_id: Option<String>,
    /// One picture in several sizes.
    #[serde(default)]
    pub(crate) photo: Vec<File>,
    /// An animation is given as one of these too.
    pub(crate) document: Option<File>,
    pub(crate) audio: Option<File>,
    pub(crate) voice: Option<File>,
    #[serde(alias = "video_note")]
    pub(crate) video: Option<File>,
    /// What a person sent that is neither words nor a file. Service messages have none of these.
    #[serde(rename = "sticker", alias = "rich_message", alias = "story", alias = "paid_media", alias = "checklist")]
    #[serde(alias = "contact", alias = "dice", alias = "game", alias = "poll", alias = "location")]
    pub(crate) other_content: Option<IgnoredAny>,
    pub(crate) forum_topic_created: Option<IgnoredAny>,
    pub(crate) migrate_to_chat_id: Option<ChatId>,
    pub(crate) migrate_from_chat_id: Option<ChatId>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Chat {
    pub(crate) id: ChatId,
    pub(crate) title: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct User {
    pub(crate) id: i64,
    pub(crate) is_bot: bool,
    pub(crate) first_name: String,
    pub(crate) last_name: Option<String>,
}

/// What `getMe` says of the bot.
#[derive(Debug, Deserialize)]
pub(crate) struct Me {
    pub(crate) id: i64,
    pub(crate) username: String,
    #[serde(default)]
    pub(crate) can_read_all_group_messages: bool,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Entity {
    #[serde(rename = "type")]
    pub(crate) kind: EntityKind,
    /// In UTF-16 units, as is the length.
    pub(crate) offset: usize,
    pub(crate) length: usize,
    pub(crate) user: Option<User>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EntityKind {
    Mention,
    TextMention,
    BotCommand,
    #[serde(alias = "expandable_blockquote")]
    Blockquote,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub(crate) struct File {
    #[serde(rename = "file_id")]
    pub(crate) id: String,
    #[serde(rename = "file_name")]
    pub(crate) name: Option<String>,
    #[serde(rename = "file_size")]
    pub(crate) size: Option<u64>,
    pub(crate) mime_type: Option<String>,
    #[serde(default)]
    pub(crate) width: u32,
}
