//! The sponsors who are away.

use countersign_types::{Identity, PersonId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    step::Step,
    table::{Live, Name, Row},
};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Absence {
    pub(crate) sponsor: PersonId,
    pub(crate) until: Timestamp,
    /// The account whose direct chat gets the cards.
    pub(crate) deputy: Option<Identity>,
}

impl Row for Absence {
    const TABLE: Name = Name::Absences;
    type Id = PersonId;
    type Tag = ();

    fn id(&self) -> PersonId {
        self.sponsor.clone()
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.until)
    }
}

pub(crate) struct Absences(Live<Absence>);

impl Absences {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn of(&self, sponsor: &PersonId) -> Option<&Absence> {
        self.0.get(sponsor)
    }

    /// Takes the place of any earlier one.
    pub(crate) fn begin(&mut self, records: &mut dyn Records, absence: Absence) {
        self.0.put(records, absence);
    }

    pub(crate) fn end(&mut self, records: &mut dyn Records, sponsor: &PersonId) -> Option<Absence> {
        self.0.take(records, sponsor)
    }

    pub(crate) fn take_due(&mut self, step: &mut Step) -> Option<Absence> {
        self.0.take_due(step.records, step.now)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.next_deadline()
    }
}
