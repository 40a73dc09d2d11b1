//! The state of the store and of each channel. Each change is logged, and nothing else is.

use std::collections::BTreeMap;

use countersign_channel::ChannelState;
use countersign_core::Queues;
use countersign_types::ChannelName;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::Fault;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Health {
    /// Why the store cannot be written, while it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store_fault: Option<String>,
    pub channels: BTreeMap<ChannelName, ChannelState>,
    /// How many there have been since the start, by which a watcher knows whether it has missed one.
    #[serde(skip)]
    pub commits: u64,
    /// As the last commit left them.
    #[serde(skip)]
    pub queues: Queues,
}

pub(crate) struct Monitor(watch::Sender<Health>);

impl Monitor {
    pub(crate) fn new<'a>(channels: impl Iterator<Item = &'a ChannelName>) -> Self {
        let channels = channels.map(|name| (name.clone(), ChannelState::Connecting)).collect();
        Self(watch::Sender::new(Health { store_fault: None, channels, commits: 0, queues: Queues::default() }))
    }

    pub(crate) fn report(&self) -> Health {
        self.0.borrow().clone()
    }

    /// Sees each change of health, and each commit.
    pub(crate) fn watch(&self) -> watch::Receiver<Health> {
        self.0.subscribe()
    }

    pub(crate) fn committed(&self, queues: Queues) {
        self.0.send_modify(|health| (health.commits, health.queues) = (health.commits + 1, queues));
    }

    pub(crate) fn store_failed(&self, fault: &Fault) {
        let fault = Some(fault.to_string());
        if self.0.send_if_modified(|health| std::mem::replace(&mut health.store_fault, fault.clone()) != fault) {
            tracing::error!(fault, "the store has failed; nothing is taken, sent or run until it can be written again");
        }
    }

    pub(crate) fn store_recovered(&self) {
        self.0.send_modify(|health| health.store_fault = None);
        tracing::info!("the store can be written again");
    }

    pub(crate) fn channel_changed(&self, channel: &ChannelName, state: ChannelState) {
        if !self
            .0
            .send_if_modified(|health| health.channels.insert(channel.clone(), state.clone()).as_ref() != Some(&state))
        {
            return;
        }
        match state {
            ChannelState::Connecting => {}
            ChannelState::Connected { reason } => tracing::info!(%channel, reason, "connected"),
            ChannelState::Retrying { reason } => tracing::warn!(%channel, reason, "retrying"),
            ChannelState::Stopped { reason } => tracing::error!(%channel, reason, "stopped"),
        }
    }
}
