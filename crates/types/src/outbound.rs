//! What the gateway hands to adapters.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Chat, DeliveryId, MessageId, Text};

/// One message on its way to one chat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: DeliveryId,
    pub chat: Chat,
    pub reply_to: Option<MessageId>,
    /// Edit this message instead of sending a new one. For a message in pieces, this is the last.
    pub replaces: Option<MessageId>,
    /// Cards and receipts go ahead of other chats' chatter.
    pub urgent: bool,
    pub message: Outgoing,
}

/// How a delivery ended, after every retry.
#[derive(Debug, Clone, PartialEq)]
pub enum Delivered {
    /// The id of each piece, in order.
    Sent(Vec<MessageId>),
    Rejected(String),
}

/// A message that travels in the response to a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    pub id: DeliveryId,
    pub message: Outgoing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outgoing {
    pub content: Content,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<Button>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<StoredFile>,
}

impl Outgoing {
    pub fn with_buttons(self, buttons: impl IntoIterator<Item = Button>) -> Self {
        Self { buttons: buttons.into_iter().collect(), ..self }
    }
}

impl From<Content> for Outgoing {
    fn from(content: Content) -> Self {
        Self { content, buttons: Vec::new(), files: Vec::new() }
    }
}

impl From<Text> for Outgoing {
    fn from(text: Text) -> Self {
        Content::Notice(text).into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// An agent's reply.
    Markdown(String),
    /// The gateway speaking for itself.
    Notice(Text),
    Card(Card),
}

/// A question as its sponsor sees it, top to bottom.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub title: String,
    pub fields: Vec<Field>,
    /// The whole action. It is never shortened.
    pub blocks: Vec<Verbatim>,
    /// How to answer, or how it ended. This is the only part that an edit changes, so it shares a piece with the
    /// buttons. It is at most [`Card::FOOTER_LIMIT`] characters.
    pub footer: Text,
}

impl Card {
    pub const FOOTER_LIMIT: usize = 500;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub label: String,
    pub value: Text,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verbatim {
    pub label: Text,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    /// The message that a tap stands for.
    pub text: String,
    pub tone: Tone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Primary,
    Neutral,
    Danger,
}

/// A command, as a platform's own menu lists it.
#[derive(Debug, Clone, PartialEq)]
pub struct MenuItem {
    /// Without its `/`.
    pub name: &'static str,
    /// How its arguments are written. Empty if it takes none.
    pub arguments: &'static str,
    pub purpose: String,
}

/// A file in the gateway's keeping, synced before anything names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredFile {
    pub name: String,
    pub size: u64,
    pub path: PathBuf,
}
