//! Gathers a message that its platform delivers in several pieces.

use std::time::Duration;

use countersign_types::{Chat, Incoming, Provenance, UserId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    step::Step,
    table::{Live, Name, Row},
};

/// No platform says how many pieces there are, so an album is whole once they stop coming.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Album {
    message: Incoming,
    whole_at: Timestamp,
}

fn album_id(message: &Incoming) -> <Album as Row>::Id {
    (message.chat.clone(), message.sender.id.clone(), message.album.clone())
}

impl Row for Album {
    const TABLE: Name = Name::Albums;
    type Id = (Chat, UserId, Option<String>);
    type Tag = ();

    fn id(&self) -> Self::Id {
        album_id(&self.message)
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.whole_at)
    }
}

pub(crate) struct Albums(Live<Album>);

impl Albums {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn add(&mut self, step: &mut Step, piece: Incoming) {
        let message = match self.0.take(step.records, &album_id(&piece)) {
            Some(album) => merge(album.message, piece),
            None => piece,
        };
        let whole_at = step.after(QUIET);
        self.0.put(step.records, Album { message, whole_at });
    }

    pub(crate) fn take_whole(&mut self, step: &mut Step) -> Option<Incoming> {
        self.0.take_due(step.records, step.now).map(|album| album.message)
    }

    pub(crate) fn take_all(&mut self, records: &mut dyn Records) -> Vec<Incoming> {
        std::iter::from_fn(|| self.0.take_due(records, Timestamp::MAX)).map(|album| album.message).collect()
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.next_deadline()
    }
}

fn merge(mut whole: Incoming, piece: Incoming) -> Incoming {
    if !whole.text.is_empty() && !piece.text.is_empty() {
        whole.text.push('\n');
    }
    whole.text.push_str(&piece.text);
    whole.attachments.extend(piece.attachments);
    whole.addressed |= piece.addressed;
    if piece.provenance != Provenance::Own {
        whole.provenance = piece.provenance;
    }
    whole
}
