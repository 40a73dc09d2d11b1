//! The real workspace and its records, with a batch of events held back as the gateway's writer holds it.

use std::{mem, sync::Arc};

use countersign_core::{Event, Order, Settings, Workspace};
use jiff::Timestamp;

use super::people::Post;
use crate::harness::{Setup, Store};

pub(super) struct Gateway {
    settings: Arc<Settings>,
    workspace: Workspace,
    pub(super) store: Store,
    pub(super) now: Timestamp,
    orders: Vec<Order>,
    pub(super) to_acknowledge: Vec<Post>,
    just_opened: bool,
}

impl Gateway {
    pub(super) fn start(setup: Setup, secret: [u8; 32]) -> Self {
        Self::open(Arc::new(setup.0), Store::default(), "2030-01-07T09:00:00Z".parse().unwrap(), secret)
    }

    fn open(settings: Arc<Settings>, mut store: Store, now: Timestamp, secret: [u8; 32]) -> Self {
        let (workspace, orders) = Workspace::open(Arc::clone(&settings), secret, now, &mut store).unwrap();
        Self { settings, workspace, store, now, orders, to_acknowledge: Vec::new(), just_opened: true }
    }

    /// Loses all that was not committed. Returns the messages that will now never be acknowledged.
    pub(super) fn restart(&mut self, secret: [u8; 32]) -> Vec<Post> {
        self.store.roll_back();
        let reopened = Self::open(Arc::clone(&self.settings), mem::take(&mut self.store), self.now, secret);
        mem::replace(self, reopened).to_acknowledge
    }

    /// Returns the orders that this adds to the batch.
    pub(super) fn handle(&mut self, event: Event) -> &[Order] {
        let before = self.orders.len();
        self.orders.extend(self.workspace.handle(event, self.now, &mut self.store));
        &self.orders[before..]
    }

    pub(super) fn is_due(&self) -> bool {
        self.workspace.next_deadline() <= self.now
    }

    pub(super) fn must_commit(&self) -> bool {
        self.just_opened || !self.to_acknowledge.is_empty() || self.orders.iter().any(Order::needs_commit)
    }

    pub(super) fn commit(&mut self) {
        self.just_opened = false;
        self.store.commit();
    }

    pub(super) fn release(&mut self) -> (Vec<Order>, Vec<Post>) {
        (mem::take(&mut self.orders), mem::take(&mut self.to_acknowledge))
    }
}
