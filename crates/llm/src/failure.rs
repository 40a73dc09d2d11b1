//! What can go wrong, in plain words for people and in detail for the log.

use std::{error::Error, iter, time::Duration};

use reqwest::{StatusCode, header::HeaderMap};

/// Fit to show to anyone: it holds nothing that the provider said.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("That is more than the model can take in at once. Try again with less of it.")]
    Overflow,
    #[error("The model's provider is too busy, or its quota is used up. Try again in a while.")]
    Busy,
    #[error("The model is not working just now. Try again in a while.")]
    Unavailable,
    #[error("The model took too long to answer. Try again.")]
    TimedOut,
    #[error("The model's answer went on past its limit, so I stopped it.")]
    Flood,
    #[error("The model's provider did not accept this gateway's key. Whoever runs the gateway can see why in its log.")]
    Unauthorized,
    #[error("The model's provider rejected the request. Whoever runs the gateway can see why in its log.")]
    Rejected,
}

impl Failure {
    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::Unauthorized => "the provider refuses the key: check the model's `key`",
            Self::Busy => "the provider is too busy, or the quota is used up: check the account's plan and billing",
            Self::Unavailable => "it cannot be reached or is not working: check `base_url` and the network",
            Self::TimedOut => "it is too slow: raise the model's `timeout`",
            Self::Rejected | Self::Overflow | Self::Flood => {
                "it gave no proper answer: check `name`, `api` and `base_url`"
            }
        }
    }
}

/// A failure with its details, which only the admin may see.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) failure: Failure,
    pub(crate) detail: String,
    pub(crate) retry_after: Option<Duration>,
}

/// No API has a code for it that all its servers use.
const OVERFLOW_WORDS: [&str; 7] = [
    "context length",
    "context_length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input token count",
];

impl Fault {
    pub(crate) fn new(failure: Failure, detail: impl Into<String>) -> Self {
        Self { failure, detail: detail.into(), retry_after: None }
    }

    pub(crate) fn refused(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let failure = match status.as_u16() {
            429 | 529 => Failure::Busy,
            401 | 403 => Failure::Unauthorized,
            413 => Failure::Overflow,
            _ if tells_of_overflow(body) => Failure::Overflow,
            408 | 409 | 500.. => Failure::Unavailable,
            _ => Failure::Rejected,
        };
        let seconds = headers.get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { failure, detail: format!("{status}: {body}"), retry_after }
    }

    pub(crate) fn broken(error: &(dyn Error + 'static)) -> Self {
        let causes: Vec<_> = iter::successors(Some(error), |&cause| cause.source()).map(ToString::to_string).collect();
        Self::new(Failure::Unavailable, causes.join(": "))
    }

    pub(crate) fn may_pass(&self) -> bool {
        matches!(self.failure, Failure::Busy | Failure::Unavailable)
    }
}

impl From<genai::Error> for Fault {
    fn from(error: genai::Error) -> Self {
        match error {
            genai::Error::HttpError { status, headers, body, .. } => Self::refused(status, &headers, &body),
            genai::Error::WebStream { error, .. } => {
                error.downcast::<genai::Error>().map_or_else(|other| Self::broken(&*other), |inner| (*inner).into())
            }
            genai::Error::ChatResponse { body, .. } if tells_of_overflow(&body.to_string()) => {
                Self::new(Failure::Overflow, body.to_string())
            }
            other => Self::broken(&other),
        }
    }
}

fn tells_of_overflow(body: &str) -> bool {
    let body = body.to_lowercase();
    OVERFLOW_WORDS.iter().any(|words| body.contains(words))
}
