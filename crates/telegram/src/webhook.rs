//! Webhook mode. Telegram repeats an update until it is answered with a 2xx, so that waits for the commit.

use std::{convert::Infallible, time::Duration};

use axum::{extract::Request, http::StatusCode};
use countersign_channel::{
    Backoff, ChannelState, Inbox, Stopped,
    http::{self, Refusal},
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::IgnoredAny};
use teloxide_core::payloads::{GetWebhookInfo, SetWebhook};
use url::Url;

use crate::{
    Telegram,
    api::{Api, Failure},
    receive::{Source, Trouble, connected},
    update::{Update, WANTED},
};

const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";
/// A webhook that nothing reaches looks just like a quiet one, so Telegram is asked this often how it is faring.
const CHECK_EVERY: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(crate) struct Webhook {
    pub(crate) url: Url,
    pub(crate) secret: SecretString,
}

#[derive(Deserialize)]
pub(crate) struct Status {
    pub(crate) url: String,
    pub(crate) pending_update_count: u64,
    last_error_message: Option<String>,
}

impl Status {
    /// Telegram remembers its last error long after it has passed, so that counts only while updates wait.
    pub(crate) fn undeliverable(&self) -> Option<String> {
        let error = self.last_error_message.as_ref().filter(|_| self.pending_update_count > 0)?;
        Some(format!(
            "Telegram cannot deliver to `webhook_url` ({error}). Check that it leads to this channel's hook, and has \
             a valid certificate"
        ))
    }
}

impl Webhook {
    pub(crate) async fn serve(&self, telegram: &Telegram, inbox: &dyn Inbox, request: Request) -> Result<(), Refusal> {
        let offered = request.headers().get(SECRET_HEADER);
        if !offered.is_some_and(|offered| http::is_secret(offered.as_bytes(), &self.secret)) {
            let problem = "the `X-Telegram-Bot-Api-Secret-Token` header is missing or wrong";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, problem));
        }
        let body = http::read_body(request.into_body(), telegram.site.body_limit).await?;
        let malformed =
            |error| Refusal::new(StatusCode::BAD_REQUEST, format!("this is not a Telegram update: {error}"));
        let update = Update::read(&body).map_err(malformed)?;
        let unready = |failure: Failure| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, failure.to_string());
        Ok(telegram.store(inbox, telegram.me().await.map_err(unready)?, vec![update]).await?)
    }

    async fn register(&self, api: &Api) -> Result<(), Trouble> {
        let registration = SetWebhook {
            allowed_updates: Some(WANTED.into()),
            secret_token: Some(self.secret.expose_secret().into()),
            ..SetWebhook::new(self.url.clone())
        };
        match api.call::<IgnoredAny>(registration).await {
            Ok(_) => Ok(()),
            // A name that does not resolve yet may do so soon.
            Err(Failure::Refused(why)) if !why.contains("resolve host") => Err(Trouble::Lasting(Stopped(format!(
                "Telegram refuses this `webhook_url` ({why}). It must be a public HTTPS address on port 443, 80, 88 or \
                 8443. Without it, the channel uses long polling"
            )))),
            Err(failure) => Err(failure.into()),
        }
    }
}

impl Source for &Webhook {
    async fn run(
        &mut self,
        telegram: &Telegram,
        inbox: &dyn Inbox,
        backoff: &mut Backoff,
    ) -> Result<Infallible, Trouble> {
        let me = telegram.me().await?;
        self.register(&telegram.api).await?;
        let mut state = connected(me);
        inbox.report(state.clone());
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            let status: Status = telegram.api.call(GetWebhookInfo::new()).await?;
            if status.url != self.url.as_str() {
                return Err(Failure::Conflict("the webhook was changed, and is being set again".into()).into());
            }
            *backoff = Backoff::default();
            let found =
                status.undeliverable().map_or_else(|| connected(me), |reason| ChannelState::Retrying { reason });
            if found != state {
                state = found;
                inbox.report(state.clone());
            }
        }
    }
}
