//! The history of a channel that has no platform to keep it, such as the web chat.

use std::time::Duration;

use countersign_types::{ChannelName, Filing};

use crate::{
    Records,
    step::Step,
    table::{Aging, Name},
};

/// Positions are inverted, so that a scan meets the latest first.
const ARCHIVE: Aging<(ChannelName, String, [u8; 8]), String> = Aging::new(Name::Archive);

/// Up to `limit` entries of one drawer, from position `latest` down.
pub fn filed(records: &mut dyn Records, channel: &ChannelName, drawer: &str, latest: u64, limit: usize) -> Vec<String> {
    let first = (channel.clone(), drawer.into(), (!latest).to_be_bytes());
    ARCHIVE.onward_under(records, &(channel, drawer), &first, limit)
}

pub(crate) fn file(step: &mut Step, channel: ChannelName, Filing { drawer, position, text }: Filing, life: Duration) {
    ARCHIVE.keep(step, &(channel, drawer, (!position).to_be_bytes()), &text, life);
}

pub(crate) fn prune(step: &mut Step) -> bool {
    ARCHIVE.prune(step)
}
