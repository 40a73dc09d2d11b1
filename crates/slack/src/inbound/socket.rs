//! Socket Mode: events arrive in envelopes, over a connection that Slack replaces every few hours.

use std::{convert::Infallible, pin::pin, time::Duration};

use countersign_channel::{ChannelState, Stopped};
use futures_util::{
    StreamExt,
    stream::{self, FuturesUnordered},
};
use secrecy::SecretString;
use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};

use super::{
    Intake, Retries,
    link::{Envelope, Link},
    merged,
};
use crate::{failure::Failure, settings::APP_TOKEN_FIX};

/// A connection that ends sooner counts as a failed attempt.
const STEADY_AFTER: Duration = Duration::from_secs(10);
/// How long a connection that is being replaced stays open for what is still on its way.
const FAREWELL: Duration = Duration::from_secs(15);
/// Envelopes that are looked up side by side, and then stored in one commit.
const AT_ONCE: usize = 256;

const SWITCHED_OFF: &str = "Socket Mode is off for this Slack app: turn it on, on the app's Socket Mode page";
const RIVAL: &str = "another program was connected as this Slack app, and Slack gives each event to only one of \
                     them: stop it, or give each its own app";

pub(super) async fn listen(intake: Intake<'_>, app_token: &SecretString, shortfall: Option<String>) -> Stopped {
    let (envelopes, queue) = mpsc::channel(AT_ONCE);
    tokio::select! {
        stopped = stay_connected(intake, app_token, shortfall, &envelopes) => stopped,
        never = store_and_acknowledge(intake, queue) => match never {},
    }
}

async fn stay_connected(
    intake: Intake<'_>,
    app_token: &SecretString,
    shortfall: Option<String>,
    envelopes: &mpsc::Sender<Envelope>,
) -> Stopped {
    let mut retries = Retries::reported_to(intake.inbox);
    let mut leaving = FuturesUnordered::new();
    let mut is_first = true;
    loop {
        let attempt = async {
            let (mut link, connections) = Box::pin(Link::open(&intake.slack.api, app_token)).await?;
            // Later on, the count includes this gateway's own earlier connections.
            let rival = (std::mem::take(&mut is_first) && connections > 1).then(|| RIVAL.into());
            intake.inbox.report(ChannelState::Connected { reason: rival.or_else(|| shortfall.clone()) });
            intake.slack.doubt.notify_one();
            let opened = Instant::now();
            let notice = link.relay(envelopes).await;
            Ok((link, notice, opened.elapsed() >= STEADY_AFTER))
        };
        let failure = match alongside(attempt, &mut leaving).await {
            Err(refusal @ (Failure::Token(_) | Failure::Refused(_))) => {
                return Stopped(format!("{refusal}: {APP_TOKEN_FIX}"));
            }
            Err(failure) => failure,
            Ok((mut link, notice, was_steady)) => {
                if was_steady {
                    retries = Retries::reported_to(intake.inbox);
                }
                match notice {
                    Err(failure) => failure,
                    Ok(reason) if reason == "link_disabled" => return Stopped(SWITCHED_OFF.into()),
                    Ok(reason) => {
                        leaving.push(timeout(FAREWELL, async move { while link.relay(envelopes).await.is_ok() {} }));
                        if was_steady {
                            continue;
                        }
                        Failure::Passing(format!("Slack ended a new connection ({reason})"))
                    }
                }
            }
        };
        alongside(retries.wait(&failure), &mut leaving).await;
    }
}

/// Runs `main`, and keeps the `others` going meanwhile.
async fn alongside<T>(main: impl Future<Output = T>, others: &mut FuturesUnordered<impl Future>) -> T {
    let mut main = pin!(main);
    loop {
        tokio::select! {
            output = &mut main => return output,
            Some(_) = others.next() => {}
        }
    }
}

/// Envelopes keep their order, and all that are ready share a commit.
async fn store_and_acknowledge(intake: Intake<'_>, mut queue: mpsc::Receiver<Envelope>) -> Infallible {
    let translate = |Envelope { id, payload, acknowledgements }| async move {
        intake.translate(payload).await.ok().map(|batch| (batch, (id, acknowledgements)))
    };
    let mut ready = stream::poll_fn(|cx| queue.poll_recv(cx)).map(translate).buffered(AT_ONCE).ready_chunks(AT_ONCE);
    while let Some(translated) = ready.next().await {
        let (batches, owed): (Vec<_>, Vec<_>) = translated.into_iter().flatten().unzip();
        if intake.store(merged(batches)).await.is_ok() {
            for (id, acknowledgements) in owed {
                acknowledgements.send(id).ok();
            }
        }
    }
    std::future::pending().await
}
