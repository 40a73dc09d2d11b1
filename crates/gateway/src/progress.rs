//! Shows a chat that a turn is under way. None of it is stored, and none of it holds up a quick reply.

use std::{sync::Arc, time::Duration};

use countersign_channel::Channel;
use countersign_core::{Conversation, reply_follows, time_at_work};
use countersign_types::{Chat, Content, Delivered, Delivery, DeliveryId, MessageId, Outgoing};
use tokio::{
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{Secrets, gateway::Shared};

/// A turn that is over by now needs no sign but its reply.
const QUICK: Duration = Duration::from_millis(200);
const DRAFT_INTERVAL: Duration = Duration::from_millis(1500);
const FIRST_STATUS: Duration = Duration::from_secs(15);
const STATUS_INTERVAL: Duration = Duration::from_secs(30);
/// The longest that a sign may take to send, and so the longest that it can keep a slow reply waiting.
const PATIENCE: Duration = Duration::from_secs(10);

/// Shows work until it is finished or dropped.
pub(crate) struct Progress {
    sign: Option<Sign>,
    streamed: watch::Sender<String>,
    done: CancellationToken,
    line: Option<JoinHandle<Option<MessageId>>>,
}

impl Progress {
    /// A task works unseen.
    pub(crate) fn show(
        shared: &Shared,
        Conversation { chat, task, .. }: &Conversation,
        message: Option<MessageId>,
    ) -> Self {
        let (streamed, done) = (watch::Sender::new(String::new()), CancellationToken::new());
        let sign = shared.channels.get(&chat.channel).filter(|_| task.is_none()).map(|channel| Sign {
            channel: Arc::clone(channel),
            chat: chat.clone(),
            done: done.clone(),
        });
        let line = sign.clone().filter(|sign| sign.channel.traits().edits).map(|sign| {
            let line = sign.keep_line(streamed.subscribe(), Arc::clone(&shared.secrets));
            tokio::spawn(shared.tenure.guard(line).in_current_span())
        });
        if let Some(sign) = sign.clone() {
            tokio::spawn(shared.tenure.guard(sign.show_work(message)).in_current_span());
        }
        Self { sign, streamed, done, line }
    }

    pub(crate) fn extend(&self, text: &str) {
        self.streamed.send_modify(|streamed| streamed.push_str(text));
    }

    /// Returns the draft, if there is one and the whole `reply` can take its place.
    pub(crate) async fn finish(&mut self, reply: impl FnOnce() -> Outgoing) -> Option<MessageId> {
        self.done.cancel();
        if self.streamed.borrow().is_empty() {
            return None;
        }
        let (sign, draft) = (self.sign.as_ref()?, self.line.take()?.await.ok()??);
        if sign.channel.is_one_piece(&sign.chat, &reply()) {
            return Some(draft);
        }
        sign.write(Some(draft), reply_follows().into()).await;
        None
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.done.cancel();
    }
}

#[derive(Clone)]
struct Sign {
    channel: Arc<dyn Channel>,
    chat: Chat,
    done: CancellationToken,
}

impl Sign {
    /// Returns `false` as soon as the turn is over.
    async fn lasts(&self, time: Duration) -> bool {
        self.done.run_until_cancelled(sleep(time)).await.is_some()
    }

    async fn show_work(self, message: Option<MessageId>) {
        if self.lasts(QUICK).await {
            self.channel.show_work(&self.chat, message.as_ref(), self.done.clone()).await;
        }
    }

    /// Keeps one edited message: the reply so far or, while there is none, the time at work. Returns it if it is a draft.
    async fn keep_line(self, mut streamed: watch::Receiver<String>, secrets: Arc<Secrets>) -> Option<MessageId> {
        let began = Instant::now();
        let (mut line, mut is_draft, mut next_status) = (None, false, FIRST_STATUS);
        while self.lasts(DRAFT_INTERVAL).await {
            let draft = streamed
                .has_changed()
                .unwrap_or(false)
                .then(|| draft_of(&streamed.borrow_and_update(), &secrets))
                .flatten();
            let shown = match draft.filter(|draft| self.channel.is_one_piece(&self.chat, draft)) {
                Some(draft) => {
                    is_draft = true;
                    draft
                }
                None if !is_draft && began.elapsed() >= next_status => {
                    next_status += STATUS_INTERVAL;
                    time_at_work(began.elapsed(), false).into()
                }
                None => continue,
            };
            // If the first send fails it may still have arrived, so no second is tried.
            line = Some(self.write(line.clone(), shown).await.or(line)?);
        }
        if line.is_some() && !is_draft {
            self.write(line.take(), time_at_work(began.elapsed(), true).into()).await;
        }
        line
    }

    async fn write(&self, replaces: Option<MessageId>, message: Outgoing) -> Option<MessageId> {
        // One digit longer than any stored message's id, so that a platform never takes one for a repeat of the other.
        let id = DeliveryId(rand::random_range(10_u64.pow(16)..10_u64.pow(17)));
        let delivery = Delivery { id, chat: self.chat.clone(), reply_to: None, replaces, urgent: false, message };
        match timeout(PATIENCE, self.channel.deliver(&delivery)).await.ok()? {
            Delivered::Sent(mut pieces) => pieces.pop(),
            Delivered::Rejected(_) => None,
        }
    }
}

/// The last word is left out, since it may be the first half of a secret.
fn draft_of(streamed: &str, secrets: &Secrets) -> Option<Outgoing> {
    let mut draft = streamed.rsplit_once(char::is_whitespace)?.0.to_owned();
    secrets.scrub(&mut draft);
    (!draft.trim().is_empty()).then(|| Content::Markdown(draft + " …").into())
}
