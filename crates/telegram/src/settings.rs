//! The channel's keys.

use countersign_channel::BadSetting;
use countersign_types::written::Secret;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::webhook::Webhook;

const TELEGRAM_API: &str = "https://api.telegram.org";
const LONGEST_SECRET: usize = 256;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[schemars(with = "Secret")]
    token: SecretString,
    #[schemars(with = "Option<String>")]
    api_url: Option<Url>,
    #[schemars(with = "Option<String>")]
    webhook_url: Option<Url>,
    #[schemars(with = "Option<Secret>")]
    webhook_secret: Option<SecretString>,
}

impl Settings {
    /// A token is the bot's number, a colon and a secret.
    pub(crate) fn token(&self) -> Result<SecretString, BadSetting> {
        let is_number = |bot: &str| !bot.is_empty() && bot.bytes().all(|byte| byte.is_ascii_digit());
        match self.token.expose_secret().split_once(':') {
            Some((bot, secret)) if is_number(bot) && is_secret_token(secret) => Ok(self.token.clone()),
            _ => Err(BadSetting::new(
                "token",
                "this cannot be a bot's token, which looks like 123456:ABC-def_789",
                "send /mybots to @BotFather, pick the bot, then API Token, and copy it whole",
            )),
        }
    }

    pub(crate) fn api_url(&self) -> Result<Url, BadSetting> {
        let url = self.api_url.clone().or_else(|| TELEGRAM_API.parse().ok());
        url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            BadSetting::new("api_url", "it is not an HTTP address", "write it like `http://127.0.0.1:8081`")
        })
    }

    /// Without one, the channel polls.
    pub(crate) fn webhook(&self) -> Result<Option<Webhook>, BadSetting> {
        match (&self.webhook_url, &self.webhook_secret) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(BadSetting::new(
                "webhook_secret",
                "it does nothing without `webhook_url`",
                "add `webhook_url`, or remove this to use long polling",
            )),
            (Some(_), None) => Err(BadSetting::new(
                "webhook_url",
                "without `webhook_secret`, anyone could post updates there",
                "add `webhook_secret`, such as the output of `openssl rand -hex 32`",
            )),
            // Only a self-hosted server delivers over plain HTTP.
            (Some(url), _) if url.scheme() != "https" && (url.scheme() != "http" || self.api_url.is_none()) => {
                Err(BadSetting::new(
                    "webhook_url",
                    "Telegram delivers only over HTTPS",
                    "use the public `https://` address that leads to this channel's hook",
                ))
            }
            (_, Some(secret)) if !is_secret_token(secret.expose_secret()) => Err(BadSetting::new(
                "webhook_secret",
                "Telegram takes 1 to 256 letters, digits, `_` and `-`",
                "use the output of `openssl rand -hex 32`",
            )),
            (Some(url), Some(secret)) => Ok(Some(Webhook { url: url.clone(), secret: secret.clone() })),
        }
    }
}

fn is_secret_token(secret: &str) -> bool {
    (1..=LONGEST_SECRET).contains(&secret.len())
        && secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
