//! Sends what the store says is owed: in order within a chat, and with no chat waiting for another.

use std::{
    collections::{HashMap, VecDeque},
    panic::AssertUnwindSafe,
    sync::Arc,
    time::Duration,
};

use countersign_core::Event;
use countersign_types::{Chat, Delivered, Delivery, DeliveryId, Membership, UserId};
use futures_util::FutureExt;
use tokio::{sync::mpsc, task::JoinSet, time::timeout};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::gateway::Shared;

/// How long a send in flight may take to finish when the outbox closes. One that is cut off may be repeated.
const LAST_SENDS: Duration = Duration::from_secs(1);
/// A platform that takes longer to say who is in a room has left it in doubt.
const MEMBERSHIP_PATIENCE: Duration = Duration::from_secs(10);
const FLUSH: Duration = Duration::from_secs(3);

pub(crate) type Sender = mpsc::UnboundedSender<Job>;

pub(crate) enum Job {
    Send(Errand),
    Abandon(DeliveryId),
    /// Go on for a moment with what is queued, and then close.
    Flush,
}

pub(crate) struct Errand {
    pub(crate) delivery: Box<Delivery>,
    /// It is sent only if this person can see the chat.
    pub(crate) if_member: Option<UserId>,
}

struct Outbox {
    shared: Arc<Shared>,
    /// For each chat with a send in flight, what waits behind it.
    lanes: HashMap<Chat, VecDeque<Errand>>,
    abandonments: HashMap<DeliveryId, CancellationToken>,
    in_flight: JoinSet<Box<Delivery>>,
}

pub(crate) async fn run(shared: Arc<Shared>, mut jobs: mpsc::UnboundedReceiver<Job>) {
    let mut outbox = Outbox { shared, lanes: HashMap::new(), abandonments: HashMap::new(), in_flight: JoinSet::new() };
    loop {
        tokio::select! {
            job = jobs.recv() => match job {
                Some(Job::Send(errand)) => outbox.enqueue(errand),
                Some(Job::Abandon(id)) => outbox.abandonments.get(&id).into_iter().for_each(CancellationToken::cancel),
                Some(Job::Flush) => break timeout(FLUSH, outbox.flush()).await.unwrap_or_default(),
                None => break,
            },
            Some(Ok(finished)) = outbox.in_flight.join_next() => outbox.follow(&finished),
        }
    }
    timeout(LAST_SENDS, outbox.in_flight.join_all()).await.ok();
}

impl Outbox {
    fn enqueue(&mut self, errand: Errand) {
        let delivery = &errand.delivery;
        self.abandonments.insert(delivery.id, CancellationToken::new());
        if let Some(lane) = self.lanes.get_mut(&delivery.chat) {
            lane.push_back(errand);
        } else {
            self.lanes.insert(delivery.chat.clone(), VecDeque::new());
            self.launch(errand);
        }
    }

    async fn flush(&mut self) {
        while let Some(Ok(finished)) = self.in_flight.join_next().await {
            self.follow(&finished);
        }
    }

    fn follow(&mut self, finished: &Delivery) {
        self.abandonments.remove(&finished.id);
        match self.lanes.get_mut(&finished.chat).and_then(VecDeque::pop_front) {
            Some(next) => self.launch(next),
            None => drop(self.lanes.remove(&finished.chat)),
        }
    }

    fn launch(&mut self, Errand { delivery, if_member }: Errand) {
        let shared = Arc::clone(&self.shared);
        let abandoned = self.abandonments.get(&delivery.id).cloned().unwrap_or_default();
        let send = async move {
            abandoned.run_until_cancelled(shared.tenure.guard(deliver(&shared, &delivery, if_member))).await;
            delivery
        };
        self.in_flight.spawn(send.in_current_span());
    }
}

async fn deliver(shared: &Shared, delivery: &Delivery, if_member: Option<UserId>) {
    let Some(channel) = shared.channels.get(&delivery.chat.channel) else { return };
    if let Some(user) = if_member {
        let asked = AssertUnwindSafe(channel.membership(&delivery.chat, &user)).catch_unwind();
        if !matches!(tokio::time::timeout(MEMBERSHIP_PATIENCE, asked).await, Ok(Ok(Membership::Yes))) {
            return shared.mailbox.tell(Event::Withheld { id: delivery.id });
        }
    }
    // One message that an adapter cannot cope with must not block its chat for good.
    let attempt = AssertUnwindSafe(channel.deliver(delivery)).catch_unwind().await;
    let mut result = attempt.unwrap_or_else(|_| Delivered::Rejected("the adapter failed on it".into()));
    if let Delivered::Rejected(reason) = &mut result {
        shared.secrets.scrub(reason);
        tracing::warn!(chat = %delivery.chat, reason, "a message was rejected");
    }
    shared.mailbox.tell(Event::Delivered { id: delivery.id, result });
}
