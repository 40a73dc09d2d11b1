//! What people write.

use countersign_types::{
    Attachment, Author, Chat, Identity, Incoming, Membership, MessageId, Place, Provenance, Quoted, Sender,
};

#[derive(Debug, Clone)]
pub(crate) struct Message(pub(crate) Incoming);

pub(super) fn identity(who: &str) -> Identity {
    who.parse().unwrap()
}

pub(super) fn name_of(user: &str) -> String {
    let (initial, rest) = user.split_at(1);
    initial.to_uppercase() + rest
}

/// A direct message to the bot.
pub(crate) fn from(who: &str, text: &str) -> Message {
    let who = identity(who);
    let sender = Sender::new(who.user.clone(), name_of(who.user.as_str()));
    Message(Incoming::new(who.direct_chat(), sender, text))
}

impl Message {
    fn with(mut self, change: impl FnOnce(&mut Incoming)) -> Self {
        change(&mut self.0);
        self
    }

    /// Takes `channel:room` or `channel:room/thread`.
    pub(crate) fn in_room(self, room: &str) -> Self {
        let (channel, place) = room.split_once(':').unwrap();
        let (room, thread) = place.split_once('/').map_or((place, None), |(room, thread)| (room, Some(thread.into())));
        self.with(|message| message.chat = Chat { channel: channel.into(), place: Place::Room(room.into()), thread })
    }

    /// Said in a room, with no mention of the bot.
    pub(crate) fn overheard_in(self, room: &str) -> Self {
        self.in_room(room).with(|message| message.addressed = false)
    }

    /// The platform's id for it, which a redelivery repeats.
    pub(crate) fn id(self, id: &str) -> Self {
        self.with(|message| (message.id, message.dedup) = (Some(id.into()), Some(id.into())))
    }

    pub(crate) fn editing(self, id: &str) -> Self {
        self.with(|message| (message.id, message.provenance) = (Some(id.into()), Provenance::Edited))
    }

    pub(crate) fn forwarded(self) -> Self {
        self.with(|message| message.provenance = Provenance::Secondhand)
    }

    pub(crate) fn signed(self, name: &str) -> Self {
        self.with(|message| message.sender.name = name.into())
    }

    pub(crate) fn team_member(self, membership: Membership) -> Self {
        self.with(|message| message.sender.team_member = membership)
    }

    pub(crate) fn replying_to_bot(self, id: &MessageId, text: &str) -> Self {
        self.quoting(Quoted { id: id.clone(), author: Author::ThisBot, text: text.into() })
    }

    pub(crate) fn replying_to(self, who: &str, text: &str) -> Self {
        self.quoting(Quoted { id: "earlier".into(), author: Author::Person(identity(who).user), text: text.into() })
    }

    fn quoting(self, quoted: Quoted) -> Self {
        self.with(|message| message.replied_to = Some(quoted))
    }

    pub(crate) fn piece_of(self, album: &str, file: &str) -> Self {
        self.with(|message| {
            message.album = Some(album.into());
            message.attachments.push(Attachment {
                name: file.into(),
                media_type: None,
                size: None,
                source: file.into(),
            });
        })
    }
}
