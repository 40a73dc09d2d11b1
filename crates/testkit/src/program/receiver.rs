//! The far end of a webhook channel's `callback_url`.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode},
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_types::Place;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;
use tokio::sync::{RwLock, RwLockReadGuard, watch};

use super::hook::messages;
use crate::{Handle, Served, Spot, Stage, patiently};

/// What Standard Webhooks advises a receiver to allow, in seconds.
const CLOCK_TOLERANCE: u64 = 300;

/// Puts each message that it accepts on the stage's screen, once. A wrong signature is a violation.
#[derive(Debug)]
pub struct Receiver {
    shared: Arc<Shared>,
    served: Served,
}

/// One attempt at a callback.
#[derive(Debug, Clone, PartialEq)]
pub struct Callback {
    /// Its `webhook-id`.
    pub id: String,
    pub body: Value,
    /// What it was answered with.
    pub status: u16,
}

#[derive(Debug)]
struct Shared {
    stage: Arc<Stage>,
    key: Vec<u8>,
    refusals: Mutex<VecDeque<u16>>,
    attempts: watch::Sender<Vec<Callback>>,
    delay: RwLock<()>,
}

impl Receiver {
    pub fn start(stage: &Arc<Stage>, secret: &str) -> Self {
        let key = secret.strip_prefix("whsec_").map_or_else(|| secret.into(), |it| BASE64_STANDARD.decode(it).unwrap());
        let (refusals, attempts, delay) = Default::default();
        let shared = Arc::new(Shared { stage: Arc::clone(stage), key, refusals, attempts, delay });
        let routes = Router::new().route("/", post(receive)).layer(DefaultBodyLimit::disable());
        Self { served: stage.serve(|_| routes.with_state(Arc::clone(&shared))), shared }
    }

    pub fn url(&self) -> &str {
        self.served.server.url()
    }

    /// Answers the next attempts with these statuses, in order.
    pub fn refuse_next(&self, statuses: &[u16]) {
        self.shared.refusals.lock().unwrap().extend(statuses);
    }

    /// Waits until there have been at least `count` attempts, and returns them all.
    pub async fn attempts(&self, count: usize) -> Vec<Callback> {
        let mut attempts = self.shared.attempts.subscribe();
        patiently(attempts.wait_for(|attempts| attempts.len() >= count)).await.expect("more callbacks").unwrap().clone()
    }

    /// Keeps callbacks waiting, so that none overtakes a response on its way to the screen.
    pub(super) async fn delay(&self) -> RwLockReadGuard<'_, ()> {
        self.shared.delay.read().await
    }
}

async fn receive(State(shared): State<Arc<Shared>>, headers: HeaderMap, body: String) -> StatusCode {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let (id, timestamp) = (header("webhook-id"), header("webhook-timestamp"));
    let mac = Hmac::<Sha256>::new_from_slice(&shared.key).unwrap().chain_update(format!("{id}.{timestamp}.{body}"));
    let expected = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
    let now = shared.stage.clock.now().as_secs();
    let fresh = timestamp.parse().is_ok_and(|sent: u64| sent.abs_diff(now) <= CLOCK_TOLERANCE);
    if !fresh || header("webhook-signature").split(' ').all(|signature| signature != expected) {
        shared.stage.violations.add(format!("a callback is stale or wrongly signed: {headers:?}"));
        return StatusCode::UNAUTHORIZED;
    }

    let _turn = shared.delay.write().await;
    let body: Value = serde_json::from_str(&body).unwrap();
    let refusal = shared.refusals.lock().unwrap().pop_front();
    if refusal.is_none() {
        let chat = body["chat"].as_str().unwrap();
        let place = if body["direct"] == true { Place::Direct(chat.into()) } else { Place::Room(chat.into()) };
        show(&shared.stage, &place.into(), messages(&body));
    }
    let status = refusal.unwrap_or(200);
    shared.attempts.send_modify(|attempts| attempts.push(Callback { id: id.into(), body, status }));
    StatusCode::from_u16(status).unwrap()
}

/// A caller knows a repeated message by its id.
pub(super) fn show(stage: &Stage, spot: &Spot, messages: Vec<(String, crate::Look)>) {
    for (id, look) in messages {
        if stage.screen.find(&spot.place, &id).is_none() {
            stage.screen.show(Handle { spot: spot.clone(), id }, None, look);
        }
    }
}
