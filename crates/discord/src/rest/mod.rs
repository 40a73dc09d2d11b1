//! Discord's HTTP API.
//!
//! serenity's own client cannot be pointed elsewhere while its rate limiter is on, and hides what a 429 says while
//! it is off. So only its routes, builders and models are used.

mod failure;
mod limits;

use std::time::Duration;

use bytes::Bytes;
use countersign_channel::http;
use reqwest::{
    RequestBuilder,
    header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue, USER_AGENT},
};
use serde::{Serialize, de::DeserializeOwned};
use serenity::http::{LightMethod, Route};
use tokio_util::sync::CancellationToken;

pub(crate) use self::failure::{Failure, code};
use self::limits::{Endpoint, Limits};

/// What serenity's routes start with.
pub(crate) const DISCORD: &str = "https://discord.com";
pub(crate) const TIMEOUT: Duration = Duration::from_secs(15);
pub(crate) const FILE_TIMEOUT: Duration = Duration::from_mins(3);
/// For look-ups that can be done without.
const GLANCE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Rest {
    client: reqwest::Client,
    origin: String,
    authorization: HeaderValue,
    limits: Limits,
    token_refused: CancellationToken,
}

impl Rest {
    pub(crate) fn new(client: reqwest::Client, origin: &str, mut authorization: HeaderValue) -> Self {
        authorization.set_sensitive(true);
        let origin = origin.to_owned();
        Self { client, origin, authorization, limits: Limits::default(), token_refused: CancellationToken::new() }
    }

    /// Returns once any request has found the token to be bad.
    pub(crate) async fn token_refused(&self) {
        self.token_refused.cancelled().await;
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: Route<'_>) -> Result<T, Failure> {
        self.call(LightMethod::Get, route, |request| request).await?.json()
    }

    pub(crate) async fn post(&self, route: Route<'_>, body: &(impl Serialize + Sync)) -> Result<Reply, Failure> {
        self.call(LightMethod::Post, route, |request| request.json(body)).await
    }

    pub(crate) async fn patch(&self, route: Route<'_>, body: &(impl Serialize + Sync)) -> Result<Reply, Failure> {
        self.call(LightMethod::Patch, route, |request| request.json(body)).await
    }

    pub(crate) async fn post_nothing(&self, route: Route<'_>) -> Result<Reply, Failure> {
        self.call(LightMethod::Post, route, |request| request.header(CONTENT_LENGTH, 0)).await
    }

    /// Waits until the rate limits have room, and makes one attempt.
    pub(crate) async fn call(
        &self,
        method: LightMethod,
        route: Route<'_>,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply, Failure> {
        let endpoint = Endpoint::new(method, route);
        self.limits.turn(&endpoint).await;
        // Discord bans an address that keeps sending a bad token.
        if self.token_refused.is_cancelled() {
            return Err(Failure::BadToken);
        }
        let url = route.path().replacen(DISCORD, &self.origin, 1);
        let request = self.client.request(method.reqwest_method(), url);
        let request = request.header(AUTHORIZATION, &self.authorization);
        let response = complete(request.header(USER_AGENT, serenity::constants::USER_AGENT)).send().await?;

        let (status, headers) = (response.status(), response.headers().clone());
        self.limits.observe(&endpoint, &headers);
        let body = response.bytes().await.map_err(|error| Failure::Unanswered(http::cause(&error)))?;
        if status.is_success() {
            return Ok(Reply(body));
        }
        let failure = Failure::of(status, &headers, &body);
        match failure {
            Failure::BadToken => self.token_refused.cancel(),
            Failure::Limited { wait, global } => self.limits.hold(&endpoint, wait, global),
            _ => {}
        }
        Err(failure)
    }

    /// Asks for a file. Its address is signed, and the token does not go with it.
    pub(crate) async fn download(&self, url: &str) -> reqwest::Result<reqwest::Response> {
        self.client.get(url).timeout(FILE_TIMEOUT).send().await
    }
}

/// Gives up on a look-up that would hold up more important things.
pub(crate) async fn glance<T>(look_up: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let answer = tokio::time::timeout(GLANCE_TIMEOUT, look_up).await;
    answer.unwrap_or_else(|_| Err(Failure::Unanswered("it took too long".into())))
}

/// The body of a successful response.
#[derive(Debug)]
pub(crate) struct Reply(Bytes);

impl Reply {
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.0).map_err(|error| Failure::Unreadable(error.to_string()))
    }
}
