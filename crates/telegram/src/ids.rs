//! Telegram's numbers as the shared ids, and back.

use countersign_types::{Chat, MessageId, Place};
use teloxide_core::types::{self as tg, ChatId};

/// A chat as the Bot API names it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Address {
    pub(crate) chat: ChatId,
    pub(crate) topic: Option<tg::ThreadId>,
}

impl Address {
    pub(crate) fn of(chat: &Chat) -> Option<Self> {
        let id = match &chat.place {
            Place::Direct(user) => user.as_str(),
            Place::Room(room) => room.as_str(),
        };
        let topic = chat.thread.as_ref().map(|thread| thread.as_str().parse()).transpose().ok()?;
        Some(Self { chat: ChatId(id.parse().ok()?), topic: topic.map(|id| tg::ThreadId(tg::MessageId(id))) })
    }

    /// The message's number here. One from another chat, such as the group that this once was, has none.
    pub(crate) fn number(self, message: &MessageId) -> Option<tg::MessageId> {
        let (chat, number) = message.as_str().split_once(':')?;
        (chat.parse() == Ok(self.chat.0)).then_some(tg::MessageId(number.parse().ok()?))
    }
}

/// Each chat numbers its own messages, so the id holds both.
pub(crate) fn message_id(chat: ChatId, number: i32) -> MessageId {
    MessageId::new(format_args!("{chat}:{number}"))
}
