//! An adapter with its type erased, and with pacing and retries around it.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use axum::{extract::Request, response::Response};
use bytes::Bytes;
use countersign_types::{Attachment, Chat, Delivered, Delivery, Membership, MenuItem, MessageId, Outgoing, UserId};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    Adapter, Backoff, ChannelState, Checkup, FetchError, Finding, Inbox, Pace, SendResult, Target, Traits, pace::Pacer,
};

const MENU_ATTEMPTS: u32 = 8;

/// One configured connection, whatever its platform. The methods without docs are the [`Adapter`]'s.
#[async_trait]
pub trait Channel: Send + Sync {
    fn traits(&self) -> Traits;

    /// Receives until the channel stops, and reports why. From then on its deliveries wait.
    async fn receive(&self, inbox: Arc<dyn Inbox>);

    async fn hook(&self, inbox: Arc<dyn Inbox>, request: Request) -> Response;

    /// Gives up after a few attempts, since a typed command works without it.
    async fn set_menu(&self, menu: &[MenuItem]);

    /// Whether the message is one piece, so that an edit can put it in another's place.
    fn is_one_piece(&self, chat: &Chat, message: &Outgoing) -> bool;

    /// Sends each piece in order, retrying for as long as the caller waits.
    async fn deliver(&self, delivery: &Delivery) -> Delivered;

    async fn show_work(&self, chat: &Chat, message: Option<&MessageId>, done: CancellationToken);

    async fn fetch(&self, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError>;

    async fn membership(&self, chat: &Chat, user: &UserId) -> Membership;

    async fn examine(&self, checkup: Checkup<'_>) -> Vec<Finding>;
}

impl dyn Channel {
    /// Without `paced`, sends slow down only when the platform says so.
    pub fn new(adapter: impl Adapter, paced: bool) -> Arc<Self> {
        let pace = if paced { adapter.traits().pace } else { Pace::default() };
        Arc::new(Driven { adapter, pacer: Pacer::new(pace), stopped: watch::Sender::new(false) })
    }
}

impl fmt::Debug for dyn Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel").finish_non_exhaustive()
    }
}

struct Driven<A> {
    adapter: A,
    pacer: Pacer,
    stopped: watch::Sender<bool>,
}

impl<A: Adapter> Driven<A> {
    async fn persist(&self, mut target: Target<'_>, piece: &A::Piece, urgent: bool) -> Result<MessageId, String> {
        let mut backoff = Backoff::default();
        loop {
            // The sender lives in `self`, so this cannot fail.
            self.stopped.subscribe().wait_for(|stopped| !stopped).await.ok();
            self.pacer.turn(&target.chat.place, urgent).await;
            let (after, reason) = match self.adapter.send(target, piece).await {
                SendResult::Sent(id) => return Ok(id),
                SendResult::Rejected(reason) => return Err(reason),
                SendResult::Retry { after, reason } => (after, reason),
                SendResult::Unknown(reason) => {
                    target.maybe_sent = true;
                    (None, reason)
                }
            };
            tracing::warn!(channel = %target.chat.channel, reason, "a send failed and will be tried again");
            tokio::time::sleep(after.unwrap_or_else(|| backoff.next_wait())).await;
        }
    }
}

#[async_trait]
impl<A: Adapter> Channel for Driven<A> {
    fn traits(&self) -> Traits {
        self.adapter.traits()
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) {
        let reason = self.adapter.receive(Arc::clone(&inbox)).await.0;
        self.stopped.send_replace(true);
        inbox.report(ChannelState::Stopped { reason });
    }

    async fn hook(&self, inbox: Arc<dyn Inbox>, request: Request) -> Response {
        self.adapter.hook(inbox, request).await
    }

    async fn set_menu(&self, menu: &[MenuItem]) {
        let mut backoff = Backoff::default();
        for attempt in 1.. {
            match self.adapter.set_menu(menu).await {
                Ok(()) => return,
                Err(_) if attempt < MENU_ATTEMPTS && !*self.stopped.borrow() => backoff.wait().await,
                Err(reason) => return tracing::warn!(reason, "the commands could not be put in a platform's menu"),
            }
        }
    }

    fn is_one_piece(&self, chat: &Chat, message: &Outgoing) -> bool {
        message.files.is_empty() && self.adapter.render(chat, message).len() == 1
    }

    async fn deliver(&self, delivery: &Delivery) -> Delivered {
        let pieces = self.adapter.render(&delivery.chat, &delivery.message);
        let unchanged = if delivery.replaces.is_some() { pieces.len().saturating_sub(1) } else { 0 };
        let mut sent = Vec::new();
        for (number, piece) in pieces.iter().enumerate().skip(unchanged) {
            let target = Target {
                chat: &delivery.chat,
                reply_to: delivery.reply_to.as_ref().filter(|_| number == 0),
                replaces: delivery.replaces.as_ref(),
                delivery: delivery.id,
                piece: number,
                maybe_sent: false,
            };
            match self.persist(target, piece, delivery.urgent).await {
                Ok(id) => sent.push(id),
                Err(reason) => return Delivered::Rejected(reason),
            }
        }
        Delivered::Sent(sent)
    }

    async fn show_work(&self, chat: &Chat, message: Option<&MessageId>, done: CancellationToken) {
        self.adapter.show_work(chat, message, done).await;
    }

    async fn fetch(&self, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
        self.adapter.fetch(attachment, limit).await
    }

    async fn membership(&self, chat: &Chat, user: &UserId) -> Membership {
        self.adapter.membership(chat, user).await
    }

    async fn examine(&self, checkup: Checkup<'_>) -> Vec<Finding> {
        self.adapter.examine(checkup).await
    }
}
