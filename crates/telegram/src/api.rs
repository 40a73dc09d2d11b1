//! Calls to the Bot API, and what their failures mean.

use std::{fmt, marker::PhantomData, time::Duration};

use bytes::Bytes;
use countersign_channel::{BadSetting, FetchError, http};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use teloxide_core::{
    ApiError, Bot, RequestError,
    payloads::{GetFile, GetUpdates},
    requests::{JsonRequest, MultipartPayload, MultipartRequest, Payload, ResponseResult},
    types::{ChatId, FileId, InputFile},
};
use tokio::{sync::Semaphore, time::timeout};
use url::Url;

use crate::update::Update;

/// It includes the ten seconds that teloxide sleeps before it reports a 5xx.
const CALL_DEADLINE: Duration = Duration::from_secs(30);
/// A poll that is this late is on a connection that has gone silent.
const POLL_GRACE: Duration = Duration::from_secs(15);
const TRANSFER_DEADLINE: Duration = Duration::from_mins(5);
/// Each call in flight holds a socket, and a burst over many chats must not use them all up.
const MOST_CALLS_AT_ONCE: usize = 128;
const LARGEST_DOWNLOAD: u64 = 20 << 20;

pub(crate) struct Api {
    bot: Bot,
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

impl Api {
    pub(crate) fn new(token: &SecretString, api_url: Option<Url>) -> Result<Self, BadSetting> {
        let mut bot = Bot::with_client(token.expose_secret(), http::client(TRANSFER_DEADLINE)?);
        if let Some(url) = api_url {
            bot = bot.set_api_url(url);
        }
        Ok(Self { bot, slots: Semaphore::new(MOST_CALLS_AT_ONCE) })
    }

    /// Makes a call, and reads its result as an `R`.
    pub(crate) async fn call<R: Reply>(&self, payload: impl Method) -> Result<R, Failure> {
        let _slot = self.slots.acquire().await;
        Ok(self.request(CALL_DEADLINE, payload).await??)
    }

    /// Unlike a call, this never waits behind others.
    pub(crate) async fn poll(&self, poll: GetUpdates) -> Result<Vec<Update>, Failure> {
        let deadline = Duration::from_secs(poll.timeout.unwrap_or(0).into()) + POLL_GRACE;
        self.request(deadline, poll).await?.or_else(|error| {
            let salvaged =
                if let RequestError::InvalidJson { raw, .. } = &error { Update::read_each(raw) } else { None };
            salvaged.ok_or_else(|| error.into())
        })
    }

    async fn request<R: Reply>(&self, deadline: Duration, payload: impl Method) -> Result<ResponseResult<R>, Failure> {
        let request = JsonRequest::new(self.bot.clone(), Reading(payload, PhantomData));
        let late = |_| Failure::Unanswered(format!("nothing came for {} s", deadline.as_secs()));
        timeout(deadline, request).await.map_err(late)
    }

    pub(crate) async fn upload<R: Reply>(&self, payload: impl Method + MultipartPayload) -> Result<R, Failure> {
        Ok(MultipartRequest::new(self.bot.clone(), Reading(payload, PhantomData)).await?)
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
        let mut url = self.bot.api_url();
        if let Ok(mut path) = url.path_segments_mut() {
            path.push("file").push(&format!("bot{}", self.bot.token())).extend(prepared.file_path.split('/'));
        }
        let response = self.bot.client().get(url).send().await;
        http::download(response.map_err(|error| FetchError::Failed(http::cause(&error)))?, limit).await
    }
}

/// `Bot`'s own `Debug` prints the token.
impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Api").finish_non_exhaustive()
    }
}

/// teloxide's errors are never formatted whole, since they can quote the URL or the response.
impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::RetryAfter(wait) => Self::Limited(wait.duration()),
            RequestError::MigrateToChatId(chat) => Self::Moved(chat),
            RequestError::Network(error) if error.is_connect() => Self::Unreachable(http::cause(&error)),
            RequestError::Network(error) => Self::Unanswered(http::cause(&error)),
            RequestError::InvalidJson { .. } => Self::Unanswered("the response is not the Bot API's".into()),
            RequestError::Io(error) => Self::Unanswered(error.to_string()),
            RequestError::Api(ApiError::InvalidToken) => Self::BadToken,
            RequestError::Api(error @ ApiError::TerminatedByOtherGetUpdates) => Self::Conflict(error.to_string()),
            // teloxide drops the error's code, which the description's first words repeat.
            RequestError::Api(ApiError::Unknown(description)) => match description.split(':').next() {
                Some("Unauthorized") => Self::BadToken,
                Some("Conflict") => Self::Conflict(description),
                Some("Bad Request" | "Forbidden") => Self::Refused(description),
                _ => Self::Unanswered(description),
            },
            RequestError::Api(error) => Self::Refused(error.to_string()),
        }
    }
}

pub(crate) trait Method: Payload + Serialize + Send + 'static {}
impl<T: Payload + Serialize + Send + 'static> Method for T {}

pub(crate) trait Reply: DeserializeOwned + Send + 'static {}
impl<T: DeserializeOwned + Send + 'static> Reply for T {}

/// One of teloxide's payloads, with another type for its result.
///
/// Its own result types are slow to read and strict, and a send whose result cannot be read would be made again.
#[derive(Serialize)]
#[serde(transparent)]
struct Reading<P, R>(P, #[serde(skip)] PhantomData<R>);

impl<P: Payload, R> Payload for Reading<P, R> {
    type Output = R;
    const NAME: &str = P::NAME;
}

impl<P: MultipartPayload, R> MultipartPayload for Reading<P, R> {
    fn copy_files(&self, into: &mut dyn FnMut(InputFile)) {
        self.0.copy_files(into);
    }

    fn move_files(&mut self, into: &mut dyn FnMut(InputFile)) {
        self.0.move_files(into);
    }
}
