//! Calls to Slack's Web API.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use countersign_channel::{BadSetting, Stopped, http};
use reqwest::{
    Client, RequestBuilder, Response, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER},
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    sync::{OnceCell, SetOnce},
    time::Instant,
};
use url::Url;

use crate::{failure::Failure, scopes::Scopes, settings::BOT_TOKEN_FIX};

const TIMEOUT: Duration = Duration::from_secs(30);
const FILE_TIMEOUT: Duration = Duration::from_mins(5);
const MOST_REDIRECTS: usize = 3;
/// Slack's limits are by the minute.
const USUAL_WAIT: Duration = Duration::from_mins(1);
const JSON: HeaderValue = HeaderValue::from_static("application/json; charset=utf-8");

#[derive(Debug)]
pub(crate) struct Api {
    client: Client,
    url: Url,
    token: SecretString,
    bot: OnceCell<Bot>,
    token_refused: SetOnce<Stopped>,
    /// When each method that was asked to wait may be called again.
    limited: Mutex<HashMap<&'static str, Instant>>,
}

/// Who the token belongs to.
#[derive(Debug, Deserialize)]
pub(crate) struct Bot {
    pub(crate) user_id: String,
    pub(crate) team_id: String,
    #[serde(default)]
    pub(crate) user: String,
    #[serde(default)]
    pub(crate) team: String,
    #[serde(skip)]
    pub(crate) scopes: Scopes,
}

#[derive(Deserialize)]
struct Verdict {
    ok: bool,
    error: Option<String>,
    needed: Option<String>,
}

impl Api {
    pub(crate) fn new(url: Url, token: SecretString) -> Result<Self, BadSetting> {
        let client = http::client(TIMEOUT)?;
        Ok(Self { client, url, token, bot: OnceCell::new(), token_refused: SetOnce::new(), limited: Mutex::default() })
    }

    pub(crate) async fn bot(&self) -> Result<&Bot, Failure> {
        let ask = || async {
            let (bot, headers) = self.as_bot(self.client.post(self.address("auth.test"))).await?;
            Ok(Bot { scopes: Scopes::granted(&headers), ..bot })
        };
        self.bot.get_or_try_init(ask).await
    }

    /// Returns once any call has found the bot token to be bad.
    pub(crate) async fn token_refused(&self) -> Stopped {
        self.token_refused.wait().await.clone()
    }

    /// Calls a method that takes a query.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        method: &'static str,
        arguments: &(impl Serialize + ?Sized),
    ) -> Result<T, Failure> {
        self.within_limit(method, self.client.get(self.address(method)).query(arguments)).await
    }

    /// Calls a method that takes a form.
    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        method: &'static str,
        arguments: &impl Serialize,
    ) -> Result<T, Failure> {
        self.within_limit(method, self.client.post(self.address(method)).form(arguments)).await
    }

    /// Calls a method that writes to one chat. A wait that Slack asks for is the caller's, so other chats go on.
    pub(crate) async fn write<T: DeserializeOwned>(&self, method: &str, body: &impl Serialize) -> Result<T, Failure> {
        Ok(self.as_bot(self.client.post(self.address(method)).header(CONTENT_TYPE, JSON).json(body)).await?.0)
    }

    /// Where to open the next socket. The address holds a ticket, and so is a secret.
    pub(crate) async fn socket_address(&self, app_token: &SecretString) -> Result<SecretString, Failure> {
        #[derive(Deserialize)]
        struct Opened {
            url: SecretString,
        }
        let (Opened { url }, _) = call(self.client.post(self.address("apps.connections.open")), app_token).await?;
        Ok(url)
    }

    pub(crate) fn is_slacks(&self, url: &Url) -> bool {
        let subdomain = url.host_str().zip(self.url.host_str()).and_then(|(host, own)| host.strip_suffix(own));
        subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
            && (url.scheme(), url.port()) == (self.url.scheme(), self.url.port())
    }

    /// Slack redirects some files to another of its hosts, which wants the token too, and some to a signed address
    /// elsewhere, which must not get it.
    pub(crate) async fn download(&self, mut url: Url) -> Result<Response, Failure> {
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.client.get(url.clone()).timeout(FILE_TIMEOUT);
            if self.is_slacks(&url) {
                request = request.bearer_auth(self.token.expose_secret());
            }
            let response = request.send().await?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) if next.scheme() == url.scheme() => url = next,
                _ => return Ok(response),
            }
        }
        Err(Failure::Refused("Slack redirected the download too many times".into()))
    }

    /// An upload's address is all the authority that it needs.
    pub(crate) fn upload(&self, url: Url) -> RequestBuilder {
        self.client.post(url).timeout(FILE_TIMEOUT)
    }

    async fn within_limit<T: DeserializeOwned>(
        &self,
        method: &'static str,
        request: RequestBuilder,
    ) -> Result<T, Failure> {
        let left = self.limited().get(method).map(|until| until.duration_since(Instant::now()));
        if let Some(left) = left.filter(|left| !left.is_zero()) {
            return Err(Failure::Limited(left));
        }
        let result = self.as_bot(request).await;
        if let Err(Failure::Limited(wait)) = result {
            self.limited().insert(method, Instant::now() + wait);
        }
        Ok(result?.0)
    }

    async fn as_bot<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<(T, HeaderMap), Failure> {
        // Boxed, because a request in flight is large and most events need none.
        let result = Box::pin(call(request, &self.token)).await;
        if let Err(refusal @ Failure::Token(_)) = &result {
            self.token_refused.set(Stopped(format!("{refusal}: {BOT_TOKEN_FIX}"))).ok();
        }
        result
    }

    fn address(&self, method: &str) -> String {
        format!("{}/{method}", self.url.as_str().trim_end_matches('/'))
    }

    fn limited(&self) -> MutexGuard<'_, HashMap<&'static str, Instant>> {
        self.limited.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn call<T: DeserializeOwned>(request: RequestBuilder, token: &SecretString) -> Result<(T, HeaderMap), Failure> {
    let mut response = request.bearer_auth(token.expose_secret()).send().await?;
    let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
    if status == StatusCode::TOO_MANY_REQUESTS {
        let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u32>().ok());
        return Err(Failure::Limited(seconds.map_or(USUAL_WAIT, |seconds| Duration::from_secs(seconds.into()))));
    }
    let body = response.bytes().await?;
    let unreadable = || Failure::Unanswered(format!("Slack's reply ({status}) could not be read"));
    match serde_json::from_slice(&body).map_err(|_| unreadable())? {
        Verdict { ok: true, .. } => Ok((serde_json::from_slice(&body).map_err(|_| unreadable())?, headers)),
        Verdict { error, needed, .. } => Err(Failure::named(error.ok_or_else(unreadable)?, needed)),
    }
}
