//! Discord, as the gateway sees it.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use countersign_channel::{
    Adapter, Checkup, FetchError, Finding, Inbox, Pace, Rate, SendResult, Stopped, Target, Traits,
    render::{self, Piece},
};
use countersign_types::{Attachment, ChannelName, Chat, Membership, MenuItem, MessageId, Outgoing, UserId};
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::{
    checkup,
    directory::Directory,
    files, gateway, inbound,
    members::{self, Team},
    menu, outbound,
    rest::Rest,
};

/// Discord allows 50 requests a second, and look-ups need some. Each chat's limit comes from the response headers.
const PACE: Pace = Pace { overall: &[Rate { count: 40, period: Duration::from_secs(1) }], direct: &[], room: &[] };

/// One Discord bot.
#[derive(Debug)]
pub struct Discord {
    pub(crate) name: ChannelName,
    pub(crate) token: SecretString,
    pub(crate) rest: Rest,
    pub(crate) directory: Directory,
    pub(crate) team: Team,
}

impl Adapter for Discord {
    type Piece = Piece;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: PACE }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        tokio::select! {
            stopped = inbound::receive(self, &*inbox) => stopped,
            () = self.rest.token_refused() => gateway::bad_token(),
        }
    }

    async fn set_menu(&self, menu: &[MenuItem]) -> Result<(), String> {
        menu::set(&self.rest, menu).await.map_err(|failure| failure.to_string())
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<Piece> {
        render::pieces(&outbound::Markup, message)
    }

    async fn send(&self, target: Target<'_>, piece: &Piece) -> SendResult {
        outbound::send(self, target, piece).await
    }

    async fn show_work(&self, chat: &Chat, _message: Option<&MessageId>, done: CancellationToken) {
        done.run_until_cancelled(outbound::keep_typing(self, chat)).await;
    }

    async fn fetch(&self, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
        files::fetch(&self.rest, attachment, limit).await
    }

    async fn examine(&self, checkup: Checkup<'_>) -> Vec<Finding> {
        checkup::run(self, checkup).await
    }

    async fn membership(&self, chat: &Chat, user: &UserId) -> Membership {
        members::sees(&self.rest, chat, user).await
    }
}
