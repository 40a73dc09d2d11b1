//! What every emulator is built on.

use std::{fmt, sync::Arc};

use axum::Router;
use tokio::sync::watch;

use crate::{Clock, Faults, Loopback, Screen, Wire};

/// The parts of an emulator that are the same for every platform.
#[derive(Debug)]
pub struct Stage {
    pub screen: Screen,
    pub faults: Faults,
    pub wire: Wire,
    pub clock: Arc<Clock>,
    pub violations: Violations,
}

impl Stage {
    pub fn new() -> Arc<Self> {
        let (violations, clock) = (Violations::default(), Arc::<Clock>::default());
        let faults = Faults::new(Arc::clone(&clock), violations.clone());
        Arc::new(Self { screen: Screen::new(violations.clone()), faults, wire: Wire::default(), clock, violations })
    }

    /// Serves a platform's API over this stage's wire. `routes` is given the server's `http://` origin.
    ///
    /// Keep the result in the value that the test owns, and not in what the routes share.
    pub fn serve(&self, routes: impl FnOnce(&str) -> Router) -> Served {
        Served { server: Loopback::start(&self.wire, routes), violations: self.violations.clone() }
    }
}

/// A running emulator. Dropping it stops the server, and fails the test if there was a violation.
#[derive(Debug)]
pub struct Served {
    pub server: Loopback,
    violations: Violations,
}

impl Drop for Served {
    fn drop(&mut self) {
        let clean = self.violations.0.borrow().is_empty();
        assert!(clean || std::thread::panicking(), "{}", self.violations);
    }
}

/// What the bot did that a correct one never would: a malformed request, a limit passed, a retry made too early.
///
/// A refusal that the bot could not foresee, such as a send to someone who has blocked it, is not one.
#[derive(Debug, Clone, Default)]
pub struct Violations(watch::Sender<Vec<String>>);

impl Violations {
    pub fn add(&self, what: impl Into<String>) {
        self.0.send_modify(|all| all.push(what.into()));
    }

    /// Empties the list, for a test that provokes violations on purpose.
    pub fn take(&self) -> Vec<String> {
        self.0.send_replace(Vec::new())
    }

    /// Returns once there is one.
    pub(crate) async fn any(&self) {
        self.0.subscribe().wait_for(|all| !all.is_empty()).await.ok();
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.borrow().iter().try_for_each(|what| writeln!(f, "violation: {what:.500}"))
    }
}
