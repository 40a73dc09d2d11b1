//! A Discord channel in a workspace file.

use countersign_channel::{BadSetting, Platform, Site, http};
use countersign_types::written::Secret;
use reqwest::header::HeaderValue;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serenity::model::id::GuildId;
use url::Url;

use crate::{
    Discord,
    directory::Directory,
    members::Team,
    rest::{self, Rest},
};

const FIND_SERVER_ID: &str =
    "turn on Developer Mode in Discord's settings, right-click the server's icon and choose Copy Server ID";

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[schemars(with = "Secret")]
    token: SecretString,
    /// Stands for `https://discord.com`.
    #[schemars(with = "Option<String>")]
    api_url: Option<Url>,
    /// The server whose full members `members_are` admits.
    server: Option<String>,
}

impl Platform for Discord {
    const KIND: &str = "discord";
    const SECRETS: &[&str] = &["token"];
    const VARIABLES: &[(&str, &str)] = &[("token", "DISCORD_BOT_TOKEN")];
    const GUIDE: &str = "\
1. Open https://discord.com/developers/applications and press New Application.
2. On Installation, set Install Link to None. On Bot, turn Public Bot off and Message Content Intent on, and save.
3. On the same page, press Reset Token and copy the token.";
    const HAS_TEAM: bool = true;

    type Settings = Settings;

    fn new(site: Site, Settings { token, api_url, server }: Settings) -> Result<Self, BadSetting> {
        let rest = Rest::new(http::client(rest::TIMEOUT)?, origin(api_url.as_ref())?, authorization(&token)?);
        let team = Team::new(team_server(server.as_deref(), site.admits_members)?);
        Ok(Self { name: site.name, token, rest, directory: Directory::default(), team })
    }

    fn check_user_id(id: &str) -> Result<(), &'static str> {
        snowflake(id).map(drop).ok_or(
            "a Discord id is a long number, not a username: send the bot /whoami, or turn on Developer Mode in \
             Discord's settings, right-click the person and choose Copy User ID",
        )
    }

    fn check_room_id(id: &str) -> Result<(), &'static str> {
        snowflake(id)
            .map(drop)
            .ok_or("a channel's id is a long number: right-click the channel and choose Copy Channel ID")
    }
}

/// An id exactly as Discord writes it. Any other spelling would never match.
fn snowflake(id: &str) -> Option<GuildId> {
    id.parse::<GuildId>().ok().filter(|parsed| parsed.to_string() == id)
}

fn authorization(token: &SecretString) -> Result<HeaderValue, BadSetting> {
    let token = token.expose_secret();
    let header = HeaderValue::try_from(format!("Bot {token}")).ok();
    header.filter(|_| token.bytes().all(|byte| byte.is_ascii_graphic())).ok_or_else(|| {
        let fix = "copy it from the Bot page of Discord's Developer Portal, with no `Bot ` in front";
        BadSetting::new("token", "the token holds a space or another character that no token has", fix)
    })
}

fn origin(api_url: Option<&Url>) -> Result<&str, BadSetting> {
    let Some(url) = api_url else { return Ok(rest::DISCORD) };
    let origin = url.as_str().trim_end_matches('/');
    let names_the_api = url.path().split('/').any(|segment| segment == "api");
    if matches!(url.scheme(), "http" | "https") && !names_the_api && url.query().or(url.fragment()).is_none() {
        return Ok(origin);
    }
    let fix = format!("write it like \"{}\", with no `/api`, or leave it out", rest::DISCORD);
    Err(BadSetting::new("api_url", "this is not the origin of an HTTP server", fix))
}

fn team_server(server: Option<&str>, admits_members: bool) -> Result<Option<GuildId>, BadSetting> {
    let malformed = || BadSetting::new("server", "a server's id is a long number", FIND_SERVER_ID);
    let server = server.map(|id| snowflake(id).ok_or_else(malformed)).transpose()?;
    if admits_members && server.is_none() {
        let problem = "a bot can be in many servers, so `members_are` needs `server` to say which is the team's";
        return Err(BadSetting::new("server", problem, format!("add `server = \"ID\"`: {FIND_SERVER_ID}")));
    }
    Ok(server.filter(|_| admits_members))
}
