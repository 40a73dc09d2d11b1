//! Conversations whose agent has read something that looks like a prompt injection.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Records,
    step::Step,
    table::{Live, Name, Row},
};

#[derive(Serialize, Deserialize)]
struct Suspect {
    conversation: Conversation,
    until: Timestamp,
}

impl Row for Suspect {
    const TABLE: Name = Name::Suspects;
    type Id = Conversation;
    type Tag = ();

    fn id(&self) -> Conversation {
        self.conversation.clone()
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.until)
    }
}

pub(crate) struct Suspects(Live<Suspect>);

impl Suspects {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn has(&self, conversation: &Conversation) -> bool {
        self.0.get(conversation).is_some()
    }

    pub(crate) fn mark(&mut self, step: &mut Step, conversation: &Conversation, life: Duration) {
        let until = step.after(life);
        self.0.put(step.records, Suspect { conversation: conversation.clone(), until });
    }

    pub(crate) fn clear(&mut self, records: &mut dyn Records, conversation: &Conversation) {
        self.0.take(records, conversation);
    }

    /// Nobody hears of a mark lapsing, so it can wait for the next event.
    pub(crate) fn clear_lapsed(&mut self, step: &mut Step) {
        while self.0.take_due(step.records, step.now).is_some() {}
    }
}
