//! A no holds until the speaker writes again, so that an agent cannot wear its sponsor down.

use std::time::Duration;

use countersign_types::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Records,
    step::Step,
    table::{Live, Name, Row},
};

const LONGEST_HOLD: Duration = Duration::from_mins(15);

#[derive(Serialize, Deserialize)]
struct No {
    conversation: Conversation,
    digest: Digest,
    until: Timestamp,
}

impl Row for No {
    const TABLE: Name = Name::Noes;
    type Id = (Conversation, Digest);
    type Tag = Conversation;

    fn id(&self) -> Self::Id {
        (self.conversation.clone(), self.digest)
    }

    fn tags(&self) -> Vec<Conversation> {
        vec![self.conversation.clone()]
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.until)
    }
}

pub(crate) struct Noes(Live<No>);

impl Noes {
    /// Held after a question is dropped. That resumes the agent, which would otherwise ask again, and so on for ever.
    pub(crate) const ANYTHING: Digest = Digest([0; 32]);

    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn hold(&mut self, step: &mut Step, conversation: &Conversation, digest: Digest) {
        let until = step.after(LONGEST_HOLD);
        self.0.put(step.records, No { conversation: conversation.clone(), digest, until });
    }

    pub(crate) fn holds(&self, conversation: &Conversation, digest: Digest) -> bool {
        self.0.get(&(conversation.clone(), digest)).is_some()
    }

    pub(crate) fn holds_any(&self, conversation: &Conversation) -> bool {
        self.0.count(conversation) > 0
    }

    /// So that a task cannot do what its starter was refused.
    pub(crate) fn pass_on(&mut self, records: &mut dyn Records, from: &Conversation, to: &Conversation) {
        let inherited: Vec<_> = self.0.tagged(from).map(|no| No { conversation: to.clone(), ..*no }).collect();
        for no in inherited {
            self.0.put(records, no);
        }
    }

    pub(crate) fn lift(&mut self, records: &mut dyn Records, conversation: &Conversation) {
        self.0.take_tagged(records, conversation, |_| true);
    }

    /// Nobody hears of a no lapsing, so it can wait for the next event. One is renewed while its conversation
    /// `is_held_up`, or it would be gone before the agent had its first chance to go round it.
    pub(crate) fn lift_lapsed(&mut self, step: &mut Step, is_held_up: impl Fn(&Conversation) -> bool) {
        while let Some(no) = self.0.take_due(step.records, step.now) {
            if is_held_up(&no.conversation) {
                self.hold(step, &no.conversation, no.digest);
            }
        }
    }
}
