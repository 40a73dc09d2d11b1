//! Why recent messages were ignored. It is kept in memory only, and holds no message's text.

use std::collections::VecDeque;

use countersign_types::{Chat, Identity, Unheard};
use jiff::Timestamp;

use crate::{admin::IgnoredView, wording};

const MOST_KEPT: usize = 100;

struct Case {
    at: Timestamp,
    chat: Chat,
    identity: Option<Identity>,
    reason: Unheard,
    times: u64,
}

/// The latest first. Repeats share a place, so that one busy room does not crowd out the rest.
#[derive(Default)]
pub(crate) struct Ignored(VecDeque<Case>);

impl Ignored {
    pub(crate) fn note(&mut self, at: Timestamp, chat: &Chat, identity: Option<Identity>, reason: Unheard) {
        let same =
            self.0.iter().position(|case| case.reason == reason && case.identity == identity && case.chat == *chat);
        let times = same.and_then(|place| self.0.remove(place)).map_or(0, |case| case.times) + 1;
        self.0.truncate(MOST_KEPT - 1);
        self.0.push_front(Case { at, chat: chat.clone(), identity, reason, times });
    }

    pub(crate) fn recent(&self) -> Vec<IgnoredView> {
        let view = |case: &Case| IgnoredView {
            at: case.at,
            channel: case.chat.channel.clone(),
            chat: case.chat.to_string(),
            identity: case.identity.clone(),
            reason: case.reason,
            explanation: wording::why_unheard(case.reason).into(),
            times: case.times,
        };
        self.0.iter().map(view).collect()
    }
}
