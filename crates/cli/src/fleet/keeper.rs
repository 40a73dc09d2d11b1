//! Keeps one workspace running as its latest recipe says, for as long as it is this node's to run.

use std::{future::pending, sync::Arc, time::Duration};

use countersign_gateway::{Gateway, OpenStore};
use countersign_server::Standing;
use countersign_store::{Lease, Placement, Tenure};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};
use tracing::Instrument;

use super::Site;
use crate::{config::Recipe, workspace};

/// For a workspace that could not start, since a disk may have been cleared, or a lock let go.
const RETRY: Duration = Duration::from_secs(10);

pub(super) struct Order {
    pub(super) recipe: Arc<Recipe>,
    /// Told once the workspace runs, has failed to start, or turns out not to be this node's.
    pub(super) report: Option<oneshot::Sender<Result<(), String>>>,
}

pub(super) struct Keeper {
    pub(super) name: String,
    pub(super) site: Arc<Site>,
    /// Closing it ends the keeper.
    pub(super) orders: mpsc::UnboundedReceiver<Order>,
}

impl Keeper {
    pub(super) async fn run(mut self) {
        let span = tracing::info_span!("in", workspace = self.name);
        let mut order = self.orders.recv().await;
        while let Some(current) = order {
            order = self.spell(current, &span).await;
        }
    }

    /// Carries an order out until something changes, and returns the one to go on with.
    async fn spell(&mut self, mut order: Order, span: &tracing::Span) -> Option<Order> {
        let placement = self.site.node.as_ref().map(|node| node.roster().borrow().placement(&self.name));
        let standing = match &placement {
            None => self.start(&order.recipe, None).await,
            Some(Placement::Here(lease)) => self.start(&order.recipe, Some(lease.clone())).await,
            Some(Placement::Elsewhere(owner)) => Standing::Elsewhere(owner.clone()),
            Some(Placement::Vacant) => Standing::Starting,
        };
        self.show(standing.clone(), span);
        if let Some(report) = order.report.take() {
            report.send(if let Standing::Broken(why) = &standing { Err(why.clone()) } else { Ok(()) }).ok();
        }

        let (site, name) = (Arc::clone(&self.site), self.name.clone());
        let failed = async {
            match &standing {
                Standing::Serving(gateway) => Some(gateway.broken().await),
                Standing::Broken(_) => {
                    sleep(RETRY).await;
                    None
                }
                Standing::Starting | Standing::Elsewhere(_) => pending().await,
            }
        };
        let next = tokio::select! {
            next = self.orders.recv() => next,
            () = site.moves(&name, placement.as_ref()) => Some(order),
            fault = failed => {
                if let Some(fault) = fault {
                    self.show(Standing::Broken(fault.to_string()), span);
                    site.failures.send_replace(format!("the workspace {name} has failed: {fault}"));
                }
                return Some(order);
            }
        };
        if let Standing::Serving(gateway) = &standing {
            let is_lost = matches!(&placement, Some(Placement::Here(lease)) if lease.tenure().is_lost());
            self.stop(gateway, is_lost).instrument(span.clone()).await;
        }
        next
    }

    async fn start(&self, recipe: &Recipe, lease: Option<Lease>) -> Standing {
        let Site { host, stores, neighbours, starts, .. } = &*self.site;
        if lease.is_some() {
            // Or its requests would still be forwarded to the node that had it.
            self.site.workspaces.set(&self.name, Standing::Starting);
        }
        let _turn = starts.acquire().await;
        let tenure = lease.as_ref().map_or_else(Tenure::default, Lease::tenure);
        let (stores, name, count) = (stores.clone(), self.name.clone(), self.site.workspaces.count());
        let open_store: OpenStore = match lease {
            Some(lease) => Box::new(move || Ok(Box::new(lease.open()?))),
            None => Box::new(move || stores.open_among(&name, count)),
        };
        match async { workspace::start(recipe.follow(neighbours)?, host, open_store, tenure).await }.await {
            Ok(gateway) => Standing::Serving(Arc::new(gateway)),
            Err(error) => Standing::Broken(format!("{error:#}")),
        }
    }

    async fn stop(&self, gateway: &Gateway, is_lost: bool) {
        if is_lost {
            tracing::warn!("the lease ran out, and this node has lost the workspace");
            self.site.workspaces.set(&self.name, Standing::Starting);
            gateway.stop().await;
        } else {
            gateway.drain(self.site.grace).await;
            self.site.workspaces.set(&self.name, Standing::Starting);
        }
    }

    fn show(&self, mut standing: Standing, span: &tracing::Span) {
        match &mut standing {
            Standing::Broken(reason) => {
                self.site.host.secrets.scrub(reason);
                tracing::error!(parent: span, reason, "the workspace is not running");
            }
            Standing::Serving(_) if self.site.node.is_some() => tracing::info!(parent: span, "running on this node"),
            Standing::Serving(_) | Standing::Starting | Standing::Elsewhere(_) => {}
        }
        self.site.workspaces.set(&self.name, standing);
    }
}
