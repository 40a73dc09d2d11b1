//! Getting payloads to the app, over a socket or by a signed request, with Slack's retries.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use futures_util::{FutureExt, future::BoxFuture};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;
use tokio::sync::{oneshot, watch};

use super::{SIGNING_SECRET, socket::Sockets};
use crate::Stage;

const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(3);
const RETRIES: [Duration; 3] = [Duration::ZERO, Duration::from_mins(1), Duration::from_mins(5)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Socket,
    Events,
}

pub(super) struct Courier {
    pub(super) mode: Mode,
    pub(super) hook_url: watch::Sender<Option<String>>,
    /// While set, payloads vanish as if their last retry had failed.
    pub(super) losing: AtomicBool,
    /// How many payloads are neither acknowledged nor given up.
    pub(super) outstanding: watch::Sender<usize>,
    stage: Arc<Stage>,
    client: reqwest::Client,
    sockets: Mutex<Sockets>,
    /// For each channel, the end of its latest first attempt. Tests are simpler when those keep their order.
    turns: Mutex<HashMap<String, oneshot::Receiver<()>>>,
}

impl Courier {
    pub(super) fn new(mode: Mode, stage: Arc<Stage>) -> Arc<Self> {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let (hook_url, losing, outstanding, sockets, turns) = Default::default();
        Arc::new(Self { mode, hook_url, losing, outstanding, stage, client, sockets, turns })
    }

    pub(super) fn sockets(&self) -> MutexGuard<'_, Sockets> {
        self.sockets.lock().unwrap()
    }

    /// Events are tried four times, and anything else once.
    pub(super) fn dispatch(self: &Arc<Self>, channel: &str, payload: Value) {
        if self.losing.load(Ordering::Relaxed) {
            return;
        }
        let (turn, end_of_turn) = oneshot::channel();
        let previous = self.turns.lock().unwrap().insert(channel.into(), end_of_turn);
        let (courier, first) = (Arc::clone(self), self.attempt(&payload, 0));
        self.outstanding.send_modify(|count| *count += 1);
        tokio::spawn(async move {
            if let Some(previous) = previous.filter(|_| courier.mode == Mode::Events) {
                previous.await.ok();
            }
            let mut acknowledged = first.await;
            turn.send(()).ok();
            for (number, wait) in (1..).zip(RETRIES) {
                if acknowledged || payload["type"] != "event_callback" {
                    break;
                }
                courier.stage.clock.sleep(wait).await;
                acknowledged = courier.attempt(&payload, number).await;
            }
            courier.outstanding.send_modify(|count| *count -= 1);
        });
    }

    /// Resolves to whether the payload was acknowledged in time. An envelope leaves at once, a request when awaited.
    pub(super) fn attempt(self: &Arc<Self>, payload: &Value, retry: usize) -> BoxFuture<'static, bool> {
        let courier = Arc::clone(self);
        if self.mode == Mode::Socket {
            let acknowledged = self.sockets().send_envelope(payload, retry);
            return async move { courier.in_time(acknowledged.map(|sent| sent.is_ok())).await }.boxed();
        }
        let (content_type, body) = as_request(payload);
        async move {
            let url = courier.hook_url.subscribe().wait_for(Option::is_some).await.unwrap().clone().unwrap();
            // The app checks this against the real time, so the stage's clock would not do.
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
            let mut request = courier.client.post(url).header("content-type", content_type);
            request = request.header("x-slack-request-timestamp", now);
            request = request.header("x-slack-signature", signature(SIGNING_SECRET, now, &body));
            if retry > 0 {
                request = request.header("x-slack-retry-num", retry).header("x-slack-retry-reason", "http_error");
            }
            let sent = request.body(body).send();
            courier.in_time(sent.map(|response| response.is_ok_and(|it| it.status().is_success()))).await
        }
        .boxed()
    }

    async fn in_time(&self, acknowledged: impl Future<Output = bool>) -> bool {
        tokio::select! {
            biased;
            acknowledged = acknowledged => acknowledged,
            () = self.stage.clock.sleep(TIME_TO_ACKNOWLEDGE) => false,
        }
    }
}

/// The `X-Slack-Signature` of a request.
pub fn signature(secret: &str, timestamp: u64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    format!("v0={}", hex::encode(mac.chain_update(format!("v0:{timestamp}:{body}")).finalize().into_bytes()))
}

fn as_request(payload: &Value) -> (&'static str, String) {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    match payload["type"].as_str() {
        Some("event_callback") => return ("application/json", payload.to_string()),
        Some(_) => form.append_pair("payload", &payload.to_string()),
        None => form.extend_pairs(payload.as_object().unwrap().iter().map(|(key, it)| (key, it.as_str().unwrap()))),
    };
    ("application/x-www-form-urlencoded", form.finish())
}
