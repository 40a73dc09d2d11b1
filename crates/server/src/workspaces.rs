//! The workspaces that this node knows of. They come and go while it serves.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use axum::http::StatusCode;
use countersign_channel::http::Refusal;
use countersign_console::Directory;
use countersign_gateway::Gateway;
use tokio::sync::watch;

use crate::not_found;

/// How long a request waits for a workspace that is starting.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub enum Standing {
    /// It is starting, being reloaded, or between two nodes.
    Starting,
    Serving(Arc<Gateway>),
    Broken(String),
    /// Another node has it, and is reached at this origin.
    Elsewhere(String),
}

#[derive(Debug, Default)]
pub struct Workspaces {
    standings: watch::Sender<BTreeMap<String, Standing>>,
    phase: watch::Sender<Option<&'static str>>,
    trouble: watch::Sender<Option<String>>,
}

impl Workspaces {
    pub fn set(&self, name: &str, standing: Standing) {
        self.standings.send_modify(|all| drop(all.insert(name.into(), standing)));
    }

    pub fn remove(&self, name: &str) {
        self.standings.send_modify(|all| drop(all.remove(name)));
    }

    pub fn count(&self) -> usize {
        self.standings.borrow().len()
    }

    pub fn standing(&self, name: &str) -> Option<Standing> {
        self.standings.borrow().get(name).cloned()
    }

    /// Each workspace as it stands now, by name.
    pub fn all(&self) -> BTreeMap<String, Standing> {
        self.standings.borrow().clone()
    }

    /// Says that the node as a whole is starting or stopping, and so is not ready.
    pub fn set_phase(&self, phase: Option<&'static str>) {
        self.phase.send_replace(phase);
    }

    /// Says what is wrong with the node as a whole, or that nothing is any more.
    pub fn set_trouble(&self, trouble: Option<String>) {
        self.trouble.send_replace(trouble);
    }

    pub(crate) fn is_in_trouble(&self) -> bool {
        self.trouble.borrow().is_some()
    }

    pub(crate) fn trouble(&self) -> Option<String> {
        self.trouble.borrow().clone().or_else(|| self.phase.borrow().map(String::from))
    }

    /// The gateway of a workspace that runs on this node. If it is starting, this waits.
    pub async fn get(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        match self.settled(name, |_| true).await?.ok_or_else(|| not_found("workspace"))? {
            Standing::Serving(gateway) => Ok(gateway),
            Standing::Starting | Standing::Elsewhere(_) => Err(starting()),
            Standing::Broken(_) => Err(unavailable("this workspace is not running: /readyz tells its admin why")),
        }
    }

    /// Waits while the workspace starts, and for a gateway that is not `wanted` to be replaced.
    pub(crate) async fn settled(
        &self,
        name: &str,
        wanted: impl Fn(&Gateway) -> bool,
    ) -> Result<Option<Standing>, Refusal> {
        let mut all = self.standings.subscribe();
        let is_leaving = |standing: &Standing| matches!(standing, Standing::Serving(gateway) if !wanted(gateway));
        all.wait_for(|all| !all.get(name).is_some_and(is_leaving)).await.ok();
        let started = all.wait_for(|all| !matches!(all.get(name), Some(Standing::Starting)));
        let started = tokio::time::timeout(PATIENCE, started).await.ok().and_then(Result::ok);
        started.map(|all| all.get(name).cloned()).ok_or_else(starting)
    }

    pub(crate) async fn leaves(&self, name: &str, node: &str) {
        let is_there = |standing: &Standing| matches!(standing, Standing::Elsewhere(owner) if owner == node);
        self.standings.subscribe().wait_for(|all| !all.get(name).is_some_and(is_there)).await.ok();
    }
}

#[async_trait]
impl Directory for Workspaces {
    async fn find(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        self.get(name).await
    }

    fn names(&self) -> Vec<String> {
        self.standings.borrow().keys().cloned().collect()
    }
}

fn starting() -> Refusal {
    unavailable("this workspace is starting: try again shortly")
}

fn unavailable(why: &str) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why)
}
