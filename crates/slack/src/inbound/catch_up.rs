//! Reading from history what Slack gave up delivering.
//!
//! Events come in no order and can be dropped without notice, so the newest message seen says nothing about the ones
//! before it. Every chat is read from where the last complete catch-up began, and the gateway drops what it has seen.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use countersign_channel::{Backoff, Batch, ChannelState};
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

use super::{Intake, marks::Bookmarks, merged, translate};
use crate::{
    api::Bot,
    failure::{Failure, unless_refused},
    ids::Ts,
    listing::Listing,
    wire::{Id, Message},
};

/// Nothing tells a gateway that Slack's requests are not reaching it, so it also looks without a reason.
const AT_LEAST_EVERY: Duration = Duration::from_mins(15);
const AT_MOST_EVERY: Duration = Duration::from_secs(1);
const MESSAGES_IN_A_COMMIT: usize = 100;

/// With `healthy`, each fault is reported as the channel's state, and that state is reported again afterwards.
pub(super) async fn keep_up(intake: Intake<'_>, bot: &Bot, healthy: Option<ChannelState>) -> Infallible {
    let mut reader = Reader { intake, healthy, backoff: None };
    let kinds = bot.scopes.kinds_of_chat();
    loop {
        timeout(AT_LEAST_EVERY, intake.slack.doubt.notified()).await.ok();
        reader.read_all(&kinds).await;
        sleep(AT_MOST_EVERY).await;
    }
}

struct Reader<'a> {
    intake: Intake<'a>,
    healthy: Option<ChannelState>,
    /// Set while a step is failing.
    backoff: Option<Backoff>,
}

impl Reader<'_> {
    async fn read_all(&mut self, kinds: &str) {
        let inbox = self.intake.inbox;
        let bookmarks = self.insist(|| async { Ok(Bookmarks::load(inbox).await?) }).await;
        let mut chats = Listing::chats(kinds);
        while let Some(page) = self.next_page::<Id>(&mut chats).await {
            for chat in page {
                let missed = self.unread(&chat.id, &bookmarks).await;
                for messages in missed.chunks(MESSAGES_IN_A_COMMIT) {
                    self.take_in(&chat.id, messages).await;
                }
            }
        }
        self.store(&bookmarks.completed()).await;
    }

    /// A chat's messages that may have been missed, in threads too, oldest first.
    async fn unread(&mut self, channel: &str, bookmarks: &Bookmarks) -> Vec<Message> {
        let after = bookmarks.unread_after(channel);
        let mut threads = BTreeSet::from_iter(bookmarks.live_threads(channel));
        let mut unread = Vec::new();
        // The first page is read however old it is, because an old message shows that it has new replies.
        let mut history = Listing::history(channel);
        while let Some(page) = self.next_page::<Message>(&mut history).await {
            for message in &page {
                if message.latest_reply.as_ref().is_some_and(|latest| *latest > after) {
                    threads.insert(message.ts.clone());
                } else {
                    threads.remove(&message.ts);
                }
            }
            let is_far_enough = page.last().is_some_and(|oldest| oldest.ts <= after);
            unread.extend(page);
            if is_far_enough {
                break;
            }
        }
        for root in &threads {
            unread.extend(self.replies(channel, root, &after).await);
        }
        unread.retain(|message| message.ts > after);
        unread.sort_by(|a, b| a.ts.cmp(&b.ts));
        unread.dedup_by(|a, b| a.ts == b.ts);
        unread
    }

    async fn replies(&mut self, channel: &str, root: &Ts, after: &Ts) -> Vec<Message> {
        let (mut listing, mut replies) = (Listing::replies(channel, root.as_str(), after), Vec::new());
        while let Some(page) = self.next_page(&mut listing).await {
            replies.extend(page);
        }
        replies
    }

    async fn take_in(&mut self, channel: &str, messages: &[Message]) {
        let (slack, mut batches) = (self.intake.slack, Vec::new());
        for message in messages {
            batches.push(self.insist(|| translate::from_history(slack, channel, message)).await);
        }
        self.store(&merged(batches)).await;
    }

    async fn store(&mut self, batch: &Batch) {
        let inbox = self.intake.inbox;
        if *batch != Batch::default() {
            self.insist(|| async { Ok(inbox.accept(batch.clone()).await?) }).await;
        }
    }

    /// `None` at the end, and for what the bot may not read.
    async fn next_page<T: DeserializeOwned>(&mut self, listing: &mut Listing<'_>) -> Option<Vec<T>> {
        loop {
            let page = unless_refused(listing.next(&self.intake.slack.api).await);
            if let Some(page) = self.or_wait(page).await {
                return page.flatten();
            }
        }
    }

    async fn insist<T, F: Future<Output = Result<T, Failure>>>(&mut self, attempt: impl Fn() -> F) -> T {
        loop {
            let result = attempt().await;
            if let Some(done) = self.or_wait(result).await {
                return done;
            }
        }
    }

    async fn or_wait<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        let inbox = self.intake.inbox;
        match result {
            Ok(done) => {
                if let (Some(_), Some(healthy)) = (self.backoff.take(), &self.healthy) {
                    inbox.report(healthy.clone());
                }
                return Some(done);
            }
            // Reading many chats is expected to meet the rate limit.
            Err(Failure::Limited(wait)) => sleep(wait).await,
            Err(failure) => {
                if self.healthy.is_some() {
                    inbox.report(ChannelState::Retrying { reason: failure.to_string() });
                }
                self.backoff.get_or_insert_default().wait().await;
            }
        }
        None
    }
}
