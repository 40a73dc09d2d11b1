//! The contract between the gateway and one platform.

use std::{future::ready, sync::Arc, time::Duration};

use axum::{
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use countersign_types::{Attachment, Chat, DeliveryId, Membership, MenuItem, MessageId, Outgoing, UserId};
use tokio_util::sync::CancellationToken;

use crate::{Checkup, Finding, Inbox, Pace};

/// One platform, translated to and from the shared messages.
///
/// Any future here may be dropped at any point. No error text may hold a secret.
pub trait Adapter: Send + Sync + 'static {
    /// One message as the platform takes it.
    type Piece: Send + Sync;

    fn traits(&self) -> Traits;

    /// Receives, reconnecting as needed, until a fault that retrying cannot cure.
    fn receive(&self, inbox: Arc<dyn Inbox>) -> impl Future<Output = Stopped> + Send;

    /// Serves a request that the platform made to this channel's route.
    fn hook(&self, _inbox: Arc<dyn Inbox>, _request: Request) -> impl Future<Output = Response> + Send {
        ready(StatusCode::NOT_FOUND.into_response())
    }

    /// Makes one attempt to put these commands, and no others, in the platform's own menu, if it has one.
    fn set_menu(&self, _menu: &[MenuItem]) -> impl Future<Output = Result<(), String>> + Send {
        ready(Ok(()))
    }

    /// Splits a message into pieces that the platform accepts, with the buttons on the last.
    fn render(&self, chat: &Chat, message: &Outgoing) -> Vec<Self::Piece>;

    /// Makes one attempt to send a piece, or to put it in the place of an earlier one.
    fn send(&self, target: Target<'_>, piece: &Self::Piece) -> impl Future<Output = SendResult> + Send;

    /// Shows that the bot is at work on `message` until `done`, and then clears up. Failures are of no account.
    fn show_work(
        &self,
        _chat: &Chat,
        _message: Option<&MessageId>,
        _done: CancellationToken,
    ) -> impl Future<Output = ()> + Send {
        ready(())
    }

    /// Downloads an attachment, stopping as soon as it passes `limit` bytes.
    fn fetch(&self, attachment: &Attachment, limit: u64) -> impl Future<Output = Result<Bytes, FetchError>> + Send;

    /// Whether `user` can see `chat`.
    fn membership(&self, _chat: &Chat, _user: &UserId) -> impl Future<Output = Membership> + Send {
        ready(Membership::Unknown)
    }

    /// Asks the platform whether all is set up well. It changes nothing there, and nobody gets a message.
    fn examine(&self, _checkup: Checkup<'_>) -> impl Future<Output = Vec<Finding>> + Send {
        ready(Vec::new())
    }
}

/// What a channel can do.
#[derive(Debug, Clone, Copy)]
pub struct Traits {
    /// The bot can write first. Otherwise messages are held for the person's next request.
    pub pushes: bool,
    /// Sent messages can be edited.
    pub edits: bool,
    /// A sender's id can be believed.
    pub vouches: bool,
    pub pace: Pace,
}

/// Where one piece goes.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    pub chat: &'a Chat,
    pub reply_to: Option<&'a MessageId>,
    pub replaces: Option<&'a MessageId>,
    /// With `piece`, the same for every attempt, for platforms that can drop a repeat.
    pub delivery: DeliveryId,
    pub piece: usize,
    /// An earlier attempt may have arrived.
    pub maybe_sent: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SendResult {
    Sent(MessageId),
    /// It did not arrive, but may later. `after` is the wait that the platform asked for.
    Retry {
        after: Option<Duration>,
        reason: String,
    },
    /// It will never be accepted.
    Rejected(String),
    /// It may or may not have arrived.
    Unknown(String),
}

/// Why a channel gave up, and where to fix it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Stopped(pub String);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FetchError {
    /// The lower of the caller's limit and the platform's own.
    #[error("it is over the limit of {}", bytesize::ByteSize(*limit))]
    TooLarge { limit: u64 },
    #[error("{0}")]
    Failed(String),
}
