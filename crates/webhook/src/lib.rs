//! The webhook channel: a message comes as a request, and what its sender is owed goes in the response.
//! With a callback URL, the rest is posted there. Without one it is held.

mod callback;
mod request;
mod wire;

use std::{future::pending, sync::Arc};

use axum::{
    Json,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use countersign_channel::{
    Adapter, BadSetting, ChannelState, ExchangeError, FetchError, Inbox, Pace, Platform, SendResult, Site, Stopped,
    Target, Traits,
    http::{Refusal, require_bearer},
    spool,
};
use countersign_types::{Attachment, Chat, Outgoing, UserId, unicode::is_hidden, written::Secret};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;
use url::Url;

use crate::callback::Callback;

const OPEN_REQUESTS: usize = 1024;
const ID_BYTES: usize = 128;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[schemars(with = "Secret")]
    secret: SecretString,
    #[serde(default)]
    trust_senders: bool,
    #[schemars(with = "Option<String>")]
    sender: Option<UserId>,
    #[schemars(with = "Option<String>")]
    callback_url: Option<Url>,
}

#[derive(Debug)]
pub struct Webhook {
    site: Site,
    secret: SecretString,
    trust_senders: bool,
    sender: Option<UserId>,
    callback: Option<Callback>,
    open_requests: Semaphore,
}

impl Platform for Webhook {
    const KIND: &str = "webhook";
    const SECRETS: &[&str] = &["secret"];
    const VARIABLES: &[(&str, &str)] = &[];
    const HAS_TEAM: bool = false;

    type Settings = Settings;

    fn new(site: Site, Settings { secret, trust_senders, sender, callback_url }: Settings) -> Result<Self, BadSetting> {
        if let Some(Err(fix)) = sender.as_ref().map(|sender| Self::check_user_id(sender.as_str())) {
            return Err(BadSetting::new("sender", "this cannot be a sender's id", fix));
        }
        if sender.as_ref().is_some_and(|sender| sender.as_str().starts_with(&format!("{}:", site.name))) {
            return Err(BadSetting::new("sender", "this is a whole identity", "write only what follows the colon"));
        }
        let callback = callback_url.map(|url| Callback::new(url, &secret)).transpose()?;
        Ok(Self { site, secret, trust_senders, sender, callback, open_requests: Semaphore::new(OPEN_REQUESTS) })
    }

    fn check_user_id(id: &str) -> Result<(), &'static str> {
        let fits = is_id(id) && !id.contains(' ') && !id.starts_with('@');
        fits.then_some(()).ok_or("an id is visible text of 1 to 128 bytes, with no space and no leading `@`")
    }

    fn check_room_id(id: &str) -> Result<(), &'static str> {
        is_id(id).then_some(()).ok_or("a room's id is visible text of 1 to 128 bytes")
    }
}

fn is_id(id: &str) -> bool {
    let hidden = |c| c == '\n' || is_hidden(c);
    (1..=ID_BYTES).contains(&id.len()) && !id.contains(hidden)
}

impl Adapter for Webhook {
    type Piece = Outgoing;

    fn traits(&self) -> Traits {
        let vouches = self.trust_senders || self.sender.is_some();
        Traits { pushes: self.callback.is_some(), edits: false, vouches, pace: Pace::default() }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        inbox.report(ChannelState::Connected { reason: None });
        pending().await
    }

    async fn hook(&self, inbox: Arc<dyn Inbox>, request: Request) -> Response {
        self.serve(&*inbox, request).await.into_response()
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<Outgoing> {
        vec![message.clone()]
    }

    async fn send(&self, target: Target<'_>, piece: &Outgoing) -> SendResult {
        match &self.callback {
            Some(callback) => callback.post(target, piece).await,
            None => SendResult::Rejected("this channel has no `callback_url`".into()),
        }
    }

    async fn fetch(&self, attachment: &Attachment, _limit: u64) -> Result<Bytes, FetchError> {
        spool::fetch(&self.site.spool, attachment).await
    }
}

impl Webhook {
    async fn serve(&self, inbox: &dyn Inbox, request: Request) -> Result<Response, Refusal> {
        let busy = |limit| Refusal::new(StatusCode::TOO_MANY_REQUESTS, limit);
        require_bearer(request.headers(), &self.secret)?;
        let slot = self.open_requests.try_acquire();
        let _slot = slot.map_err(|_| busy(format!("this channel is at its limit of {OPEN_REQUESTS} open requests")))?;
        let wants_text = request::prefers_text(request.headers());
        let (message, wait) = request::read(request, &self.site, self.sender.as_ref()).await?;
        let parcels = inbox.exchange(message, wait).await.map_err(|error| match error {
            ExchangeError::NotStored(error) => error.into(),
            ExchangeError::Busy(limit) => busy(limit),
        })?;
        let mut messages = Vec::new();
        for parcel in &parcels {
            messages.push(wire::Message::new(parcel.id, &parcel.message).await);
        }
        if wants_text {
            return Ok(messages.iter().map(wire::Message::paragraph).collect::<String>().into_response());
        }
        Ok(Json(json!({ "messages": messages })).into_response())
    }
}
