//! Updates as the shared arrivals.

use std::ops::Range;

use countersign_channel::without_mentions;
use countersign_types::{
    Arrival, Attachment, Author, ChannelName, Chat, Incoming, Place, Provenance, Quoted, RoomId, Sender, ThreadId,
    UserId,
};
use teloxide_core::types::ChatId;

use crate::{
    ids::message_id,
    update::{Entity, EntityKind, File, Me, Message, Tap, Update, User},
};

/// Reads updates on behalf of one bot.
pub(crate) struct Reader<'a> {
    pub(crate) channel: &'a ChannelName,
    pub(crate) me: &'a Me,
}

impl Reader<'_> {
    pub(crate) fn arrival(&self, update: Update) -> Option<Arrival> {
        let incoming = match update {
            Update { message: Some(Message { chat, migrate_to_chat_id: Some(to), .. }), .. } => {
                return Some(moved(self.channel, chat.id, to));
            }
            Update { message: Some(Message { chat, migrate_from_chat_id: Some(from), .. }), .. } => {
                return Some(moved(self.channel, from, chat.id));
            }
            Update { message: Some(message), .. } if self.is_from_another_bot(&message) => {
                return Some(Arrival::FromBot(self.chat(message.chat.id, message.thread, message.in_topic)));
            }
            Update { message: Some(message), .. } => self.message(message)?,
            Update { edited_message: Some(message), .. } => {
                Incoming { provenance: Provenance::Edited, ..self.message(message)? }
            }
            Update { callback_query, .. } => self.tap(callback_query?)?,
        };
        // Update ids belong to one bot, and the channel may be given another's token.
        let dedup = Some(format!("{}:{}", self.me.id, update.id));
        Some(Arrival::Message(Box::new(Incoming { dedup, ..incoming })))
    }

    fn is_from_another_bot(&self, message: &Message) -> bool {
        message.sender_chat.is_some() || message.from.as_ref().is_some_and(|from| from.is_bot && from.id != self.me.id)
    }

    fn tap(&self, tap: Tap) -> Option<Incoming> {
        let (chat, chat_name) = match tap.message {
            Some(at) => (self.chat(at.chat.id, at.message_thread_id, at.is_topic_message), at.chat.title),
            None => (self.chat(ChatId(tap.from.id), None, false), None),
        };
        Some(Incoming { chat_name, ..Incoming::new(chat, sender(tap.from)?, tap.data?) })
    }

    fn message(&self, mut message: Message) -> Option<Incoming> {
        // Anonymous admins and channels post under a stand-in `from` that many share.
        let sender = sender(message.from.take().filter(|_| message.sender_chat.is_none())?)?;
        let attachments = Vec::from_iter(take_attachment(&mut message));
        if message.text.is_none() && attachments.is_empty() && message.other_content.is_none() {
            return None;
        }
        let provenance = if is_secondhand(&message) { Provenance::Secondhand } else { Provenance::Own };
        let (text, names_bot) = self.words(message.text.unwrap_or_default(), &message.entities)?;
        let chat = self.chat(message.chat.id, message.thread, message.in_topic);
        // In a topic, every message that replies to nothing points at the topic's creation.
        let original = message.reply_to.filter(|original| original.forum_topic_created.is_none());
        let replied_to = original.map(|original| self.quoted(*original));
        let answers_bot = replied_to.as_ref().is_some_and(|quoted| quoted.author == Author::ThisBot);
        Some(Incoming {
            dedup: None,
            addressed: chat.is_direct() || names_bot || answers_bot,
            id: Some(message_id(message.chat.id, message.number)),
            chat_name: message.chat.title,
            album: message.media_group_id,
            chat,
            sender,
            text,
            provenance,
            replied_to,
            attachments,
        })
    }

    /// The text without the bot's name, and whether it held that name. A command for another bot is nothing.
    fn words(&self, mut text: String, entities: &[Entity]) -> Option<(String, bool)> {
        if entities.is_empty() {
            return Some((text, false));
        }
        let is_me = |name: &str| name.eq_ignore_ascii_case(&self.me.username);
        let positions = Positions::of(&text);
        let (mut mentions, mut command_suffix) = (Vec::new(), None);
        for entity in entities {
            let Some(range) = positions.bytes(entity) else { continue };
            let name = text.get(range.clone()).and_then(|words| Some(words.split_once('@')?.1));
            match (entity.kind, name) {
                (EntityKind::Mention, Some(name)) if is_me(name) => mentions.push(range),
                (EntityKind::TextMention, _) if entity.user.as_ref().is_some_and(|user| user.id == self.me.id) => {
                    mentions.push(range);
                }
                (EntityKind::BotCommand, Some(name)) if range.start == 0 => {
                    command_suffix = Some(is_me(name).then(|| range.end - name.len() - 1..range.end)?);
                }
                _ => {}
            }
        }
        let names_bot = !mentions.is_empty() || command_suffix.is_some();
        text = without_mentions(&text, &mentions).into();
        // A text that starts with a command has lost nothing from its start.
        if let Some(suffix) = command_suffix.filter(|suffix| text.get(suffix.clone()).is_some()) {
            text.replace_range(suffix, "");
        }
        Some((text, names_bot))
    }

    fn quoted(&self, original: Message) -> Quoted {
        let author = match &original.from {
            _ if original.sender_chat.is_some() => Author::Nobody,
            Some(user) if user.id == self.me.id => Author::ThisBot,
            // Words that a person only passed on must not be labelled as theirs.
            Some(user) if !user.is_bot && !is_secondhand(&original) => Author::Person(UserId::new(user.id)),
            _ => Author::Nobody,
        };
        Quoted { id: message_id(original.chat.id, original.number), author, text: original.text.unwrap_or_default() }
    }

    /// A supergroup's reply chains have thread ids too, but only a topic is a chat. A direct chat has its person's id,
    /// and every other chat a negative one.
    fn chat(&self, id: ChatId, thread: Option<i32>, in_topic: bool) -> Chat {
        let place = if id.0 > 0 { Place::Direct(UserId::new(id)) } else { Place::Room(RoomId::new(id)) };
        Chat { channel: self.channel.clone(), place, thread: thread.filter(|_| in_topic).map(ThreadId::new) }
    }
}

pub(crate) fn moved(channel: &ChannelName, from: ChatId, to: ChatId) -> Arrival {
    Arrival::Moved { channel: channel.clone(), from: RoomId::new(from), to: RoomId::new(to) }
}

fn sender(user: User) -> Option<Sender> {
    let name = match user.last_name {
        Some(last_name) => format!("{} {last_name}", user.first_name),
        None => user.first_name,
    };
    (!user.is_bot).then(|| Sender::new(UserId::new(user.id), name))
}

fn is_secondhand(message: &Message) -> bool {
    message.forward_origin.is_some()
        || message.via_bot.is_some()
        || message.entities.iter().any(|entity| entity.kind == EntityKind::Blockquote)
}

fn take_attachment(message: &mut Message) -> Option<Attachment> {
    let largest_photo = message.photo.drain(..).max_by_key(|size| size.width);
    let kinds = [
        (largest_photo, "photo.jpg", Some("image/jpeg")),
        (message.video.take(), "video.mp4", Some("video/mp4")),
        (message.voice.take(), "voice.ogg", Some("audio/ogg")),
        (message.audio.take(), "audio", None),
        (message.document.take(), "file", None),
    ];
    kinds.into_iter().find_map(|(file, usual_name, usual_type)| {
        let File { id, name, size, mime_type, .. } = file?;
        let name = name.unwrap_or_else(|| usual_name.into());
        Some(Attachment { name, media_type: mime_type.or_else(|| usual_type.map(Into::into)), size, source: id })
    })
}

/// The byte at which each UTF-16 unit of a text starts, and then its end. The middle of a character has none.
struct Positions(Vec<Option<usize>>);

impl Positions {
    fn of(text: &str) -> Self {
        let units = text.char_indices().flat_map(|(at, c)| [Some(at), None].into_iter().take(c.len_utf16()));
        Self(units.chain([Some(text.len())]).collect())
    }

    fn bytes(&self, entity: &Entity) -> Option<Range<usize>> {
        Some((*self.0.get(entity.offset)?)?..(*self.0.get(entity.offset.checked_add(entity.length)?)?)?)
    }
}
