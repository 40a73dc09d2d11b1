//! From Discord's events to stored messages.
//!
//! Three loops run side by side: the connection, the intake of events in order, and the intake of taps.

mod catch_up;
mod intake;
mod progress;
mod taps;
mod tokens;
mod translate;

use countersign_channel::{Batch, Inbox, Stopped};
use tokio::sync::mpsc;

use self::{intake::Intake, progress::Progress};
use crate::{
    Discord,
    gateway::{Gateway, Lanes},
    status::Status,
};

/// How many events may wait for the store before the socket is left unread.
const BACKLOG: usize = 1024;

/// What every part of the intake works with.
#[derive(Clone, Copy)]
struct Desk<'a> {
    discord: &'a Discord,
    inbox: &'a dyn Inbox,
    status: &'a Status<'a>,
}

impl Desk<'_> {
    /// Returns once the batch is durable, however long the store takes to recover.
    async fn store(self, batch: Batch) {
        self.status.insist(|| self.inbox.accept(batch.clone())).await;
    }
}

pub(crate) async fn receive(discord: &Discord, inbox: &dyn Inbox) -> Stopped {
    let status = Status::connecting(inbox);
    let progress = Progress::new(status.insist(|| inbox.marks()).await);
    let gateway = Gateway::new(&discord.rest, &discord.token, &status, progress.session().cloned());
    let desk = Desk { discord, inbox, status: &status };
    let ((events, event_lane), (taps, tap_lane)) = (mpsc::channel(BACKLOG), mpsc::channel(BACKLOG));
    // When the connection stops for good the lanes close, and what is still in them is stored first.
    let (stopped, (), ()) = tokio::join!(
        biased;
        gateway.run(Lanes { events, taps }),
        Intake::new(desk, progress).run(event_lane),
        taps::run(desk, tap_lane),
    );
    stopped
}
