//! A stand-in for the gateway, which keeps what an adapter hands it.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use async_trait::async_trait;
use countersign_channel::{Batch, ChannelState, ExchangeError, Inbox, Marks, NotStored};
use countersign_types::{Arrival, Incoming, Parcel};
use tokio::sync::watch;

use crate::patiently;

/// Drops redeliveries and keeps marks, as the gateway does. Give the same one to a new adapter to play a restart.
#[derive(Debug, Default)]
pub struct RecordingInbox(watch::Sender<Record>);

/// How commits end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Commits {
    #[default]
    Succeed,
    Fail,
    /// They wait for another setting. One whose caller gives up meanwhile stores nothing.
    Hold,
}

#[derive(Debug, Clone, Default)]
pub struct Record {
    /// What was stored, in order.
    pub arrivals: Vec<Arrival>,
    pub marks: Marks,
    /// Every state reported, in order.
    pub states: Vec<ChannelState>,
    /// How many arrivals were offered, whether they were then stored, dropped, held or refused.
    pub offered: usize,
    /// How many commits stored an arrival.
    pub commits: usize,
    setting: Commits,
    seen: HashSet<String>,
    read: usize,
    archive: BTreeMap<(String, u64), String>,
}

impl Record {
    pub fn messages(&self) -> impl Iterator<Item = &Incoming> {
        self.arrivals.iter().filter_map(|arrival| match arrival {
            Arrival::Message(message) => Some(&**message),
            Arrival::FromBot(_) | Arrival::Moved { .. } => None,
        })
    }

    pub fn texts(&self) -> Vec<&str> {
        self.messages().map(|message| message.text.as_str()).collect()
    }

    fn store(&mut self, batch: Batch) {
        let before = self.arrivals.len();
        for arrival in batch.arrivals {
            let dedup = if let Arrival::Message(message) = &arrival { message.dedup.clone() } else { None };
            if dedup.is_none_or(|dedup| self.seen.insert(dedup)) {
                self.arrivals.push(arrival);
            }
        }
        self.commits += usize::from(self.arrivals.len() > before);
        self.archive.extend(batch.filings.into_iter().map(|filing| ((filing.drawer, filing.position), filing.text)));
        for (key, value) in batch.marks {
            match value {
                Some(value) => self.marks.insert(key, value),
                None => self.marks.remove(&key),
            };
        }
    }
}

impl RecordingInbox {
    pub fn set_commits(&self, setting: Commits) {
        self.0.send_modify(|record| record.setting = setting);
    }

    pub fn record(&self) -> Record {
        self.0.borrow().clone()
    }

    /// Waits until `find` finds something. When patience runs out, it panics with the record.
    pub async fn wait<T>(&self, what: &str, find: impl Fn(&Record) -> Option<T>) -> T {
        let mut found = None;
        let look = |record: &Record| {
            found = find(record);
            found.is_some()
        };
        patiently(self.0.subscribe().wait_for(look)).await;
        found.unwrap_or_else(|| panic!("gave up waiting for {what}: {:#?}", self.record()))
    }

    /// Waits for the message after the one that this or [`RecordingInbox::next_saying`] last returned.
    pub async fn next(&self) -> Incoming {
        self.next_saying("").await
    }

    /// Reads on to the next message that holds `words`.
    pub async fn next_saying(&self, words: &str) -> Incoming {
        let find = |record: &Record| {
            let mut unread = record.messages().enumerate().skip(record.read);
            unread.find(|(_, message)| message.text.contains(words)).map(|(at, message)| (at, message.clone()))
        };
        let (position, message) = self.wait(&format!("a message with {words:?}"), find).await;
        self.0.send_modify(|record| record.read = position + 1);
        message
    }

    /// Waits until the latest state is `Connected`, and returns its reason.
    pub async fn connected(&self) -> Option<String> {
        let find = |record: &Record| match record.states.last()? {
            ChannelState::Connected { reason } => Some(reason.clone()),
            _ => None,
        };
        self.wait("the channel to connect", find).await
    }

    /// Waits until the latest state is `Retrying`, and returns its reason.
    pub async fn retrying(&self) -> String {
        let find = |record: &Record| match record.states.last()? {
            ChannelState::Retrying { reason } => Some(reason.clone()),
            _ => None,
        };
        self.wait("the channel to retry", find).await
    }

    /// Waits until the latest state is `Stopped`, and returns its reason.
    pub async fn stopped(&self) -> String {
        let find = |record: &Record| match record.states.last()? {
            ChannelState::Stopped { reason } => Some(reason.clone()),
            _ => None,
        };
        self.wait("the channel to stop", find).await
    }
}

#[async_trait]
impl Inbox for RecordingInbox {
    async fn accept(&self, batch: Batch) -> Result<(), NotStored> {
        self.0.send_modify(|record| record.offered += batch.arrivals.len());
        let setting = self.0.subscribe().wait_for(|record| record.setting != Commits::Hold).await.unwrap().setting;
        if setting == Commits::Fail {
            return Err(NotStored);
        }
        self.0.send_modify(|record| record.store(batch));
        Ok(())
    }

    /// Nobody is ever owed anything here.
    async fn exchange(&self, message: Incoming, _wait: Option<Duration>) -> Result<Vec<Parcel>, ExchangeError> {
        self.accept(vec![Arrival::Message(message.into())].into()).await?;
        Ok(Vec::new())
    }

    async fn marks(&self) -> Result<Marks, NotStored> {
        Ok(self.0.borrow().marks.clone())
    }

    async fn filed(&self, drawer: &str, latest: u64, limit: usize) -> Result<Vec<String>, NotStored> {
        let archive = &self.0.borrow().archive;
        let entries = archive.range((drawer.into(), 0)..=(drawer.into(), latest)).rev();
        Ok(entries.map(|(_, text)| text.clone()).take(limit).collect())
    }

    fn report(&self, state: ChannelState) {
        self.0.send_modify(|record| record.states.push(state));
    }
}
