//! Remembers strangers, and keeps them and guests from flooding a sponsor.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use countersign_types::{Identity, PersonId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    post::Address,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

const STRANGERS: Aging<Identity, Stranger> = Aging::new(Name::Strangers);
const STRANGER_LIFE: Duration = days(90);

/// Someone who has been told that they are not admitted.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stranger {
    pub(crate) name: String,
    pub(crate) address: Address,
    pub(crate) sponsor_told: bool,
    pub(crate) at: Timestamp,
}

#[derive(Default)]
pub(crate) struct Door {
    /// When each notice of the last hour stops counting.
    notices: HashMap<PersonId, VecDeque<Timestamp>>,
}

impl Door {
    /// Counts one more notice to `sponsor`, unless they have had `limit` within the hour.
    pub(crate) fn may_disturb(&mut self, step: &Step, sponsor: &PersonId, limit: usize) -> bool {
        let recent = self.notices.entry(sponsor.clone()).or_default();
        while recent.pop_front_if(|counts_until| *counts_until <= step.now).is_some() {}
        let has_room = recent.len() < limit;
        if has_room {
            recent.push_back(step.after(Duration::from_hours(1)));
        }
        has_room
    }
}

impl Stranger {
    pub(crate) fn recall(records: &mut dyn Records, identity: &Identity) -> Option<Self> {
        STRANGERS.get(records, identity)
    }

    pub(crate) fn some(records: &mut dyn Records, limit: usize) -> Vec<Self> {
        STRANGERS.under(records, &(), limit)
    }

    pub(crate) fn remember(&self, step: &mut Step) {
        STRANGERS.keep(step, &self.address.identity(), self, STRANGER_LIFE);
    }

    pub(crate) fn forget(records: &mut dyn Records, identity: &Identity) -> Option<Self> {
        let stranger = Self::recall(records, identity)?;
        STRANGERS.remove(records, identity);
        Some(stranger)
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        STRANGERS.prune(step)
    }
}
