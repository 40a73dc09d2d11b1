//! One person's chat, kept in the channel's archive.

use std::{fmt, path::Path, sync::Arc, time::Duration};

use countersign_channel::{Batch, Inbox, NotStored, Target, form::Received};
use countersign_types::{Arrival, Filing, Identity, Incoming, MessageId, Outgoing, Sender, StoredFile, UserId, WEB};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Where each delivery went, so that one which is repeated after a crash takes the same place.
const DELIVERIES: &str = "deliveries";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// When it was first written, in nanoseconds. An edit keeps it.
    pub position: u64,
    pub said: Said,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    ByPerson { text: String, files: Vec<StoredFile> },
    ByBot(Outgoing),
}

impl Entry {
    pub fn at(&self) -> Timestamp {
        Timestamp::from_nanosecond(self.position.into()).unwrap_or_default()
    }

    pub fn files(&self) -> &[StoredFile] {
        match &self.said {
            Said::ByPerson { files, .. } | Said::ByBot(Outgoing { files, .. }) => files,
        }
    }
}

pub struct Transcript {
    inbox: Arc<dyn Inbox>,
    user: UserId,
}

impl Transcript {
    /// The caller vouches for `user`.
    pub fn new(inbox: Arc<dyn Inbox>, user: UserId) -> Self {
        Self { inbox, user }
    }

    /// Sends the bot a message. A tap is one too: the text of its button.
    pub async fn say(&self, name: &str, text: &str, files: Vec<Received>, spool: &Path) -> Result<(), NotStored> {
        // A browser sends each line break in a form as both characters.
        let text = text.replace("\r\n", "\n");
        let chat = Identity { channel: WEB.into(), user: self.user.clone() }.direct_chat();
        let mut message = Incoming::new(chat, Sender::new(self.user.clone(), name), &text);
        let mut stored = Vec::new();
        for file in files {
            let kept = file.keep(spool).await?;
            let size = kept.size.unwrap_or_default();
            stored.push(StoredFile { name: kept.name.clone(), size, path: spool.join(&kept.source) });
            message.attachments.push(kept);
        }
        let entry = Entry { position: now(), said: Said::ByPerson { text, files: stored } };
        let filings = vec![filing(self.drawer("chat"), entry.position, &entry)];
        self.inbox.accept(Batch { filings, ..vec![Arrival::Message(message.into())].into() }).await
    }

    /// Up to `limit` entries, from position `latest` back.
    pub async fn entries(&self, latest: u64, limit: usize) -> Result<Vec<Entry>, NotStored> {
        self.read(&self.drawer("chat"), latest, limit).await
    }

    pub async fn bot_is_at_work(&self) -> Result<bool, NotStored> {
        let until = self.read::<Timestamp>(&self.drawer("work"), 0, 1).await?.pop();
        Ok(until.is_some_and(|until| until > Timestamp::now()))
    }

    /// The sign lapses by itself, since a crash would leave nobody to clear it.
    pub(crate) async fn show_work_for(&self, time: Duration) -> Result<(), NotStored> {
        self.file(vec![filing(self.drawer("work"), 0, &(Timestamp::now() + time))]).await
    }

    pub(crate) async fn receive(&self, target: Target<'_>, message: Outgoing) -> Result<MessageId, NotStored> {
        let delivery = target.delivery.0;
        let position = if let Some(edited) = target.replaces.and_then(|id| id.as_str().parse().ok()) {
            edited
        } else {
            let nearest = self.read::<(u64, u64)>(DELIVERIES, delivery, 1).await?.pop();
            nearest.filter(|&(id, _)| id == delivery).map_or_else(now, |(_, position)| position)
        };
        let entry = filing(self.drawer("chat"), position, &Entry { position, said: Said::ByBot(message) });
        self.file(vec![entry, filing(DELIVERIES.into(), delivery, &(delivery, position))]).await?;
        Ok(MessageId::new(position))
    }

    fn drawer(&self, kind: &str) -> String {
        format!("{kind} {}", self.user)
    }

    async fn file(&self, filings: Vec<Filing>) -> Result<(), NotStored> {
        self.inbox.accept(Batch { filings, ..Batch::default() }).await
    }

    async fn read<T: DeserializeOwned>(&self, drawer: &str, latest: u64, limit: usize) -> Result<Vec<T>, NotStored> {
        let filed = self.inbox.filed(drawer, latest, limit).await?;
        Ok(filed.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }
}

fn filing(drawer: String, position: u64, value: &impl Serialize) -> Filing {
    Filing { drawer, position, text: serde_json::to_string(value).unwrap_or_default() }
}

fn now() -> u64 {
    Timestamp::now().as_nanosecond().try_into().unwrap_or_default()
}

impl fmt::Debug for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transcript").field("user", &self.user).finish_non_exhaustive()
    }
}
