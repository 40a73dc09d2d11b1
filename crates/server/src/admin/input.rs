//! The parts of a request. Unlike axum's own extractors, these refuse in JSON.

use axum::{
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
    http::{StatusCode, request::Parts},
};
use countersign_channel::http::{Refusal, read_body};
use serde::{Deserialize, de::DeserializeOwned};

const BODY_BYTES: usize = 16 << 10;

fn bad(problem: String) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, problem)
}

#[derive(Deserialize)]
pub(super) struct InPath {
    pub(super) workspace: String,
    /// The person, rule or agent that the route is about, if it is about one.
    #[serde(default)]
    pub(super) name: String,
}

impl<S: Send + Sync> FromRequestParts<S> for InPath {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        Path::from_request_parts(parts, state).await.map(|Path(path)| path).map_err(|why| bad(why.body_text()))
    }
}

pub(super) struct InQuery<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for InQuery<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        Query::from_request_parts(parts, state)
            .await
            .map(|Query(query)| Self(query))
            .map_err(|why| bad(why.body_text()))
    }
}

/// JSON, whatever the `Content-Type` says.
pub(super) struct InBody<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for InBody<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let body = read_body(request.into_body(), BODY_BYTES).await?;
        serde_json::from_slice(&body).map(Self).map_err(|why| bad(format!("the body cannot be used: {why}")))
    }
}
