//! Where a card goes: the chat where its request began if the sponsor is there, and in doubt the reports chat.

use std::{collections::HashMap, time::Duration};

use countersign_types::{Action, Described, Zone};
use jiff::Timestamp;

use super::{
    Workspace,
    calls::Calling,
    inbound::{Heard, sender_of},
};
use crate::{
    Role,
    conversations::Origin,
    credentials,
    people::Sponsor,
    post::{Address, Presence},
    questions::Subject,
    step::Step,
    wording::Reach,
};

/// For this long after a sponsor has spoken in a chat, the platform need not be asked whether they are there.
const JUST_NOW: Duration = Duration::from_mins(10);

/// The sponsor's address in one chat.
pub(super) struct Venue {
    pub(super) address: Address,
    /// `None` for the reports chat.
    pub(super) presence: Option<Presence>,
}

impl Venue {
    pub(super) fn reports_of(sponsor: &Sponsor) -> Self {
        Self { address: sponsor.reports.clone(), presence: None }
    }
}

/// Where sponsors have just spoken, and until when that counts. After a restart the platform is asked instead.
#[derive(Default)]
pub(super) struct Sightings(HashMap<Address, Timestamp>);

impl Sightings {
    pub(super) fn prune(&mut self, now: Timestamp) {
        self.0.retain(|_, until| now < *until);
    }

    fn presence(&self, address: &Address, now: Timestamp) -> Presence {
        if self.0.get(address).is_some_and(|until| now < *until) { Presence::Seen } else { Presence::Unproven }
    }
}

impl Workspace {
    pub(super) fn note_sighting(&mut self, step: &Step, heard: &Heard) {
        if self.people.is_a_sponsor(&heard.person.id) {
            self.sightings.0.insert(sender_of(heard.message), step.after(JUST_NOW));
        }
    }

    pub(super) fn venue(&self, step: &Step, origin: &Origin, subject: &Subject, sponsor: &Sponsor) -> Venue {
        let elsewhere = self.beside_the_asker(step, origin, subject, sponsor);
        elsewhere.filter(|venue| venue.address != sponsor.reports).unwrap_or_else(|| Venue::reports_of(sponsor))
    }

    fn beside_the_asker(&self, step: &Step, origin: &Origin, subject: &Subject, sponsor: &Sponsor) -> Option<Venue> {
        let asker = origin.address();
        let chat = &asker.chat;
        // A held card would wait for the sponsor to write in that very chat.
        let reachable = self.reach(chat) == Reach::AtOnce && self.settings.channel(&chat.channel).vouches;
        if !reachable || !subject.follows_its_request() {
            return None;
        }
        if chat.is_direct() {
            let is_theirs = origin.conversation.person == sponsor.person.id;
            return is_theirs.then_some(Venue { address: asker, presence: Some(Presence::Seen) });
        }
        if subject.proposal().is_some_and(|proposal| proposal.private) {
            return None;
        }
        let accounts = self.people.identities_of(&sponsor.person.id).into_iter();
        let addresses = accounts.filter(|account| account.channel == chat.channel).map(|account| {
            let address = Address { chat: chat.clone(), user: account.user };
            Venue { presence: Some(self.sightings.presence(&address, step.now)), address }
        });
        addresses.min_by_key(|venue| venue.presence)
    }

    /// Whether a card for this call would show a room more than everyone there may know.
    pub(super) fn is_private<'a>(
        &self,
        calling: &Calling,
        described: &Described,
        reasons: impl Iterator<Item = &'a String>,
    ) -> bool {
        let shows_files = matches!(&described.action, Action::Shell { scripts, .. } if !scripts.is_empty());
        let is_personal = |zone| matches!(zone, Zone::Notes | Zone::Secrets | Zone::Instructions);
        // A card names its recipient, by which a guest could find out who is who.
        calling.speaker.role == Role::Guest
            || self.clearance(&calling.origin.conversation).notes
            || shows_files
            || described.touches.iter().any(|touch| is_personal(touch.zone))
            || shows_credential(&described.action, reasons)
    }
}

pub(super) fn shows_credential<'a>(action: &Action, mut reasons: impl Iterator<Item = &'a String>) -> bool {
    action.clone().contents_mut().iter().any(|text| credentials::seems_to_hold_one(text))
        || reasons.any(|reason| credentials::seems_to_hold_one(reason))
}
