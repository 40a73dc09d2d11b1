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
const PATIENCE: Duration = Duration::from_secs(30);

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
pub struct Workspaces(watch::Sender<BTreeMap<String, Standing>>);

impl Workspaces {
    pub fn set(&self, name: &str, standing: Standing) {
        self.0.send_modify(|all| drop(all.insert(name.into(), standing)));
    }

    pub fn remove(&self, name: &str) {
        self.0.send_modify(|all| drop(all.remove(name)));
    }

    /// Each workspace as it stands now, by name.
    pub fn all(&self) -> BTreeMap<String, Standing> {
        self.0.borrow().clone()
    }

    /// The gateway of a workspace that runs on this node. If it is starting, this waits.
    pub async fn get(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        let unavailable = |why| Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why));
        match self.settled(name).await.ok_or_else(|| not_found("workspace"))? {
            Standing::Serving(gateway) => Ok(gateway),
            Standing::Starting | Standing::Elsewhere(_) => unavailable("this workspace is starting: try again shortly"),
            Standing::Broken(_) => unavailable("this workspace is out of order: /readyz tells its admin why"),
        }
    }

    async fn settled(&self, name: &str) -> Option<Standing> {
        let mut all = self.0.subscribe();
        let settled = all.wait_for(|all| !matches!(all.get(name), Some(Standing::Starting)));
        drop(tokio::time::timeout(PATIENCE, settled).await);
        self.0.borrow().get(name).cloned()
    }
}

#[async_trait]
impl Directory for Workspaces {
    async fn find(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        self.get(name).await
    }

    fn names(&self) -> Vec<String> {
        self.0.borrow().keys().cloned().collect()
    }
}
