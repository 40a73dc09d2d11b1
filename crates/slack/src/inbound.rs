//! From Slack to the gateway's inbox. Nothing is acknowledged before it is stored.

mod catch_up;
mod hook;
mod link;
mod marks;
mod socket;
mod text;
mod translate;

use std::convert::Infallible;

use countersign_channel::{Backoff, Batch, ChannelState, Inbox, NotStored, Stopped};

pub(crate) use hook::hook;

use crate::{
    Slack,
    failure::Failure,
    settings::{BOT_TOKEN_FIX, Mode},
    wire::Payload,
};

pub(crate) async fn receive(slack: &Slack, inbox: &dyn Inbox) -> Result<Infallible, Stopped> {
    let intake = Intake { slack, inbox };
    let mut retries = Retries::reported_to(inbox);
    let bot = loop {
        match slack.api.bot().await {
            Ok(bot) => break bot,
            Err(Failure::Refused(reason)) => return Err(Stopped(format!("{reason}: {BOT_TOKEN_FIX}"))),
            Err(failure) => retries.wait(&failure).await,
        }
    };
    let shortfall = bot.scopes.check()?;
    while let Err(not_stored) = marks::note_first_start(inbox).await {
        retries.wait(&not_stored.into()).await;
    }
    match &slack.mode {
        Mode::Socket { app_token } => tokio::select! {
            stopped = socket::listen(intake, app_token, shortfall) => Err(stopped),
            never = catch_up::keep_up(intake, bot, None) => Ok(never),
        },
        Mode::Events { .. } => {
            // With no connection to watch, catching up is what shows whether Slack can be reached.
            let connected = ChannelState::Connected { reason: shortfall };
            inbox.report(connected.clone());
            slack.doubt.notify_one();
            Ok(catch_up::keep_up(intake, bot, Some(connected)).await)
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Intake<'a> {
    pub(crate) slack: &'a Slack,
    pub(crate) inbox: &'a dyn Inbox,
}

/// Slack soon gives up on an event that is not acknowledged, so each failure here also asks for a catch-up.
impl Intake<'_> {
    async fn translate(self, payload: Payload) -> Result<Batch, Failure> {
        translate::payload(self.slack, payload).await.inspect_err(|failure| {
            tracing::warn!(channel = %self.slack.site.name, %failure, "an event was left for Slack to send again");
            self.slack.doubt.notify_one();
        })
    }

    async fn store(self, batch: Batch) -> Result<(), NotStored> {
        if batch == Batch::default() {
            return Ok(());
        }
        self.inbox.accept(batch).await.inspect_err(|NotStored| self.slack.doubt.notify_one())
    }
}

fn merged(batches: impl IntoIterator<Item = Batch>) -> Batch {
    batches.into_iter().fold(Batch::default(), |mut all, batch| {
        all.arrivals.extend(batch.arrivals);
        all.marks.extend(batch.marks);
        all
    })
}

/// The waits between attempts at one thing.
struct Retries<'a> {
    backoff: Backoff,
    inbox: &'a dyn Inbox,
}

impl<'a> Retries<'a> {
    fn reported_to(inbox: &'a dyn Inbox) -> Self {
        Self { backoff: Backoff::default(), inbox }
    }

    async fn wait(&mut self, failure: &Failure) {
        self.inbox.report(ChannelState::Retrying { reason: failure.to_string() });
        tokio::time::sleep(failure.asked_wait().unwrap_or_else(|| self.backoff.next_wait())).await;
    }
}
