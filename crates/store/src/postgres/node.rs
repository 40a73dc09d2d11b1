//! One process among those that share a database.

mod beat;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::Duration,
};

use tokio::sync::{mpsc, oneshot, watch};

use self::beat::Heart;
use super::{Database, Lease, mark::Mark};
use crate::StoreError;

#[derive(Debug, Clone, PartialEq)]
pub enum Placement {
    Here(Lease),
    /// The origin of the node that has it.
    Elsewhere(String),
    /// Whoever has it is to let go, and then somebody may take it.
    Vacant,
}

/// Where the workspaces were when the database last answered.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Roster {
    placements: BTreeMap<String, Placement>,
    /// Whether any other node serves.
    pub has_peers: bool,
    /// Why the database has not answered since.
    pub trouble: Option<String>,
}

impl Roster {
    pub fn placement(&self, workspace: &str) -> Placement {
        self.placements.get(workspace).cloned().unwrap_or(Placement::Vacant)
    }
}

/// Dropping it leaves too, without waiting.
#[derive(Debug)]
pub struct Node {
    offers: mpsc::UnboundedSender<Offer>,
    roster: watch::Receiver<Roster>,
}

/// The workspaces that the node can run, or `None` to leave. The sender is dropped once that has been tried.
type Offer = (Option<BTreeSet<String>>, oneshot::Sender<()>);

impl Node {
    /// Other nodes reach this one at `origin`, and take its workspaces once it has been silent for `lease`.
    pub fn join(
        database: &Database,
        origin: Option<String>,
        lease: Duration,
        data_dir: &Path,
    ) -> Result<Self, StoreError> {
        let (offers, offered) = mpsc::unbounded_channel();
        let (published, roster) = watch::channel(Roster::default());
        let heart = Heart::new(database.clone(), origin, lease, Mark::make(data_dir)?, published);
        database.0.runtime.spawn(heart.run(offered));
        Ok(Self { offers, roster })
    }

    /// Says which workspaces this node can run, and returns once the roster shows what came of it.
    pub async fn offer(&self, workspaces: BTreeSet<String>) {
        self.send(Some(workspaces)).await;
    }

    /// Gives up every workspace at once.
    pub async fn leave(&self) {
        self.send(None).await;
    }

    pub fn roster(&self) -> watch::Receiver<Roster> {
        self.roster.clone()
    }

    async fn send(&self, workspaces: Option<BTreeSet<String>>) {
        let (sender, tried) = oneshot::channel();
        self.offers.send((workspaces, sender)).ok();
        tried.await.ok();
    }
}
