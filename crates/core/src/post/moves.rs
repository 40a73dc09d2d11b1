//! Rooms whose ids have changed.
//!
//! Everything inside goes on using a room's first id, and the id is translated on the way in and out.
//! So conversations, questions, grants and queued messages follow a move without one of them being rewritten.

use countersign_types::{ChannelName, Chat, Place, RoomId};
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    table::{Live, Name, Row},
};

#[derive(Serialize, Deserialize)]
struct Move {
    channel: ChannelName,
    first: RoomId,
    later: Vec<RoomId>,
}

impl Row for Move {
    const TABLE: Name = Name::Moves;
    type Id = (ChannelName, RoomId);
    type Tag = (ChannelName, RoomId);

    fn id(&self) -> Self::Id {
        (self.channel.clone(), self.first.clone())
    }

    fn tags(&self) -> Vec<Self::Tag> {
        self.later.iter().chain([&self.first]).map(|room| (self.channel.clone(), room.clone())).collect()
    }
}

pub(crate) struct Moves(Live<Move>);

impl Moves {
    pub(super) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn note(&mut self, records: &mut dyn Records, channel: ChannelName, from: RoomId, to: RoomId) {
        if from == to || self.find(&channel, &to).is_some() {
            return;
        }
        match self.find(&channel, &from).map(Row::id) {
            Some(id) => self.0.update(records, &id, |known| known.later.push(to)),
            None => self.0.put(records, Move { channel, first: from, later: vec![to] }),
        }
    }

    pub(crate) fn first(&self, chat: Chat) -> Chat {
        self.renamed(chat, |known| Some(&known.first))
    }

    pub(crate) fn latest(&self, chat: Chat) -> Chat {
        self.renamed(chat, |known| known.later.last())
    }

    fn renamed(&self, mut chat: Chat, pick: impl FnOnce(&Move) -> Option<&RoomId>) -> Chat {
        if let Place::Room(room) = &mut chat.place
            && let Some(other) = self.find(&chat.channel, room).and_then(pick)
        {
            room.clone_from(other);
        }
        chat
    }

    fn find(&self, channel: &ChannelName, room: &RoomId) -> Option<&Move> {
        self.0.tagged(&(channel.clone(), room.clone())).next()
    }
}
