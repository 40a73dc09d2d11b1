//! The thread that owns the store: it opens it, runs the commit loop, and after a failure opens it again.

mod askers;
mod commits;
mod neighbours;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc::{Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use countersign_channel::Backoff;
use countersign_core::UnfitStore;
use countersign_store::StoreError;
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::sync::CancellationToken;

use self::commits::CommitLoop;
pub use self::neighbours::Neighbourhood;
use crate::{OpenStore, gateway::Shared, mailbox::Mail};

/// A commit that has not returned after this long never will.
const COMMIT_DEADLINE: Duration = Duration::from_mins(1);
/// So that the workspace is back soon after the store is.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Unfit(#[from] UnfitStore),
    #[error("the store cannot be read: {0}")]
    Damaged(String),
    #[error("this release has never served it: start the gateway first")]
    NeverServed,
    #[error("the data folder cannot be prepared: {0}")]
    Folders(io::Error),
    #[error("a commit has been stuck for over a minute")]
    Stuck,
    #[error("the store's thread has ended")]
    Ended,
}

/// Counts the starts and ends of commits, so it is odd during one.
#[derive(Default)]
struct Pulse(AtomicU64);

impl Pulse {
    fn during<T>(&self, commit: impl FnOnce() -> T) -> T {
        self.0.fetch_add(1, Ordering::Relaxed);
        let result = commit();
        self.0.fetch_add(1, Ordering::Relaxed);
        result
    }

    async fn stuck(&self) {
        loop {
            let before = self.0.load(Ordering::Relaxed);
            tokio::time::sleep(COMMIT_DEADLINE).await;
            if before % 2 == 1 && before == self.0.load(Ordering::Relaxed) {
                return;
            }
        }
    }
}

pub(crate) struct Writer {
    pulse: Arc<Pulse>,
    ended: CancellationToken,
}

impl Writer {
    pub(crate) async fn broken(&self) -> Fault {
        self.ended.run_until_cancelled(self.pulse.stuck()).await.map_or(Fault::Ended, |()| Fault::Stuck)
    }

    pub(crate) async fn ended(&self) {
        self.broken().await;
    }
}

/// Fails if the store cannot be opened this first time. Later failures are retried for ever.
pub(crate) async fn start(shared: Arc<Shared>, mail: Receiver<Mail>, open_store: OpenStore) -> Result<Writer, Fault> {
    let writer = Writer { pulse: Arc::default(), ended: CancellationToken::new() };
    let (pulse, ended, runtime) = (Arc::clone(&writer.pulse), writer.ended.clone(), Handle::current());
    let (report, opened) = oneshot::channel();
    let run = move || {
        let _guards = (ended.drop_guard(), runtime.enter(), shared.span.enter());
        let open = || CommitLoop::open(&shared, &pulse, open_store()?);
        match open() {
            Ok(first) => {
                report.send(Ok(())).ok();
                keep_running(&shared, &mail, first, open);
            }
            Err(fault) => drop(report.send(Err(fault))),
        }
    };
    thread::Builder::new().name("writer".into()).spawn(run).map_err(|_| Fault::Ended)?;
    opened.await.unwrap_or(Err(Fault::Ended)).map(|()| writer)
}

/// A failure discards everything in memory, so memory never runs ahead of what is durable.
fn keep_running<'a>(
    shared: &Shared,
    mail: &Receiver<Mail>,
    first: CommitLoop<'a>,
    open: impl Fn() -> Result<CommitLoop<'a>, Fault>,
) {
    let mut result = first.run(mail);
    let mut backoff = Backoff::default();
    while let Err(fault) = result {
        shared.monitor.store_failed(&fault);
        if !refuse_mail(mail, backoff.next_wait().min(LONGEST_PAUSE)) {
            return;
        }
        result = open().and_then(|reopened| {
            shared.monitor.store_recovered();
            backoff = Backoff::default();
            reopened.run(mail)
        });
    }
}

/// Drops mail for a while, which tells its senders that nothing was stored. Returns `false` if told to stop.
fn refuse_mail(mail: &Receiver<Mail>, pause: Duration) -> bool {
    let until = Instant::now() + pause;
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        if let Ok(Mail::Stop) | Err(RecvTimeoutError::Disconnected) = mail.recv_timeout(left) {
            return false;
        }
    }
    true
}
