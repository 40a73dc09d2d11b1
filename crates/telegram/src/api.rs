//! Calls to the Bot API, and what their failures mean.
//!
//! teloxide's own client sleeps for ten seconds on any 5xx, and drops an error's code. So only its payloads are used.

use std::time::Duration;

use bytes::Bytes;
use countersign_channel::{BadSetting, FetchError, http};
use reqwest::{Client, RequestBuilder, multipart::Form};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use teloxide_core::{
    payloads::{GetFile, GetUpdates, SendDocument},
    requests::Payload,
    types::{ChatId, FileId},
};
use tokio::sync::Semaphore;
use url::Url;

use crate::update::Update;

const CALL_DEADLINE: Duration = Duration::from_secs(30);
/// A poll that is this late is on a connection that has gone silent.
const POLL_GRACE: Duration = Duration::from_secs(15);
const TRANSFER_DEADLINE: Duration = Duration::from_mins(5);
/// Each call in flight holds a socket, and a burst over many chats must not use them all up.
const MOST_CALLS_AT_ONCE: usize = 128;
const LARGEST_DOWNLOAD: u64 = 20 << 20;

#[derive(Debug)]
pub(crate) struct Api {
    client: Client,
    url: Url,
    token: SecretString,
    slots: Semaphore,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(
        "Telegram does not know this `token`. Send /mybots to @BotFather, pick the bot, then API Token, and copy it \
         whole. If `api_url` is set, check that too"
    )]
    BadToken,
    #[error("Telegram asked for a wait of {} s", .0.as_secs())]
    Limited(Duration),
    #[error("the group has become the supergroup {0}")]
    Moved(ChatId),
    /// Another poller, or a webhook, has the bot's updates.
    #[error("{0}")]
    Conflict(String),
    /// Telegram will say the same again.
    #[error("{0}")]
    Refused(String),
    /// The request did not leave.
    #[error("Telegram cannot be reached: {0}")]
    Unreachable(String),
    /// The request may have been carried out.
    #[error("Telegram gave no proper answer: {0}")]
    Unanswered(String),
}

#[derive(Deserialize)]
struct Answer<R> {
    result: Option<R>,
    error_code: Option<u16>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Advice,
}

#[derive(Default, Deserialize)]
struct Advice {
    retry_after: Option<u32>,
    migrate_to_chat_id: Option<ChatId>,
}

impl Api {
    pub(crate) fn new(token: SecretString, url: Url) -> Result<Self, BadSetting> {
        Ok(Self { client: http::client(TRANSFER_DEADLINE)?, url, token, slots: Semaphore::new(MOST_CALLS_AT_ONCE) })
    }

    /// Makes a call, and reads its result as an `R`.
    pub(crate) async fn call<R: DeserializeOwned>(&self, payload: impl Payload + Serialize) -> Result<R, Failure> {
        let _slot = self.slots.acquire().await;
        answer(self.request(&payload).timeout(CALL_DEADLINE)).await
    }

    /// Unlike a call, this never waits behind others. Updates are read one by one, so a strange one costs only itself.
    pub(crate) async fn poll(&self, poll: GetUpdates) -> Result<Vec<Update>, Failure> {
        let deadline = Duration::from_secs(poll.timeout.unwrap_or(0).into()) + POLL_GRACE;
        let updates: Vec<Box<RawValue>> = answer(self.request(&poll).timeout(deadline)).await?;
        updates.iter().map(|update| Update::read(update.get().as_bytes()).map_err(|_| unreadable())).collect()
    }

    pub(crate) async fn send_document<R: DeserializeOwned>(&self, form: Form) -> Result<R, Failure> {
        answer(self.client.post(self.address([&*self.bot(), SendDocument::NAME])).multipart(form)).await
    }

    pub(crate) async fn download(&self, file_id: &str, size: Option<u64>, limit: u64) -> Result<Bytes, FetchError> {
        #[derive(Deserialize)]
        struct Prepared {
            file_path: String,
        }

        let limit = limit.min(LARGEST_DOWNLOAD);
        if size.is_some_and(|size| size > limit) {
            return Err(FetchError::TooLarge { limit });
        }
        let prepared: Prepared = match self.call(GetFile::new(FileId(file_id.into()))).await {
            Ok(prepared) => prepared,
            Err(Failure::Refused(why)) if why.contains("file is too big") => {
                return Err(FetchError::TooLarge { limit });
            }
            Err(failure) => return Err(FetchError::Failed(failure.to_string())),
        };
        let url = self.address(["file", &*self.bot()].into_iter().chain(prepared.file_path.split('/')));
        let response = self.client.get(url).send().await;
        http::download(response.map_err(|error| FetchError::Failed(http::cause(&error)))?, limit).await
    }

    fn request<P: Payload + Serialize>(&self, payload: &P) -> RequestBuilder {
        self.client.post(self.address([&*self.bot(), P::NAME])).json(payload)
    }

    fn bot(&self) -> String {
        format!("bot{}", self.token.expose_secret())
    }

    fn address<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }
}

async fn answer<R: DeserializeOwned>(request: RequestBuilder) -> Result<R, Failure> {
    let body = request.send().await?.bytes().await?;
    let Answer { result, error_code, description, parameters } =
        serde_json::from_slice(&body).map_err(|_| unreadable())?;
    let Some(code) = error_code else { return result.ok_or_else(unreadable) };
    Err(match (code, parameters) {
        (_, Advice { retry_after: Some(seconds), .. }) => Failure::Limited(Duration::from_secs(seconds.into())),
        (_, Advice { migrate_to_chat_id: Some(chat), .. }) => Failure::Moved(chat),
        (401 | 404, _) => Failure::BadToken,
        (409, _) => Failure::Conflict(description),
        (400 | 403 | 413, _) => Failure::Refused(description),
        _ => Failure::Unanswered(description),
    })
}

fn unreadable() -> Failure {
    Failure::Unanswered("the response is not the Bot API's".into())
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let reason = http::cause(&error);
        if error.is_connect() { Self::Unreachable(reason) } else { Self::Unanswered(reason) }
    }
}
