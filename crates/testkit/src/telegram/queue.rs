//! Updates on their way to the bot, by poll or by webhook.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{
    Shared, TelegramEmulator,
    api::{Answer, Refusal},
    params::Params,
};

const MESSAGES_KEPT: Duration = Duration::from_hours(24);
pub(super) const TAPS_KEPT: Duration = Duration::from_secs(150);
const LONGEST_POLL: i64 = 50;
const LARGEST_BATCH: i64 = 100;
const WEBHOOK_TIMEOUT: Duration = Duration::from_secs(20);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Queue {
    pub(super) next_id: i64,
    /// Where [`TelegramEmulator::WEBHOOK_URL`] leads.
    pub(super) hook_url: Option<String>,
    waiting: VecDeque<Queued>,
    latest: Option<Queued>,
    /// With none, every kind is allowed.
    allowed: Vec<Value>,
    webhook: Option<Webhook>,
    /// Counts polls, so that one can tell when a newer one has begun.
    polls: u64,
}

#[derive(Debug, Clone)]
struct Queued {
    id: i64,
    update: Arc<Value>,
    expires: Duration,
    /// A repeat, which no offset deletes until it has been handed out.
    insists: bool,
}

#[derive(Debug)]
struct Webhook {
    url: String,
    secret: Option<String>,
    last_error: Option<String>,
}

impl Default for Queue {
    fn default() -> Self {
        let (hook_url, waiting, latest, allowed, webhook, polls) = Default::default();
        Self { next_id: 800_000_000, hook_url, waiting, latest, allowed, webhook, polls }
    }
}

impl Queue {
    pub(super) fn push(&mut self, mut update: Value, now: Duration) {
        let kept = if update.get("callback_query").is_some() { TAPS_KEPT } else { MESSAGES_KEPT };
        update["update_id"] = self.next_id.into();
        let queued = Queued { id: self.next_id, update: update.into(), expires: now + kept, insists: false };
        self.next_id += 1;
        self.waiting.push_back(self.latest.insert(queued).clone());
    }

    pub(super) fn repeat_latest(&mut self) {
        self.waiting.push_back(Queued { insists: true, ..self.latest.clone().expect("an update to repeat") });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn allows(&self, kind: &str) -> bool {
        self.allowed.is_empty() || self.allowed.iter().any(|allowed| allowed == kind)
    }

    /// Without a list, the last one given stands.
    pub(super) fn allow(&mut self, kinds: &Value) {
        if let Some(kinds) = kinds.as_array() {
            self.allowed.clone_from(kinds);
        }
    }

    /// An empty address removes it.
    pub(super) fn set_webhook(&mut self, url: &str, secret: Option<&str>) {
        let secret = secret.map(Into::into);
        self.webhook = (!url.is_empty()).then(|| Webhook { url: url.into(), secret, last_error: None });
    }

    /// `setWebhook`, and without a `url`, `deleteWebhook`.
    pub(super) fn register(&mut self, params: &Params) -> Answer {
        let (url, secret) = (params["url"].as_str().unwrap_or_default(), params["secret_token"].as_str());
        if params["drop_pending_updates"] == true {
            return Err(Refusal::mistake("the bot asked for its waiting updates to be dropped"));
        }
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if secret.is_some_and(|secret| secret.len() > 256 || !secret.bytes().all(is_allowed)) {
            return Err(Refusal::mistake("secret token contains unallowed characters"));
        }
        match reqwest::Url::parse(url) {
            _ if url.is_empty() => {}
            Ok(url) if url.scheme() == "https" && matches!(url.port(), None | Some(80 | 88 | 8443)) => {}
            Ok(url) if url.scheme() == "https" => {
                return Err(Refusal::bad("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443"));
            }
            _ => return Err(Refusal::bad("bad webhook: An HTTPS URL must be provided for webhook")),
        }
        self.allow(&params["allowed_updates"]);
        self.set_webhook(url, secret);
        Ok(true.into())
    }

    pub(super) fn webhook_info(&self) -> Value {
        let url = self.webhook.as_ref().map_or("", |webhook| &webhook.url);
        let mut info = json!({"url": url, "has_custom_certificate": false, "pending_update_count": self.waiting.len()});
        if let Some(error) = self.webhook.as_ref().and_then(|webhook| webhook.last_error.as_deref()) {
            info["last_error_message"] = error.into();
        }
        info
    }

    fn hand_out(&mut self, most: usize, now: Duration) -> Vec<Arc<Value>> {
        self.waiting.retain(|queued| now < queued.expires);
        let hand_out = |queued: &mut Queued| {
            queued.insists = false;
            Arc::clone(&queued.update)
        };
        self.waiting.iter_mut().take(most).map(hand_out).collect()
    }
}

pub(super) async fn get_updates(shared: &Shared, params: &Params) -> Answer {
    let offset = params["offset"].as_i64().unwrap_or(0);
    let limit = params["limit"].as_i64().unwrap_or(LARGEST_BATCH).clamp(1, LARGEST_BATCH).try_into().unwrap();
    let timeout = Duration::from_secs(params["timeout"].as_i64().unwrap_or(0).clamp(0, LONGEST_POLL).unsigned_abs());
    let this_poll = shared.change(|world| {
        let queue = &mut world.queue;
        if offset < 0 {
            return Err(Refusal::mistake("a negative offset drops waiting updates"));
        }
        if queue.webhook.is_some() {
            let why =
                "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first";
            return Err(Refusal::conflict(why));
        }
        queue.allow(&params["allowed_updates"]);
        queue.waiting.retain(|queued| queued.id >= offset || queued.insists);
        queue.polls += 1;
        Ok(queue.polls)
    })?;
    let batch = shared.wait(|world| {
        if world.revoked {
            return Some(Err(Refusal::unauthorized()));
        }
        if world.queue.webhook.is_some() {
            return Some(Err(Refusal::conflict("terminated by setWebhook request")));
        }
        if world.queue.polls != this_poll {
            let why = "terminated by other getUpdates request; make sure that only one bot instance is running";
            return Some(Err(Refusal::conflict(why)));
        }
        let batch = world.queue.hand_out(limit, shared.stage.clock.now());
        (!batch.is_empty()).then(|| Ok(json!(batch)))
    });
    tokio::select! {
        biased;
        batch = batch => batch,
        () = shared.stage.clock.sleep(timeout) => Ok(json!([])),
    }
}

/// Posts each update in turn, again and again until it gets a 2xx or expires.
pub(super) async fn push_to_webhook(shared: Arc<Shared>) {
    let client = reqwest::Client::builder().no_proxy().timeout(WEBHOOK_TIMEOUT).build().unwrap();
    let mut retry = FIRST_RETRY;
    loop {
        let next = shared.wait(|world| {
            let webhook =
                world.queue.webhook.as_ref().filter(|webhook| webhook.url == TelegramEmulator::WEBHOOK_URL)?;
            let (url, secret) = (world.queue.hook_url.clone()?, webhook.secret.clone());
            Some((url, secret, world.queue.hand_out(1, shared.stage.clock.now()).pop()?))
        });
        let (url, secret, update) = next.await;
        let mut request = client.post(&url).json(&update);
        if let Some(secret) = secret {
            request = request.header("X-Telegram-Bot-Api-Secret-Token", secret);
        }
        let error = match request.send().await.map(|response| response.status()) {
            Ok(status) if status.is_success() => {
                shared.change(|world| world.queue.waiting.pop_front_if(|queued| Arc::ptr_eq(&queued.update, &update)));
                retry = FIRST_RETRY;
                continue;
            }
            Ok(status) => format!("Wrong response from the webhook: {status}"),
            Err(_) => "Connection refused".into(),
        };
        if let Some(webhook) = &mut shared.world().queue.webhook {
            webhook.last_error = Some(error);
        }
        tokio::select! {
            () = shared.stage.clock.sleep(retry) => retry = LONGEST_RETRY.min(retry * 2),
            () = shared.wait(|world| (world.queue.hook_url.as_ref() != Some(&url)).then_some(())) => {}
        }
    }
}
