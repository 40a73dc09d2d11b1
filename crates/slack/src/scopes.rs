//! What the bot token may do, and what is lost without each scope.

use countersign_channel::Stopped;
use reqwest::header::HeaderMap;

const FIX: &str = "add it on the app's OAuth & Permissions page, reinstall the app and restart";

const ESSENTIAL: &[&str] = &["chat:write", "files:write", "im:history", "im:read", "im:write", "users:read"];

const USEFUL: &[(&str, &[&str])] = &[
    ("public channels", &["app_mentions:read", "channels:history", "channels:read"]),
    ("private channels", &["groups:history", "groups:read"]),
    ("group messages", &["mpim:history", "mpim:read"]),
    ("attachments", &["files:read"]),
    ("signs of work", &["reactions:write"]),
];

/// Each kind of chat, and the scope that lists it.
const KINDS_OF_CHAT: &[(&str, &str)] = &[
    ("im", "im:read"),
    ("mpim", "mpim:read"),
    ("private_channel", "groups:read"),
    ("public_channel", "channels:read"),
];

/// `None` where a reply did not say, in which case each call finds out for itself.
#[derive(Debug, Default)]
pub(crate) struct Scopes(Option<String>);

impl Scopes {
    pub(crate) fn granted(headers: &HeaderMap) -> Self {
        Self(headers.get("x-oauth-scopes").and_then(|list| Some(list.to_str().ok()?.into())))
    }

    /// Says what works less well than it could.
    pub(crate) fn check(&self) -> Result<Option<String>, Stopped> {
        if let Some(missing) = self.missing(ESSENTIAL) {
            return Err(Stopped(format!("the Slack app cannot work without {missing}: {FIX}")));
        }
        let losses = USEFUL.iter().filter_map(|(what, scopes)| Some(format!("{what} need {}", self.missing(scopes)?)));
        let losses = losses.collect::<Vec<_>>().join("; ");
        Ok((!losses.is_empty()).then(|| format!("{losses}: {FIX}")))
    }

    /// Slack refuses a whole listing if it names one kind of chat that the token may not list.
    pub(crate) fn kinds_of_chat(&self) -> String {
        let kinds = KINDS_OF_CHAT.iter().filter(|(_, scope)| self.has(scope)).map(|&(kind, _)| kind);
        kinds.collect::<Vec<_>>().join(",")
    }

    fn missing(&self, scopes: &[&str]) -> Option<String> {
        let missing: Vec<_> = scopes.iter().copied().filter(|scope| !self.has(scope)).collect();
        (!missing.is_empty()).then(|| missing.join(", "))
    }

    fn has(&self, scope: &str) -> bool {
        self.0.as_ref().is_none_or(|list| list.split(',').any(|granted| granted.trim() == scope))
    }
}
