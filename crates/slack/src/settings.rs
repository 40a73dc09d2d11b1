//! A Slack channel's keys in a workspace file.

use countersign_channel::{BadSetting, Platform, Site};
use countersign_types::written::Secret;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::sync::Notify;
use url::Url;

use crate::{Slack, api::Api, directory::Directory};

const SLACK_API: &str = "https://slack.com/api";
pub(crate) const BOT_TOKEN_FIX: &str =
    "copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page into `bot_token`";
pub(crate) const APP_TOKEN_FIX: &str = "make an app-level token (xapp-…) with the scope connections:write on the \
                                        app's Basic Information page, and put it in `app_token`";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[schemars(with = "Secret")]
    bot_token: SecretString,
    #[schemars(with = "Option<Secret>")]
    app_token: Option<SecretString>,
    #[schemars(with = "Option<Secret>")]
    signing_secret: Option<SecretString>,
    api_url: Option<String>,
}

/// How events reach the gateway.
#[derive(Debug)]
pub(crate) enum Mode {
    Socket { app_token: SecretString },
    Events { signing_secret: SecretString },
}

impl Platform for Slack {
    const KIND: &str = "slack";
    const SECRETS: &[&str] = &["bot_token", "app_token", "signing_secret"];
    const VARIABLES: &[(&str, &str)] = &[("bot_token", "SLACK_BOT_TOKEN"), ("app_token", "SLACK_APP_TOKEN")];
    const GUIDE: &str = concat!(
        include_str!("../../../deploy/slack-manifest.yaml"),
        "
1. Open https://api.slack.com/apps, choose Create New App, then From a manifest, and paste the YAML above.
2. On Basic Information, generate an app-level token with the scope connections:write. That is the app token (xapp-…).
3. On Install App, install it to the workspace. The Bot User OAuth Token (xoxb-…) is the bot token."
    );
    const HAS_TEAM: bool = true;

    type Settings = Settings;

    fn new(site: Site, settings: Settings) -> Result<Self, BadSetting> {
        const PICK_A_MODE: &str = "set `app_token` for Socket Mode, or `signing_secret` for the Events API";
        let bot_token = token("bot_token", settings.bot_token, "xapp-", BOT_TOKEN_FIX)?;
        let mode = match (settings.app_token, settings.signing_secret) {
            (Some(secret), None) => Mode::Socket { app_token: token("app_token", secret, "xox", APP_TOKEN_FIX)? },
            (None, Some(signing_secret)) => Mode::Events { signing_secret },
            (None, None) => {
                return Err(BadSetting::new("app_token", "nothing says how Slack's events arrive", PICK_A_MODE));
            }
            (Some(_), Some(_)) => {
                return Err(BadSetting::new("signing_secret", "`app_token` is set as well", PICK_A_MODE));
            }
        };
        let url = Url::parse(settings.api_url.as_deref().unwrap_or(SLACK_API)).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            BadSetting::new(
                "api_url",
                "this is not an http or https address",
                format!("leave it out to use {SLACK_API}"),
            )
        })?;
        let api = Api::new(url, bot_token)?;
        Ok(Self { site, mode, api, directory: Directory::default(), doubt: Notify::new() })
    }

    fn check_user_id(id: &str) -> Result<(), &'static str> {
        let fix = "a Slack member ID looks like U012AB3CD: open the person's profile, then ⋮, then Copy member ID";
        is_id(id, ['U', 'W']).then_some(()).ok_or(fix)
    }

    fn check_room_id(id: &str) -> Result<(), &'static str> {
        is_id(id, ['C', 'G'])
            .then_some(())
            .ok_or("a channel ID looks like C012AB3CD: it is at the foot of the channel's details")
    }
}

fn is_id(id: &str, initials: [char; 2]) -> bool {
    let rest = id.strip_prefix(initials).unwrap_or_default();
    !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn token(key: &'static str, token: SecretString, other_kind: &str, fix: &str) -> Result<SecretString, BadSetting> {
    match token.expose_secret() {
        text if text.starts_with(other_kind) => Err(BadSetting::new(key, "this is another kind of Slack token", fix)),
        text if !text.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(BadSetting::new(key, "a token has no spaces or special characters", fix))
        }
        _ => Ok(token),
    }
}
