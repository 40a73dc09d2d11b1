//! The ways in which a call to Slack fails.

use std::time::Duration;

use countersign_channel::{NotStored, SendResult, http};

const PASSING: &[&str] = &[
    "ratelimited",
    "rate_limited",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
    "org_login_required",
    "external_channel_migrating",
];
const BAD_TOKEN: &[&str] =
    &["invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"];

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    #[error("Slack asked for a wait of {} s", .0.as_secs())]
    Limited(Duration),
    /// It was not carried out, and may be later.
    #[error("{0}")]
    Passing(String),
    /// It may have been carried out.
    #[error("{0}")]
    Unanswered(String),
    #[error("Slack refused the token ({0})")]
    Token(String),
    /// It never will be.
    #[error("{0}")]
    Refused(String),
}

impl Failure {
    /// Reads the `error` of a reply, and the scope that it names as `needed`.
    pub(crate) fn named(error: String, needed: Option<String>) -> Self {
        let reason = format!("Slack answered {error}");
        match (error.as_str(), needed) {
            (name, _) if PASSING.contains(&name) => Self::Passing(reason),
            (name, _) if BAD_TOKEN.contains(&name) => Self::Token(error),
            ("fatal_error" | "internal_error", _) => Self::Unanswered(reason),
            ("missing_scope", Some(scope)) => Self::Refused(format!("{reason}: the app needs {scope}")),
            ("not_in_channel", _) => Self::Refused(format!("{reason}: invite the app to the channel")),
            ("messages_tab_disabled", _) => Self::Refused(format!("{reason}: turn on Messages under App Home")),
            _ => Self::Refused(reason),
        }
    }

    /// For a step that only prepares a send, and so can be repeated whether or not it was carried out.
    pub(crate) fn before_sending(self) -> Self {
        match self {
            Self::Unanswered(reason) => Self::Passing(reason),
            other => other,
        }
    }

    pub(crate) fn asked_wait(&self) -> Option<Duration> {
        if let Self::Limited(wait) = self { Some(*wait) } else { None }
    }

    pub(crate) fn into_send_result(self) -> SendResult {
        match self {
            Self::Refused(reason) => SendResult::Rejected(reason),
            Self::Unanswered(reason) => SendResult::Unknown(reason),
            // A refused token stops the channel, and its queue waits for a good one.
            Self::Limited(_) | Self::Passing(_) | Self::Token(_) => {
                SendResult::Retry { after: self.asked_wait(), reason: self.to_string() }
            }
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let reason = format!("no answer from Slack: {}", http::cause(&error));
        if error.is_connect() { Self::Passing(reason) } else { Self::Unanswered(reason) }
    }
}

impl From<NotStored> for Failure {
    fn from(error: NotStored) -> Self {
        Self::Passing(error.to_string())
    }
}

/// Turns Slack's final no into `None`, and leaves the failures that may pass.
pub(crate) fn unless_refused<T>(result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(Failure::Refused(reason)) => {
            tracing::debug!(reason, "Slack refused a look-up");
            Ok(None)
        }
        other => other.map(Some),
    }
}
