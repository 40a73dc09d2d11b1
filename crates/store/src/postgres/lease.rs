//! A node's right to a workspace, and for how long it may act on it.

use std::{
    future::poll_fn,
    sync::Arc,
    task::Poll,
    time::{Duration, Instant, SystemTime},
};

use tokio::sync::{Notify, watch};

use super::Database;

/// The node keeps the workspace while any clone is alive, unless it goes silent for longer than its lease.
#[derive(Debug, Clone)]
pub struct Lease(pub(super) Arc<Hold>);

#[derive(Debug)]
pub(super) struct Hold {
    pub(super) database: Database,
    pub(super) workspace: String,
    pub(super) node: i64,
    pub(super) tenure: Tenure,
    pub(super) released: Arc<Notify>,
}

impl Lease {
    pub fn tenure(&self) -> Tenure {
        self.0.tenure.clone()
    }
}

impl PartialEq for Lease {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.released.notify_one();
    }
}

/// A moment before which the database lets no other node in.
#[derive(Debug, Clone, Copy)]
pub(super) struct Expiry {
    monotonic: Instant,
    /// The monotonic clock stands still while a machine is suspended.
    wall: SystemTime,
}

impl Expiry {
    /// To be taken before the renewal is sent. It is a little early, since two clocks never run quite alike.
    pub(super) fn after(lease: Duration) -> Self {
        let safe = lease * 9 / 10;
        Self { monotonic: Instant::now() + safe, wall: SystemTime::now() + safe }
    }

    fn is_ahead(&self) -> bool {
        Instant::now() < self.monotonic && SystemTime::now() < self.wall
    }
}

/// Whether a workspace is surely still this node's. The default, for a store that is not shared, always is.
#[derive(Debug, Clone, Default)]
pub struct Tenure(pub(super) Option<watch::Receiver<Expiry>>);

impl Tenure {
    /// Whether the node has been given up for dead, so that this tenure can never be renewed.
    pub fn is_lost(&self) -> bool {
        self.0.as_ref().is_some_and(|expiry| expiry.has_changed().is_err())
    }

    fn is_held(&self) -> bool {
        !self.is_lost() && self.0.as_ref().is_none_or(|expiry| expiry.borrow().is_ahead())
    }

    /// Runs `work`, and looks at the lease before each of its steps. So however long it has waited, for its turn to
    /// send or for a retry, it goes no further on a lease that has run out, unless that is renewed.
    pub fn guard<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        let (mut tenure, mut work) = (self.clone(), Box::pin(work));
        async move {
            loop {
                let steps =
                    poll_fn(
                        |task| if tenure.is_held() { work.as_mut().poll(task).map(Some) } else { Poll::Ready(None) },
                    );
                if let Some(output) = steps.await {
                    return output;
                }
                if let Some(expiry) = &mut tenure.0
                    && expiry.changed().await.is_err()
                {
                    return std::future::pending().await;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::sync::oneshot;

    use super::*;

    #[test]
    fn work_that_wakes_after_the_lease_has_run_out_goes_on_only_if_it_is_renewed() {
        for is_renewed in [true, false] {
            let (renewals, expiry) = watch::channel(Expiry::after(Duration::from_hours(1)));
            let (wake, woken) = oneshot::channel();
            let mut work = Box::pin(Tenure(Some(expiry)).guard(woken));
            assert!(work.as_mut().now_or_never().is_none());

            renewals.send_replace(Expiry::after(Duration::ZERO));
            wake.send(()).unwrap();
            assert!(work.as_mut().now_or_never().is_none());

            renewals.send_replace(Expiry::after(Duration::from_hours(1)));
            let _kept = is_renewed.then_some(renewals);
            assert_eq!(work.now_or_never().is_some(), is_renewed);
        }
    }
}
