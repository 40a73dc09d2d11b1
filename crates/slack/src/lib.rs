//! The Slack adapter: Socket Mode or the signed Events API, and Block Kit messages.
//!
//! slack-morphism supplies the requests, the blocks and the signature check. Its client and listener are left out: the
//! listener acknowledges what it cannot parse, and the client brings a second HTTP stack that needs the system's
//! certificates. Events are read with small lenient models, so that a change in a field of no interest loses nothing.

mod api;
mod checkup;
mod directory;
mod failure;
mod files;
mod ids;
mod inbound;
mod listing;
mod outbound;
mod scopes;
mod settings;
mod wire;

use std::{sync::Arc, time::Duration};

use axum::{
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use countersign_channel::{
    Adapter, ChannelState, Checkup, FetchError, Finding, Inbox, Pace, Rate, SendResult, Site, Stopped, Target, Traits,
    render::{self, Piece},
};
use countersign_types::{Attachment, Chat, Membership, MessageId, Outgoing, Place, UserId};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use settings::Settings;

use crate::{api::Api, directory::Directory, failure::Failure, inbound::Intake, settings::Mode};

/// About one message a second in a chat, in short bursts, and a few hundred a minute in all.
const IN_A_CHAT: &[Rate] = &[Rate { count: 3, period: Duration::from_secs(3) }];
const PACE: Pace =
    Pace { overall: &[Rate { count: 300, period: Duration::from_mins(1) }], direct: IN_A_CHAT, room: IN_A_CHAT };

/// One Slack app, installed in one workspace.
#[derive(Debug)]
pub struct Slack {
    site: Site,
    mode: Mode,
    api: Api,
    directory: Directory,
    /// Asks for a look through history now, because an event may have been missed.
    doubt: Notify,
}

impl Adapter for Slack {
    type Piece = Piece;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: PACE }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        inbox.report(ChannelState::Connecting);
        tokio::select! {
            biased;
            stopped = self.api.token_refused() => stopped,
            Err(stopped) = inbound::receive(self, &*inbox) => stopped,
        }
    }

    async fn hook(&self, inbox: Arc<dyn Inbox>, request: Request) -> Response {
        match &self.mode {
            Mode::Events { signing_secret } => {
                inbound::hook(Intake { slack: self, inbox: &*inbox }, signing_secret, request).await.into_response()
            }
            Mode::Socket { .. } => StatusCode::NOT_FOUND.into_response(),
        }
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<Piece> {
        render::pieces(&outbound::BlockKit, message)
    }

    async fn send(&self, target: Target<'_>, piece: &Piece) -> SendResult {
        outbound::send(self, target, piece).await.map_or_else(Failure::into_send_result, SendResult::Sent)
    }

    async fn show_work(&self, _chat: &Chat, message: Option<&MessageId>, done: CancellationToken) {
        if let Some(message) = message {
            outbound::react_until(&self.api, message, done).await;
        }
    }

    async fn fetch(&self, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
        files::download(&self.api, attachment, limit).await
    }

    async fn examine(&self, checkup: Checkup<'_>) -> Vec<Finding> {
        checkup::run(self, checkup).await
    }

    async fn membership(&self, chat: &Chat, user: &UserId) -> Membership {
        let is_member = match &chat.place {
            Place::Direct(owner) => Ok(owner == user),
            Place::Room(room) => directory::is_in_room(&self.api, room, user).await,
        };
        is_member.map_or(Membership::Unknown, Membership::from)
    }
}
