//! How far Discord has been read, kept in the channel's marks.
//!
//! | Mark | Holds |
//! | --- | --- |
//! | `session` | the session to resume, with the number of the last event that is stored |
//! | `server/ID` | the last message read anywhere in a server, or `now` until the first session has described it |
//! | `direct/ID` | the last message read in a direct chat |
//! | `thread/ID` | the server of an active thread that someone has spoken in |

use std::{collections::BTreeMap, fmt, mem, str::FromStr};

use countersign_channel::Marks;
use serenity::model::id::{ChannelId, GuildId, MessageId};

use crate::gateway::Session;

const SESSION: &str = "session";
const NOW: &str = "now";
const DIRECT: &str = "direct/";
const SERVER: &str = "server/";
const THREAD: &str = "thread/";

/// Messages whose events come in the order of their ids.
#[derive(Debug, Clone, Copy)]
pub(super) enum Feed {
    Server(GuildId),
    Direct(ChannelId),
}

impl fmt::Display for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server(id) => write!(f, "{SERVER}{id}"),
            Self::Direct(id) => write!(f, "{DIRECT}{id}"),
        }
    }
}

#[derive(Debug)]
pub(super) struct Progress {
    session: Option<Session>,
    marks: Marks,
    unsaved: BTreeMap<String, Option<String>>,
    pressing: bool,
}

impl Progress {
    pub(super) fn new(marks: Marks) -> Self {
        let session = marks.get(SESSION).and_then(|session| serde_json::from_str(session).ok());
        Self { session, marks, unsaved: BTreeMap::new(), pressing: false }
    }

    pub(super) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// On the very first start, what these servers already hold is none of the bot's business.
    pub(super) fn begin(&mut self, session: Session, servers: &[GuildId]) {
        if self.session.replace(session).is_none() {
            for &server in servers {
                self.set(Feed::Server(server).to_string(), NOW.into());
            }
        }
        self.press();
    }

    pub(super) fn reach(&mut self, seq: u64) {
        if let Some(session) = &mut self.session {
            session.seq = seq;
        }
    }

    pub(super) fn starts_now(&self, server: GuildId) -> bool {
        self.marks.get(&Feed::Server(server).to_string()).is_some_and(|mark| mark == NOW)
    }

    pub(super) fn position(&self, feed: Feed) -> Option<MessageId> {
        self.marks.get(&feed.to_string())?.parse().ok()
    }

    pub(super) fn advance(&mut self, feed: Feed, message: MessageId) {
        let position = self.position(feed);
        // A position that lags costs only a repeat. One that is missing costs messages.
        self.pressing |= position.is_none();
        if position < Some(message) {
            self.set(feed.to_string(), message.to_string());
        }
    }

    pub(super) fn forget(&mut self, feed: Feed) {
        self.remove(feed.to_string());
        if let Feed::Server(server) = feed {
            self.threads(server).into_iter().for_each(|thread| self.forget_thread(thread));
        }
    }

    pub(super) fn directs(&self) -> Vec<(ChannelId, MessageId)> {
        self.entries(DIRECT).collect()
    }

    pub(super) fn note_thread(&mut self, thread: ChannelId, server: GuildId) {
        self.set(format!("{THREAD}{thread}"), server.to_string());
    }

    pub(super) fn forget_thread(&mut self, thread: ChannelId) {
        self.remove(format!("{THREAD}{thread}"));
    }

    pub(super) fn threads(&self, server: GuildId) -> Vec<ChannelId> {
        self.entries::<GuildId>(THREAD).filter(|&(_, its)| its == server).map(|(thread, _)| thread).collect()
    }

    /// Says that what has changed should not wait for the next message.
    pub(super) fn press(&mut self) {
        self.pressing = true;
    }

    pub(super) fn is_pressing(&self) -> bool {
        self.pressing
    }

    pub(super) fn take_unsaved(&mut self) -> Vec<(String, Option<String>)> {
        if let Some(session) = self.session.as_ref().and_then(|session| serde_json::to_string(session).ok()) {
            self.set(SESSION.into(), session);
        }
        self.pressing = false;
        mem::take(&mut self.unsaved).into_iter().collect()
    }

    fn entries<V: FromStr>(&self, prefix: &'static str) -> impl Iterator<Item = (ChannelId, V)> {
        self.marks
            .iter()
            .filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?.parse().ok()?, value.parse().ok()?)))
    }

    fn set(&mut self, key: String, value: String) {
        if self.marks.get(&key) != Some(&value) {
            self.marks.insert(key.clone(), value.clone());
            self.unsaved.insert(key, Some(value));
        }
    }

    fn remove(&mut self, key: String) {
        if self.marks.remove(&key).is_some() {
            self.unsaved.insert(key, None);
        }
    }
}
