//! Runs each turn and each confirmed write as a task of its own, and ends a turn on demand.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc};

use countersign_core::{ConfirmedWrite, Event, TurnEnd, TurnId, TurnStart};
use futures_util::FutureExt;
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
};
use tracing::Instrument;

use crate::{drain::Counted, gateway::Shared, turn, writes};

pub(crate) type Sender = mpsc::UnboundedSender<Job>;

pub(crate) enum Job {
    Start(Box<TurnStart>),
    Cancel(TurnId),
    /// It counts from when it is ordered, or a drain could find nothing under way and cut it off.
    Perform(Box<ConfirmedWrite>, Counted),
}

pub(crate) async fn run(shared: Arc<Shared>, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let (mut tasks, mut performances) = (JoinSet::new(), JoinSet::new());
    let mut running: HashMap<TurnId, AbortHandle> = HashMap::new();
    loop {
        tokio::select! {
            job = jobs.recv() => match job {
                Some(Job::Start(start)) => {
                    running.insert(start.id, tasks.spawn(take_and_report(Arc::clone(&shared), *start).in_current_span()));
                }
                Some(Job::Cancel(id)) => running.remove(&id).iter().for_each(AbortHandle::abort),
                Some(Job::Perform(write, errand)) => {
                    let performed = shared.tenure.guard(writes::perform(Arc::clone(&shared), *write));
                    performances.spawn(performed.map(|()| drop(errand)).in_current_span());
                }
                None => break,
            },
            Some(_) = performances.join_next() => {}
            Some(ended) = tasks.join_next() => drop(ended.map(|id| running.remove(&id))),
        }
    }
    if !running.is_empty() {
        tracing::warn!(
            turns = running.len(),
            "running turns were cut off, and are taken up when the workspace is back"
        );
    }
    tasks.shutdown().await;
    performances.shutdown().await;
}

async fn take_and_report(shared: Arc<Shared>, start: TurnStart) -> TurnId {
    let turn = start.id;
    let end = match AssertUnwindSafe(shared.tenure.guard(turn::take(&shared, start))).catch_unwind().await {
        Ok(Ok(end)) => end,
        Ok(Err(error)) => {
            tracing::error!(%error, "a turn failed");
            TurnEnd::Failed
        }
        Err(_panic) => TurnEnd::Failed,
    };
    shared.mailbox.tell(Event::TurnEnded { turn, end });
    turn
}
