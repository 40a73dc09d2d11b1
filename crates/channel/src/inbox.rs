//! The gateway, as an adapter sees it.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use countersign_types::{Arrival, Filing, Incoming, Parcel};
use serde::{Deserialize, Serialize};

/// An adapter's own small durable notes, such as a session to resume or how far each chat has been read.
pub type Marks = BTreeMap<String, String>;

#[async_trait]
pub trait Inbox: Send + Sync {
    /// Returns once the batch is durable. Only then may the platform be acknowledged. Redeliveries are dropped here.
    async fn accept(&self, batch: Batch) -> Result<(), NotStored>;

    /// Takes a message, and returns what its sender is owed in that chat once its turn is over or `wait` has passed.
    /// An empty message only collects: it returns as soon as anything is owed.
    async fn exchange(&self, message: Incoming, wait: Option<Duration>) -> Result<Vec<Parcel>, ExchangeError>;

    /// This channel's marks, as last stored.
    async fn marks(&self) -> Result<Marks, NotStored>;

    /// Up to `limit` entries from one drawer of this channel's archive, from position `latest` down.
    async fn filed(&self, drawer: &str, latest: u64, limit: usize) -> Result<Vec<String>, NotStored>;

    fn report(&self, state: ChannelState);
}

/// Stored all together or not at all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Batch {
    pub arrivals: Vec<Arrival>,
    /// Marks to set, or with `None` to remove.
    pub marks: Vec<(String, Option<String>)>,
    pub filings: Vec<Filing>,
}

impl From<Vec<Arrival>> for Batch {
    fn from(arrivals: Vec<Arrival>) -> Self {
        Self { arrivals, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("the store cannot be written just now")]
pub struct NotStored;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ExchangeError {
    #[error(transparent)]
    NotStored(#[from] NotStored),
    /// Names the limit that was reached.
    #[error("{0}")]
    Busy(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "state")]
pub enum ChannelState {
    Connecting,
    /// `reason` says what works less well than it could, and how to fix that.
    Connected {
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Retrying {
        reason: String,
    },
    Stopped {
        reason: String,
    },
}
