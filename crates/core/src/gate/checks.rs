//! Decisions that an outside caller can ask for again by id.

use std::time::Duration;

use countersign_types::Digest;
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Records,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

const CHECKS: Aging<(Conversation, Digest), Check> = Aging::new(Name::Checks);
const CHECK_LIFE: Duration = days(7);

/// An id covers only the call that it first came with.
#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) call: Digest,
    /// Allowed, or refused and why. A wait is never recorded.
    pub(crate) decision: Option<Result<(), String>>,
}

impl Check {
    pub(crate) fn recall(records: &mut dyn Records, conversation: &Conversation, id: &str) -> Option<Self> {
        CHECKS.get(records, &(conversation.clone(), Digest::of(id)))
    }

    pub(crate) fn remember(&self, step: &mut Step, conversation: &Conversation, id: &str) {
        CHECKS.keep(step, &(conversation.clone(), Digest::of(id)), self, CHECK_LIFE);
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        CHECKS.prune(step)
    }
}
