//! Shows a chat that a turn is under way. None of it is stored, and none of it holds up a reply.

use std::{sync::Arc, time::Duration};

use countersign_channel::Channel;
use countersign_core::time_at_work;
use countersign_types::{Chat, Delivered, Delivery, DeliveryId, MessageId, Text};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Instrument;

/// A turn that is over by now needs no sign but its reply.
const QUICK: Duration = Duration::from_millis(200);
const LONG: Duration = Duration::from_secs(15);
const STATUS_INTERVAL: Duration = Duration::from_secs(30);

/// Shows work until the guard is dropped.
pub(crate) fn show(channel: Arc<dyn Channel>, chat: Chat, message: Option<MessageId>) -> DropGuard {
    let done = CancellationToken::new();
    let guard = done.clone().drop_guard();
    let began = Instant::now();
    let signs = async move {
        if done.run_until_cancelled(sleep(QUICK)).await.is_some() {
            tokio::join!(
                channel.show_work(&chat, message.as_ref(), done.clone()),
                keep_status_line(&*channel, &chat, began, &done)
            );
        }
    };
    tokio::spawn(signs.in_current_span());
    guard
}

async fn keep_status_line(channel: &dyn Channel, chat: &Chat, began: Instant, done: &CancellationToken) {
    if !channel.traits().edits || done.run_until_cancelled(sleep(LONG)).await.is_none() {
        return;
    }
    let Some(line) = write(channel, chat, None, time_at_work(began.elapsed(), false)).await else { return };
    loop {
        let finished = done.run_until_cancelled(sleep(STATUS_INTERVAL)).await.is_none();
        write(channel, chat, Some(line.clone()), time_at_work(began.elapsed(), finished)).await;
        if finished {
            return;
        }
    }
}

async fn write(channel: &dyn Channel, chat: &Chat, replaces: Option<MessageId>, text: Text) -> Option<MessageId> {
    // One digit longer than any stored message's id, so that a platform never takes one for a repeat of the other.
    let id = DeliveryId(rand::random_range(10_u64.pow(16)..10_u64.pow(17)));
    let delivery = Delivery { id, chat: chat.clone(), reply_to: None, replaces, urgent: false, message: text.into() };
    match timeout(STATUS_INTERVAL, channel.deliver(&delivery)).await.ok()? {
        Delivered::Sent(mut pieces) => pieces.pop(),
        Delivered::Rejected(_) => None,
    }
}
