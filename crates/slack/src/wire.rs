//! The parts of Slack's payloads that matter here.

use serde::Deserialize;

use crate::ids::Ts;

/// What Slack delivers, whether in an envelope or in a request.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Payload {
    UrlVerification {
        challenge: String,
    },
    EventCallback {
        event: Event,
    },
    BlockActions(Tap),
    #[serde(other)]
    Other,
}

impl Payload {
    /// What cannot be understood is acknowledged like the rest, so that it never comes back.
    pub(crate) fn or_skip(parsed: serde_json::Result<Self>) -> Self {
        parsed.unwrap_or_else(|error| {
            tracing::debug!(kind = ?error.classify(), "skipped a Slack payload that could not be read");
            Self::Other
        })
    }
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Event {
    #[serde(alias = "app_mention")]
    Message(Box<MessageEvent>),
    ChannelIdChanged {
        old_channel_id: String,
        new_channel_id: String,
        event_ts: Ts,
    },
    #[serde(alias = "app_uninstalled")]
    TokensRevoked,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub(crate) struct MessageEvent {
    pub(crate) channel: String,
    #[serde(flatten)]
    pub(crate) outer: Message,
    /// With `message_changed`, the message as it is now and as it was.
    pub(crate) message: Option<Message>,
    pub(crate) previous_message: Option<Message>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Message {
    pub(crate) ts: Ts,
    pub(crate) subtype: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) bot_id: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) edited: Option<Edit>,
    thread_ts: Option<Ts>,
    pub(crate) parent_user_id: Option<String>,
    /// A reply that was also sent to the channel has this in place of `parent_user_id`.
    pub(crate) root: Option<Root>,
    pub(crate) latest_reply: Option<Ts>,
    #[serde(default)]
    pub(crate) files: Vec<File>,
    #[serde(default)]
    attachments: Vec<Attached>,
    #[serde(default)]
    pub(crate) blocks: Vec<Block>,
}

impl Message {
    /// The root of the thread that this is a reply in. A root that has replies names itself.
    pub(crate) fn thread(&self) -> Option<&Ts> {
        self.thread_ts.as_ref().filter(|&root| *root != self.ts)
    }

    pub(crate) fn forwards(&self) -> impl Iterator<Item = &Attached> {
        self.attachments.iter().filter(|attached| attached.is_share)
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Edit {
    pub(crate) ts: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Root {
    pub(crate) user: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct File {
    pub(crate) id: String,
    pub(crate) name: Option<String>,
    pub(crate) mimetype: Option<String>,
    pub(crate) size: Option<u64>,
    pub(crate) url_private: Option<String>,
    pub(crate) url_private_download: Option<String>,
}

/// A forwarded message, or a link's preview.
#[derive(Debug, Deserialize)]
pub(crate) struct Attached {
    #[serde(default)]
    is_share: bool,
    pub(crate) text: Option<String>,
    #[serde(default)]
    pub(crate) files: Vec<File>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Block {
    pub(crate) block_id: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Tap {
    pub(crate) user: Id,
    pub(crate) container: Container,
    pub(crate) actions: Vec<Action>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Container {
    pub(crate) channel_id: String,
    pub(crate) message_ts: Ts,
    pub(crate) thread_ts: Option<Ts>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Action {
    pub(crate) value: Option<String>,
    pub(crate) action_ts: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Id {
    pub(crate) id: String,
}

/// One page of a listing.
#[derive(Debug, Deserialize)]
pub(crate) struct Page<T> {
    #[serde(alias = "channels", alias = "members", alias = "messages")]
    pub(crate) items: Vec<T>,
    response_metadata: Option<Paging>,
}

#[derive(Debug, Deserialize)]
struct Paging {
    next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub(crate) fn next_cursor(&mut self) -> Option<String> {
        self.response_metadata.take()?.next_cursor.filter(|cursor| !cursor.is_empty())
    }
}

/// An item of a listing, which does not spoil the others if it cannot be read.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum Lenient<T> {
    Read(T),
    Skipped(serde::de::IgnoredAny),
}

impl<T> Lenient<T> {
    pub(crate) fn read(self) -> Option<T> {
        if let Self::Read(item) = self { Some(item) } else { None }
    }
}
