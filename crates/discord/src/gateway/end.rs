//! Why a connection ended, and what that leaves to do.

use serenity::constants::close_codes::{
    AUTHENTICATION_FAILED, DISALLOWED_GATEWAY_INTENTS, INVALID_GATEWAY_INTENTS, INVALID_SEQUENCE, INVALID_SHARD,
    NOT_AUTHENTICATED, SESSION_TIMEOUT, SHARDING_REQUIRED,
};
use tokio_tungstenite::tungstenite;

const INVALID_API_VERSION: u16 = 4012;

#[derive(Debug, PartialEq)]
pub(super) enum End {
    /// The session may be resumed.
    Interrupted(String),
    SessionOver,
    TokenRefused,
    IntentRefused,
    /// Says where to fix it.
    Fatal(String),
}

impl End {
    pub(super) fn closed_with(code: u16) -> Self {
        match code {
            AUTHENTICATION_FAILED => Self::TokenRefused,
            DISALLOWED_GATEWAY_INTENTS => Self::IntentRefused,
            NOT_AUTHENTICATED | INVALID_SEQUENCE | SESSION_TIMEOUT => Self::SessionOver,
            SHARDING_REQUIRED => Self::Fatal(format!(
                "the bot is in too many servers for one Discord connection (close code {code}); \
                 use a bot of the team's own, with Public Bot turned off on the Bot page of the Developer Portal"
            )),
            INVALID_SHARD | INVALID_API_VERSION | INVALID_GATEWAY_INTENTS => Self::Fatal(format!(
                "Discord no longer accepts the way this version connects (close code {code}); upgrade Countersign"
            )),
            _ => Self::Interrupted(format!("Discord closed the connection with code {code}")),
        }
    }

    pub(super) fn interrupted(reason: &str) -> Self {
        Self::Interrupted(reason.to_owned())
    }
}

impl From<tungstenite::Error> for End {
    fn from(error: tungstenite::Error) -> Self {
        Self::Interrupted(format!("the connection to Discord failed: {error}"))
    }
}
