//! Keeps processes between turns, for a limited time and in a limited number.

use std::{
    collections::VecDeque,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use countersign_types::Digest;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};
use tokio_util::task::AbortOnDropHandle;

use super::session::{GRACE, Session};

pub(super) struct Pool {
    /// Each running turn holds one. Resting processes make do with those that are left.
    places: Semaphore,
    /// The longest at rest comes first.
    resting: Arc<Mutex<VecDeque<Resting>>>,
    idle: Duration,
}

struct Resting {
    conversation: Digest,
    session: Session,
    until: Instant,
    _timer: AbortOnDropHandle<()>,
}

/// A turn's right to a process. Dropping it cancels any prompt under way, and lays the session to rest.
pub(super) struct Place<'a> {
    pub(super) session: Option<Session>,
    conversation: Digest,
    pool: &'a Pool,
    permit: Option<SemaphorePermit<'a>>,
}

impl Pool {
    pub(super) fn new(processes: usize, idle: Duration) -> Self {
        Self { places: Semaphore::new(processes), resting: Arc::default(), idle }
    }

    /// Waits while every process is in a turn. The place holds the conversation's session, if that is still running.
    pub(super) async fn place_for(&self, conversation: Digest) -> Place<'_> {
        let permit = self.places.acquire().await.ok();
        let mut resting = lock(&self.resting);
        let own = resting.iter().position(|rests| rests.conversation == conversation);
        let session = own.and_then(|own| resting.remove(own)).map(|rests| rests.session);
        let excess = resting.len().saturating_sub(self.places.available_permits());
        resting.drain(..excess);
        Place { session, conversation, pool: self, permit }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let Some(mut session) = self.session.take() else { return };
        session.cancel();
        let until = Instant::now() + if session.is_busy() { GRACE } else { self.pool.idle };
        let (all, mut resting) = (Arc::downgrade(&self.pool.resting), lock(&self.pool.resting));
        let timer = AbortOnDropHandle::new(tokio::spawn(async move {
            sleep_until(until).await;
            if let Some(all) = all.upgrade() {
                lock(&all).retain(|rests| rests.until > until);
            }
        }));
        resting.push_back(Resting { conversation: self.conversation, session, until, _timer: timer });
        // Under the lock, so that nobody counts this process both as resting and as in a turn.
        self.permit = None;
    }
}

fn lock(resting: &Mutex<VecDeque<Resting>>) -> MutexGuard<'_, VecDeque<Resting>> {
    resting.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("idle", &self.idle).finish_non_exhaustive()
    }
}
