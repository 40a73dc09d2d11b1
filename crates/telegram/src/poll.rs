//! Long polling. An offset deletes every update before it, so it moves only after they are stored.

use std::convert::Infallible;

use countersign_channel::{Backoff, Inbox};
use serde::de::IgnoredAny;
use teloxide_core::payloads::{DeleteWebhook, GetUpdates};

use crate::{
    Telegram,
    api::Failure,
    receive::{Source, Trouble, connected},
    update::WANTED,
};

/// Under the idle timeout of most proxies.
const LONG_POLL_SECONDS: u32 = 25;

#[derive(Debug, Default)]
pub(crate) struct Poller {
    /// Set only while there is something to confirm: after a quiet week, the next id may be a lower one.
    offset: Option<i32>,
    /// A webhook found before this is a leftover. One found later is a live program's.
    has_polled: bool,
    /// The last poll ended in a conflict.
    contested: bool,
}

impl Source for Poller {
    async fn run(
        &mut self,
        telegram: &Telegram,
        inbox: &dyn Inbox,
        backoff: &mut Backoff,
    ) -> Result<Infallible, Trouble> {
        let me = telegram.me().await?;
        // A poll that returns at once shows that the channel works, unless the trouble is a rival, who ends only
        // those that wait.
        self.take_batch(telegram, inbox, if self.contested { LONG_POLL_SECONDS } else { 0 }).await?;
        inbox.report(connected(me));
        loop {
            self.take_batch(telegram, inbox, LONG_POLL_SECONDS).await?;
            *backoff = Backoff::default();
        }
    }
}

impl Poller {
    async fn take_batch(&mut self, telegram: &Telegram, inbox: &dyn Inbox, seconds: u32) -> Result<(), Trouble> {
        let mut polled = telegram.api.poll(self.poll(seconds)).await;
        if !self.has_polled && matches!(&polled, Err(Failure::Conflict(why)) if why.contains("webhook is active")) {
            tracing::warn!(channel = %telegram.site.name, "removing the bot's webhook, so that it can be polled");
            telegram.api.call::<IgnoredAny>(DeleteWebhook::new()).await?;
            polled = telegram.api.poll(self.poll(seconds)).await;
        }
        self.contested = matches!(polled, Err(Failure::Conflict(_)));
        let updates = polled?;
        self.has_polled = true;
        let next = updates.last().map(|last| last.id.saturating_add(1));
        telegram.store(inbox, telegram.me().await?, updates).await?;
        self.offset = next;
        Ok(())
    }

    fn poll(&self, seconds: u32) -> GetUpdates {
        GetUpdates { offset: self.offset, limit: None, timeout: Some(seconds), allowed_updates: Some(WANTED.into()) }
    }
}
