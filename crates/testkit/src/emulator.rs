//! Playing people on any platform.

use std::{fmt, sync::Arc};

use countersign_types::{Chat, Place, ThreadId, UserId};

use crate::{File, Screen, Seen, Stage};

/// A platform on loopback, and the people who use it.
///
/// Each method acts on the platform at once and returns. The bot hears of it when the real platform would tell it,
/// which may be never. Asking for something that no person could do is a mistake in the test, and panics.
pub trait Emulator: Send + Sync {
    fn stage(&self) -> &Arc<Stage>;

    /// The lines under `[channels.NAME]` in a workspace file: `kind`, the secrets as plain strings, and `api_url`.
    fn settings(&self) -> String;

    /// Everything that must stay out of logs and errors.
    fn secrets(&self) -> Vec<String>;

    /// Where the gateway serves this channel's hook. It may change with each restart. Until it is known, events that
    /// travel that way wait. Modes that need no hook ignore it.
    fn set_hook_url(&self, url: &str);

    /// Makes an account whose direct chat with the bot is open.
    fn account(&self, name: &str, standing: Standing) -> UserId;

    /// Makes a room that only the bot and `members` can see, and where the bot hears everything.
    fn room(&self, title: &str, members: &[&UserId]) -> Spot;

    /// Starts a thread or topic in `room`. Its first message, if it needs one, is `starter`'s and not for the bot.
    fn thread(&self, room: &Spot, starter: &UserId) -> Spot;

    /// Posts, encoding the text and any mention as the real client does. Where replies are threads, the handle of a
    /// reply names that thread.
    fn post(&self, say: Say) -> Handle;

    /// The author of a message changes its text.
    fn edit(&self, message: &Handle, text: &str);

    /// The author of a message deletes it.
    fn delete(&self, message: &Handle);

    /// Taps a button with this payload. As on the real platforms, the message need not have one.
    fn tap_payload(&self, user: &UserId, message: &Handle, payload: &str);

    /// From now on, sends to this person's direct chat are refused.
    fn block_bot(&self, user: &UserId);

    /// From now on, sends to this room and its threads are refused.
    fn remove_bot(&self, room: &Spot);

    /// From now on the bot's tokens are refused, and what it has open is closed.
    fn revoke_token(&self);

    /// The names of the commands in the platform's own menu.
    fn menu(&self) -> Vec<String> {
        Vec::new()
    }

    /// Sends an event of a kind that does not exist yet, and one of a known kind that makes no sense.
    fn send_unknown_events(&self);

    /// Sends the latest message or tap again, as the platform does when it missed the acknowledgement.
    fn redeliver(&self);

    /// What people see.
    fn screen(&self) -> &Screen {
        &self.stage().screen
    }

    /// Makes a full member of the team.
    fn person(&self, name: &str) -> UserId {
        self.account(name, Standing::Member)
    }

    /// Writes to the bot: plainly in a direct chat, and with a mention anywhere else.
    fn say(&self, user: &UserId, spot: &Spot, text: &str) -> Handle {
        let say = Say::new(user, spot, text);
        self.post(if matches!(spot.place, Place::Direct(_)) { say } else { say.mentioning(Mention::Before) })
    }

    /// Taps the button with this label.
    fn tap(&self, user: &UserId, message: &Seen, label: &str) {
        let button = message.button(label).unwrap_or_else(|| panic!("no button says {label:?} on {message}"));
        self.tap_payload(user, &message.handle, &button.payload);
    }
}

impl fmt::Debug for dyn Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emulator").finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Member,
    /// A person who is not a full member, where the platform has teams.
    Outsider,
    /// Some other bot.
    Bot,
}

/// A chat as the adapter names it, without the channel's name, which a platform cannot know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub place: Place,
    pub thread: Option<ThreadId>,
}

impl Spot {
    pub fn direct(user: &UserId) -> Self {
        Place::Direct(user.clone()).into()
    }

    pub fn in_thread(&self, thread: impl fmt::Display) -> Self {
        Self { place: self.place.clone(), thread: Some(ThreadId::new(thread)) }
    }

    /// The person's or the room's id.
    pub fn id(&self) -> &str {
        match &self.place {
            Place::Direct(user) => user.as_str(),
            Place::Room(room) => room.as_str(),
        }
    }

    pub fn on(&self, channel: &str) -> Chat {
        Chat { channel: channel.into(), place: self.place.clone(), thread: self.thread.clone() }
    }
}

impl From<Place> for Spot {
    fn from(place: Place) -> Self {
        Self { place, thread: None }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())?;
        self.thread.as_ref().map_or(Ok(()), |thread| write!(f, "/{thread}"))
    }
}

/// Names anybody's message.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Handle {
    pub spot: Spot,
    /// The platform's own id for it, unique within `spot.place`.
    pub id: String,
}

/// A message that someone is about to post.
#[derive(Debug, Clone)]
pub struct Say {
    pub from: UserId,
    pub spot: Spot,
    /// As typed.
    pub text: String,
    pub mention: Option<Mention>,
    pub reply_to: Option<Handle>,
    pub manner: Manner,
    pub file: Option<File>,
}

/// Where the bot is mentioned, a space away from the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mention {
    Before,
    After,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Typed,
    /// The text is that of somebody else's message.
    Forwarded,
    /// The text is set as a block quotation.
    Quoted,
}

impl Say {
    pub fn new(from: &UserId, spot: &Spot, text: impl Into<String>) -> Self {
        let (from, spot, text) = (from.clone(), spot.clone(), text.into());
        Self { from, spot, text, mention: None, reply_to: None, manner: Manner::Typed, file: None }
    }

    pub fn mentioning(self, mention: Mention) -> Self {
        Self { mention: Some(mention), ..self }
    }

    pub fn replying_to(self, message: &Handle) -> Self {
        Self { reply_to: Some(message.clone()), ..self }
    }

    pub fn forwarded(self) -> Self {
        Self { manner: Manner::Forwarded, ..self }
    }

    pub fn quoted(self) -> Self {
        Self { manner: Manner::Quoted, ..self }
    }

    pub fn with_file(self, name: &str, bytes: impl Into<bytes::Bytes>) -> Self {
        Self { file: Some(File { name: name.into(), bytes: bytes.into() }), ..self }
    }

    /// The text with the platform's spelling of the bot's mention in its place, if there is to be one.
    pub fn spelled(&self, encoded_text: &str, mention: &str) -> String {
        match self.mention {
            None => encoded_text.into(),
            Some(Mention::Before) => format!("{mention} {encoded_text}"),
            Some(Mention::After) => format!("{encoded_text} {mention}"),
        }
    }
}

/// A command's name, if a menu would take it with this description.
pub(crate) fn menu_name(name: &serde_json::Value, description: &serde_json::Value, longest: usize) -> Option<String> {
    let (name, description) = (name.as_str()?, description.as_str()?);
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    (is_plain && (1..=32).contains(&name.len()) && (1..=longest).contains(&description.chars().count()))
        .then(|| name.into())
}
