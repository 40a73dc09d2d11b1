//! The ways in which a request fails, and what each means.

use std::time::Duration;

use countersign_channel::{SendResult, http};
use reqwest::{
    StatusCode,
    header::{HeaderMap, RETRY_AFTER},
};
use serde::Deserialize;

use super::limits::{header, seconds};

/// Discord's error codes, as far as they are told apart here.
pub(crate) mod code {
    pub(crate) const UNKNOWN_CHANNEL: u32 = 10_003;
    pub(crate) const UNKNOWN_MEMBER: u32 = 10_007;
    pub(crate) const UNKNOWN_USER: u32 = 10_013;
    pub(crate) const MISSING_ACCESS: u32 = 50_001;
    pub(crate) const EMPTY_MESSAGE: u32 = 50_006;
    pub(super) const DIRECT_CHAT_CLOSED: u32 = 50_007;
    pub(super) const MISSING_PERMISSIONS: u32 = 50_013;
    pub(super) const BAD_INTERACTION_TOKEN: u32 = 50_027;
    pub(super) const INVALID_RECIPIENT: u32 = 50_033;
    pub(crate) const THREAD_ARCHIVED: u32 = 50_083;
    pub(super) const NO_SHARED_SERVER: u32 = 50_278;
    pub(crate) const REPLY_NEEDS_HISTORY: u32 = 160_002;
    /// Slow mode and other limits on writing, which lift by themselves.
    pub(super) const PASSING: [u32; 8] = [20_016, 20_028, 20_029, 30_046, 40_003, 40_004, 40_062, 130_000];
}

/// For a 429 that names no wait, as a ban by Discord's proxy may not.
const UNSTATED_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("Discord refused the bot's token")]
    BadToken,
    #[error("Discord asked for a wait of {wait:?}")]
    Limited { wait: Duration, global: bool },
    /// Nothing was done, and it may work later.
    #[error("Discord is not available: {0}")]
    Unavailable(String),
    /// It may or may not have been done.
    #[error("Discord did not answer: {0}")]
    Unanswered(String),
    /// It was done.
    #[error("Discord's answer could not be read: {0}")]
    Unreadable(String),
    /// The request could not even be made.
    #[error("{0}")]
    Impossible(String),
    #[error("Discord refused: {message} (code {code})")]
    Refused { status: StatusCode, code: u32, message: String },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorBody {
    code: u32,
    message: Option<String>,
    retry_after: Option<f64>,
    global: bool,
}

impl Failure {
    pub(super) fn of(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let ErrorBody { code, message, retry_after, global } = serde_json::from_slice(body).unwrap_or_default();
        let message = message.unwrap_or_else(|| status.to_string());
        match status {
            StatusCode::UNAUTHORIZED if code != code::BAD_INTERACTION_TOKEN => Self::BadToken,
            StatusCode::TOO_MANY_REQUESTS => Self::Limited {
                wait: retry_after.or_else(|| header(headers, RETRY_AFTER)).and_then(seconds).unwrap_or(UNSTATED_WAIT),
                global: global || headers.contains_key("x-ratelimit-global"),
            },
            _ if status == StatusCode::REQUEST_TIMEOUT || code::PASSING.contains(&code) => Self::Unavailable(message),
            _ if status.is_server_error() => Self::Unanswered(status.to_string()),
            _ => Self::Refused { status, code, message },
        }
    }

    /// Whether asking again would get the same answer.
    pub(crate) fn is_final(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Unreadable(_) | Self::Impossible(_))
    }

    /// With its fix, where one is known.
    pub(crate) fn explained(&self) -> String {
        format!("{self}{}", if let Self::Refused { code, .. } = self { advice(*code) } else { "" })
    }

    pub(crate) fn is(&self, wanted: u32) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let reason = http::cause(&error);
        if error.is_connect() { Self::Unavailable(reason) } else { Self::Unanswered(reason) }
    }
}

impl From<Failure> for SendResult {
    fn from(failure: Failure) -> Self {
        let reason = failure.explained();
        match failure {
            Failure::Limited { wait, .. } => Self::Retry { after: Some(wait), reason },
            Failure::BadToken | Failure::Unavailable(_) => Self::Retry { after: None, reason },
            Failure::Unanswered(_) | Failure::Unreadable(_) => Self::Unknown(reason),
            Failure::Impossible(_) | Failure::Refused { .. } => Self::Rejected(reason),
        }
    }
}

fn advice(code: u32) -> &'static str {
    match code {
        code::UNKNOWN_CHANNEL | code::INVALID_RECIPIENT => "; check the id",
        code::MISSING_ACCESS => "; give the bot View Channel there",
        code::MISSING_PERMISSIONS => "; give the bot Send Messages, Send Messages in Threads and Attach Files there",
        code::DIRECT_CHAT_CLOSED | code::NO_SHARED_SERVER => {
            "; the person must share a server with the bot, allow direct messages from it, and not have blocked it"
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(status: u16, retry_after: Option<&str>, body: &str) -> SendResult {
        let headers = retry_after.into_iter().map(|wait| (RETRY_AFTER, wait.parse().unwrap())).collect();
        Failure::of(StatusCode::from_u16(status).unwrap(), &headers, body.as_bytes()).into()
    }

    #[test]
    fn a_wait_is_taken_from_the_body_or_else_the_header() {
        for (header, body, wait) in [
            (
                Some("2"),
                r#"{"message": "Slow down", "retry_after": 1.5, "global": false}"#,
                Duration::from_millis(1500),
            ),
            (Some("600"), "<html>You are banned</html>", Duration::from_mins(10)),
            (None, "error code: 1015", UNSTATED_WAIT),
        ] {
            assert!(matches!(outcome(429, header, body), SendResult::Retry { after, .. } if after == Some(wait)));
        }
    }

    #[test]
    fn write_limits_pass_and_other_refusals_do_not() {
        assert!(matches!(outcome(400, None, r#"{"code": 30046}"#), SendResult::Retry { .. }));
        assert!(matches!(outcome(400, None, r#"{"code": 200000}"#), SendResult::Rejected(_)));
        assert!(matches!(outcome(413, None, "<html>"), SendResult::Rejected(reason) if reason.contains("Too Large")));
        assert!(matches!(outcome(503, None, "<html>"), SendResult::Unknown(_)));
    }

    #[test]
    fn a_taps_bad_token_is_not_the_bots() {
        let failure = |body: &str| Failure::of(StatusCode::UNAUTHORIZED, &HeaderMap::new(), body.as_bytes());
        assert_eq!(failure(r#"{"code": 0}"#), Failure::BadToken);
        assert!(failure(r#"{"code": 50027}"#).is_final());
    }
}
