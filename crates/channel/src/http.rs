//! HTTP as every adapter needs it, in both directions.

use std::{error::Error, time::Duration};

use axum::{
    Json,
    body::{Body, HttpBody},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::{Bytes, BytesMut};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use subtle::ConstantTimeEq;

use crate::{BadSetting, FetchError, NotStored, SendResult};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_mins(1);

/// A client that follows no redirect, since a request may carry a token.
pub fn client(timeout: Duration) -> Result<reqwest::Client, BadSetting> {
    let builder = reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).timeout(timeout);
    builder.redirect(reqwest::redirect::Policy::none()).build().map_err(|error| {
        let problem = format!("no HTTP client could be made: {}", cause(&error));
        BadSetting::new("kind", problem, "check the proxy variables in the gateway's environment")
    })
}

/// The root cause of a failed request. Unlike the error itself, it does not quote the URL, which may hold a token.
pub fn cause(error: &reqwest::Error) -> String {
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    root.map_or_else(|| "the request failed".into(), ToString::to_string)
}

/// What a request that got no response means for the send that it carried.
pub fn unanswered(error: &reqwest::Error) -> SendResult {
    let reason = cause(error);
    if error.is_connect() { SendResult::Retry { after: None, reason } } else { SendResult::Unknown(reason) }
}

/// Reads a successful response, stopping as soon as it passes `limit` bytes.
pub async fn download(response: reqwest::Response, limit: u64) -> Result<Bytes, FetchError> {
    if !response.status().is_success() {
        return Err(FetchError::Failed(format!("the download was answered with {}", response.status())));
    }
    read_response(response, limit).await
}

/// Like [`download`], whatever the status.
pub async fn read_response(mut response: reqwest::Response, limit: u64) -> Result<Bytes, FetchError> {
    let mut bytes = BytesMut::new();
    let announced = response.content_length().unwrap_or(0);
    while announced.max(bytes.len() as u64) <= limit {
        match response.chunk().await.map_err(|error| FetchError::Failed(cause(&error)))? {
            Some(chunk) => bytes.extend_from_slice(&chunk),
            None => return Ok(bytes.freeze()),
        }
    }
    Err(FetchError::TooLarge { limit })
}

/// A refused request, answered as `{"error": "…"}`.
#[derive(Debug, Serialize)]
pub struct Refusal {
    #[serde(skip)]
    pub status: StatusCode,
    pub error: String,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    pub fn too_large(what: &str, limit: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, format!("{what} is over the limit of {limit} bytes"))
    }
}

impl From<NotStored> for Refusal {
    fn from(error: NotStored) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

/// Reads a request's body. One that announces more than `limit` bytes is refused unread.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || Refusal::too_large("the body", limit);
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    within_body_timeout(async { axum::body::to_bytes(body, limit).await.map_err(|_| too_large()) }).await
}

/// Keeps a caller who stops halfway through a body from holding its request open.
pub async fn within_body_timeout<T>(read: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
    let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive within a minute");
    tokio::time::timeout(BODY_TIMEOUT, read).await.map_err(late)?
}

/// Compares in constant time.
pub fn is_secret(offered: &[u8], secret: &SecretString) -> bool {
    offered.ct_eq(secret.expose_secret().as_bytes()).into()
}

/// What the request's `Authorization: Bearer` token opens. It is refused if there is no token, or that opens nothing.
pub fn open_with_bearer<T>(headers: &HeaderMap, open: impl FnOnce(&str) -> Option<T>) -> Result<T, Refusal> {
    let offered = headers.get(header::AUTHORIZATION).and_then(|value| str::from_utf8(value.as_bytes()).ok());
    offered
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .and_then(|(_, token)| open(token.trim()))
        .ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "the `Authorization: Bearer` token is missing or wrong"))
}

/// Refuses a request that lacks `Authorization: Bearer` with this secret.
pub fn require_bearer(headers: &HeaderMap, secret: &SecretString) -> Result<(), Refusal> {
    open_with_bearer(headers, |token| is_secret(token.as_bytes(), secret).then_some(()))
}
