//! What the workspaces of one process have in common.

use std::{collections::BTreeSet, future::pending, sync::Arc, time::Duration};

use countersign_server::{Standing, Workspaces};
use countersign_store::{Node, Placement};
use countersign_tools::Neighbours;
use tokio::sync::{Semaphore, watch};

use crate::{stores::Stores, workspace::Host};

/// Opening a store takes more memory than running it does.
const STARTS_AT_ONCE: usize = 8;

pub(crate) struct Site {
    pub(crate) workspaces: Arc<Workspaces>,
    pub(super) host: Host,
    pub(super) stores: Stores,
    /// `None` on sled, where every workspace is this process's.
    pub(super) node: Option<Node>,
    /// How long running turns get to finish.
    pub(super) grace: Duration,
    pub(super) neighbours: Neighbours,
    pub(super) starts: Semaphore,
    /// The last time that a running workspace broke down.
    pub(super) failures: watch::Sender<String>,
}

impl Site {
    pub(crate) fn new(host: Host, stores: Stores, node: Option<Node>, grace: Duration) -> Self {
        let (workspaces, neighbours, failures) = Default::default();
        Self { workspaces, host, stores, node, grace, neighbours, starts: Semaphore::new(STARTS_AT_ONCE), failures }
    }

    /// Resolves if a breakdown leaves nothing running, so that a supervisor had better start the process again.
    pub(crate) async fn collapse(&self) -> String {
        let mut failures = self.failures.subscribe();
        while failures.changed().await.is_ok() {
            if self.workspaces.all().values().all(|standing| matches!(standing, Standing::Broken(_))) {
                break;
            }
        }
        failures.borrow().clone()
    }

    /// Shows in health and in the log whether the database answers.
    pub(crate) async fn watch_database(&self) -> std::convert::Infallible {
        let Some(mut roster) = self.node.as_ref().map(Node::roster) else { return pending().await };
        let mut shown = None;
        while let Ok(trouble) = roster.wait_for(|roster| roster.trouble != shown).await.map(|now| now.trouble.clone()) {
            if let Some(reason) = &trouble {
                tracing::error!(reason, "the lease cannot be renewed; once it runs out, nothing is sent or run");
            } else {
                tracing::info!("the lease is renewed again");
            }
            self.workspaces.set_trouble(trouble.clone());
            shown = trouble;
        }
        pending().await
    }

    pub(super) async fn moves(&self, workspace: &str, from: Option<&Placement>) {
        let Some(node) = &self.node else { return pending().await };
        if node.roster().wait_for(|roster| Some(&roster.placement(workspace)) != from).await.is_err() {
            pending::<()>().await;
        }
    }

    pub(super) async fn offer(&self, workspaces: BTreeSet<String>) {
        if let Some(node) = &self.node {
            node.offer(workspaces).await;
        }
    }

    pub(super) async fn leave(&self) {
        if let Some(node) = &self.node {
            node.leave().await;
        }
    }
}
