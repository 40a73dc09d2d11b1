//! What polling and the webhook share: storing updates, and carrying on after trouble.

use std::{convert::Infallible, sync::Arc};

use countersign_channel::{Backoff, ChannelState, Inbox, NotStored, Stopped};
use serde::de::IgnoredAny;
use teloxide_core::payloads::{AnswerCallbackQuery, GetMe};

use crate::{
    Telegram,
    api::Failure,
    inbound::Reader,
    update::{Me, Update},
};

pub(crate) const PRIVACY_MODE: &str = "privacy mode is on, so in groups where it is not an admin the bot hears only taps, \
    replies to it and /commands@its_name. Make it an admin there, or send /setprivacy to @BotFather, choose Disable, \
    and add the bot to each group again";
pub(crate) const SHARED_TOKEN: &str = "another program is taking this bot's updates. Stop it, or give each its own bot. If you \
    know of none, replace the token by sending /revoke to @BotFather";

/// Why receiving broke off.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error(transparent)]
    Api(#[from] Failure),
    #[error(transparent)]
    NotStored(#[from] NotStored),
    #[error(transparent)]
    Lasting(#[from] Stopped),
}

/// One of the two ways to get updates.
pub(crate) trait Source {
    /// Receives until there is trouble. It renews `backoff` once it has proved to work.
    async fn run(
        &mut self,
        telegram: &Telegram,
        inbox: &dyn Inbox,
        backoff: &mut Backoff,
    ) -> Result<Infallible, Trouble>;
}

impl Telegram {
    pub(crate) async fn receive_from(&self, mut source: impl Source, inbox: &dyn Inbox) -> Stopped {
        let mut backoff = Backoff::default();
        inbox.report(ChannelState::Connecting);
        loop {
            let Err(trouble) = source.run(self, inbox, &mut backoff).await;
            let (reason, wait) = match &trouble {
                Trouble::Lasting(_) | Trouble::Api(Failure::BadToken) => return Stopped(trouble.to_string()),
                Trouble::Api(Failure::Limited(wait)) => (trouble.to_string(), *wait),
                Trouble::Api(Failure::Conflict(sign)) => (format!("{SHARED_TOKEN} ({sign})"), backoff.next_wait()),
                _ => (trouble.to_string(), backoff.next_wait()),
            };
            inbox.report(ChannelState::Retrying { reason });
            tokio::time::sleep(wait).await;
        }
    }

    /// Passes on the moves that sends run into. One that is not stored is brought again by the next send.
    pub(crate) async fn report_moves(&self, inbox: &dyn Inbox) -> Infallible {
        let mut moves = self.moves.subscribe();
        loop {
            // The sender lives in `self`, so this cannot fail.
            moves.wait_for(|moves| !moves.is_empty()).await.ok();
            inbox.accept(self.moves.send_replace(Vec::new()).into()).await.ok();
        }
    }

    pub(crate) async fn me(&self) -> Result<&Me, Failure> {
        self.me.get_or_try_init(|| self.api.call(GetMe::new())).await
    }

    /// Stores updates in one commit, and only then stops the tapped buttons from spinning.
    pub(crate) async fn store(&self, inbox: &dyn Inbox, me: &Me, updates: Vec<Update>) -> Result<(), NotStored> {
        let taps: Vec<_> =
            updates.iter().filter_map(|update| Some(update.callback_query.as_ref()?.id.clone())).collect();
        let reader = Reader { channel: &self.site.name, me };
        let arrivals: Vec<_> = updates.into_iter().filter_map(|update| reader.arrival(update)).collect();
        if !arrivals.is_empty() {
            inbox.accept(arrivals.into()).await?;
        }
        for tap in taps {
            let api = Arc::clone(&self.api);
            // The tap counts whether or not this answer is in time, so nothing waits for it.
            tokio::spawn(async move { api.call::<IgnoredAny>(AnswerCallbackQuery::new(tap)).await });
        }
        Ok(())
    }
}

pub(crate) fn connected(me: &Me) -> ChannelState {
    ChannelState::Connected { reason: (!me.can_read_all_group_messages).then(|| PRIVACY_MODE.into()) }
}
