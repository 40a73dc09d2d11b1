//! The handling of one event.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    Observation, Observed, Order, Records,
    conversations::RequestId,
    table::{Name, Table},
};

const LAST_SERIAL: Table<(), u64> = Table::new(Name::Serial);

/// The time, the records to change, and the orders so far.
pub(crate) struct Step<'a> {
    pub(crate) now: Timestamp,
    pub(crate) records: &'a mut dyn Records,
    pub(crate) orders: Vec<Order>,
}

impl<'a> Step<'a> {
    pub(crate) fn new(now: Timestamp, records: &'a mut dyn Records) -> Self {
        Self { now, records, orders: Vec::new() }
    }

    /// A number above every earlier one. It keeps up with the clock, so that a platform which remembers
    /// an id from a store that was since replaced never takes a new message for a repeat.
    pub(crate) fn serial(&mut self) -> u64 {
        let next = LAST_SERIAL.get(self.records, &()).unwrap_or(0) + 1;
        let serial = next.max(self.now.as_microsecond().unsigned_abs());
        LAST_SERIAL.put(self.records, &(), &serial);
        serial
    }

    pub(crate) fn new_request(&mut self) -> RequestId {
        let request = RequestId(self.serial());
        self.observe(Some(request), Observed::Request);
        request
    }

    pub(crate) fn observe(&mut self, request: Option<RequestId>, what: Observed) {
        self.observe_since(self.now, request, what);
    }

    pub(crate) fn observe_since(&mut self, since: Timestamp, request: Option<RequestId>, what: Observed) {
        // The clock may have been set back meanwhile.
        let (request, since) = (request.map(|RequestId(id)| id), since.min(self.now));
        self.records.observe(Observation { request, since, at: self.now, what });
    }

    pub(crate) fn after(&self, wait: Duration) -> Timestamp {
        self.now.checked_add(wait).unwrap_or(Timestamp::MAX)
    }

    pub(crate) fn before(&self, time: Duration) -> Timestamp {
        self.now.checked_sub(time).unwrap_or(Timestamp::MIN)
    }

    /// How far `moment` is from now, in either direction.
    pub(crate) fn distance_to(&self, moment: Timestamp) -> Duration {
        self.now.duration_since(moment).unsigned_abs()
    }
}
