//! The web chat: a channel with no platform behind it. Sending a message is filing it in its chat's [`Transcript`].
//!
//! Whoever serves the pages signs people in, and reads and writes their transcripts for them.

mod transcript;

use std::{future::pending, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use countersign_channel::{
    Adapter, BadSetting, ChannelState, FetchError, Inbox, NotStored, Pace, Platform, SendResult, Site, Stopped, Target,
    Traits, spool,
};
use countersign_types::{Attachment, Chat, Content, Identity, MessageId, Outgoing, Place, StoredFile, UserId, WEB};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::{sync::SetOnce, time::sleep};
use tokio_util::sync::CancellationToken;

pub use crate::transcript::{Entry, Said, Transcript};

/// A longer reply shows this much, and is attached whole.
const REPLY_BYTES: usize = 32 * 1024;
const WORK_RENEWAL: Duration = Duration::from_secs(20);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {}

pub struct WebChat {
    spool: PathBuf,
    inbox: SetOnce<Arc<dyn Inbox>>,
}

impl Platform for WebChat {
    const KIND: &str = WEB;
    const SECRETS: &[&str] = &[];
    const VARIABLES: &[(&str, &str)] = &[];
    const HAS_TEAM: bool = false;

    type Settings = Settings;

    fn new(site: Site, Settings {}: Settings) -> Result<Self, BadSetting> {
        Ok(Self { spool: site.spool, inbox: SetOnce::new() })
    }

    fn check_user_id(id: &str) -> Result<(), &'static str> {
        if id == Identity::demo_teammate().user.as_str() {
            return Err("any admin can write as the demonstration teammate, so it can be nobody's identity");
        }
        let fits = id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        fits.then_some(()).ok_or("copy it from the console's People page, or have them send /whoami")
    }

    fn check_room_id(_id: &str) -> Result<(), &'static str> {
        Err("the web chat has no rooms")
    }
}

impl Adapter for WebChat {
    type Piece = Outgoing;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: Pace::default() }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        inbox.report(ChannelState::Connected { reason: None });
        self.inbox.set(inbox).ok();
        pending().await
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<Outgoing> {
        vec![message.clone()]
    }

    async fn send(&self, target: Target<'_>, piece: &Outgoing) -> SendResult {
        let Place::Direct(user) = &target.chat.place else {
            return SendResult::Rejected("the web chat has no rooms".into());
        };
        let filed = async { self.transcript(user).await.receive(target, self.shortened(piece).await?).await };
        filed.await.map_or_else(|error| SendResult::Retry { after: None, reason: error.to_string() }, SendResult::Sent)
    }

    async fn show_work(&self, chat: &Chat, _message: Option<&MessageId>, done: CancellationToken) {
        let Place::Direct(user) = &chat.place else { return };
        let transcript = self.transcript(user).await;
        while !done.is_cancelled() {
            transcript.show_work_for(2 * WORK_RENEWAL).await.ok();
            done.run_until_cancelled(sleep(WORK_RENEWAL)).await;
        }
        transcript.show_work_for(Duration::ZERO).await.ok();
    }

    async fn fetch(&self, attachment: &Attachment, _limit: u64) -> Result<Bytes, FetchError> {
        spool::fetch(&self.spool, attachment).await
    }
}

impl WebChat {
    async fn transcript(&self, user: &UserId) -> Transcript {
        Transcript::new(Arc::clone(self.inbox.wait().await), user.clone())
    }

    async fn shortened(&self, message: &Outgoing) -> Result<Outgoing, NotStored> {
        let mut message = message.clone();
        if let Content::Markdown(source) = &mut message.content
            && source.len() > REPLY_BYTES
        {
            let path = spool::keep(&self.spool, source.clone().into()).await.map_err(|_| NotStored)?;
            message.files.push(StoredFile { name: "whole-reply.md".into(), size: source.len() as u64, path });
            source.truncate(source.floor_char_boundary(REPLY_BYTES));
            source.push('…');
        }
        Ok(message)
    }
}

impl std::fmt::Debug for WebChat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WebChat").finish_non_exhaustive()
    }
}
