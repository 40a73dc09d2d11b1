//! Recognises a redelivered message by its platform's id.

use std::time::Duration;

use countersign_types::{ChannelName, Parcel};
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    conversations::InputId,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

const SEEN: Aging<(ChannelName, String), Seen> = Aging::new(Name::Seen);
/// Longer than any platform redelivers or any adapter looks back, and shorter than the week after which Telegram may use an id again.
const SEEN_LIFE: Duration = days(6);

/// For a request, what a retry of it needs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<InputId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) response: Option<Vec<Parcel>>,
}

impl Seen {
    pub(crate) fn recall(records: &mut dyn Records, channel: &ChannelName, dedup: &str) -> Option<Self> {
        SEEN.get(records, &(channel.clone(), dedup.into()))
    }

    pub(crate) fn remember(&self, step: &mut Step, channel: &ChannelName, dedup: &str) {
        SEEN.keep(step, &(channel.clone(), dedup.into()), self, SEEN_LIFE);
    }

    pub(super) fn prune(step: &mut Step) -> bool {
        SEEN.prune(step)
    }
}
