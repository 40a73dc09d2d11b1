//! How tasks reach the writer.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
    mpsc,
};

use countersign_channel::NotStored;
use countersign_core::{
    Event, Order, Ticket,
    admin::{Act, Declined, View},
    backup::Change,
};
use tokio::sync::oneshot;

use crate::backup::Copying;

/// Reads the store, and returns what hands the result over once that read is known to have been sound.
pub(crate) type Read = Box<dyn FnOnce(&mut View) -> Box<dyn FnOnce()> + Send>;

/// When the store fails, mail is dropped, and with it the senders that tell whoever waits.
pub(crate) enum Mail {
    /// Its changes may ride the next commit.
    Tell(Event),
    Store(Vec<Event>, oneshot::Sender<()>),
    /// The order that carries this ticket is the reply.
    Ask(Ticket, Event, oneshot::Sender<Order>),
    Read(Read),
    /// Asks for the next page of a backup.
    Copy(Copying, oneshot::Sender<Option<Vec<Change>>>),
    Act(Act, oneshot::Sender<Result<String, Declined>>),
    /// Ends the running turns, and tells their askers. A [`Mail::Stop`] follows.
    WindUp,
    Stop,
}

impl Mail {
    /// Whether it tells of something that is over, and so brings no new work.
    pub(crate) fn is_report(&self) -> bool {
        matches!(self, Self::Tell(_))
            || matches!(self, Self::Store(events, _) if matches!(events[..], [Event::RequestEnded { .. }]))
    }
}

#[derive(Clone)]
pub(crate) struct Mailbox {
    sender: mpsc::Sender<Mail>,
    tickets: Arc<AtomicU64>,
}

impl Mailbox {
    /// Unbounded, because every source of new work waits for its own commit before it brings more.
    pub(crate) fn new() -> (Self, mpsc::Receiver<Mail>) {
        let (sender, receiver) = mpsc::channel();
        (Self { sender, tickets: Arc::default() }, receiver)
    }

    pub(crate) fn tell(&self, event: Event) {
        self.post(Mail::Tell(event));
    }

    /// Commits the events together, whether or not the result is awaited.
    pub(crate) fn store(&self, events: Vec<Event>) -> impl Future<Output = Result<(), NotStored>> + use<> {
        let (sender, stored) = oneshot::channel();
        self.post(Mail::Store(events, sender));
        async { stored.await.map_err(|_| NotStored) }
    }

    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(self.tickets.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn ask(&self, ticket: Ticket, event: Event) -> impl Future<Output = Result<Order, NotStored>> + use<> {
        let (sender, reply) = oneshot::channel();
        self.post(Mail::Ask(ticket, event, sender));
        async { reply.await.map_err(|_| NotStored) }
    }

    /// Runs `query` on the writer's thread, when everything is committed.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut View) -> T + Send + 'static,
    ) -> Result<T, NotStored> {
        let (sender, result) = oneshot::channel();
        self.post(Mail::Read(Box::new(move |view| {
            let found = query(view);
            Box::new(move || drop(sender.send(found)))
        })));
        result.await.map_err(|_| NotStored)
    }

    pub(crate) async fn copy(&self, copying: Copying) -> Result<Vec<Change>, NotStored> {
        let (sender, page) = oneshot::channel();
        self.post(Mail::Copy(copying, sender));
        page.await.ok().flatten().ok_or(NotStored)
    }

    pub(crate) async fn act(&self, act: Act) -> Result<Result<String, Declined>, NotStored> {
        let (sender, done) = oneshot::channel();
        self.post(Mail::Act(act, sender));
        done.await.map_err(|_| NotStored)
    }

    pub(crate) fn wind_up(&self) {
        self.post(Mail::WindUp);
    }

    pub(crate) fn stop(&self) {
        self.post(Mail::Stop);
    }

    fn post(&self, mail: Mail) {
        self.sender.send(mail).ok();
    }
}
