//! All the workspaces of one process: starting them, bringing them in line with their files, and stopping them.

mod keeper;
mod reload;
mod site;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use anyhow::bail;
use countersign_server::{Reloaded, Standing};
use countersign_store::{Placement, Roster};
use futures_util::future::join_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
    time::timeout,
};

use self::keeper::{Keeper, Order};
pub(crate) use self::site::Site;
use crate::config::{Recipe, Survey};

/// A store, a few sockets, and room for a command.
const FILES_PER_WORKSPACE: u64 = 32;
const SPARE_FILES: u64 = 1024;
/// For another node to take what this one has given up, so that the requests which wait here can follow.
const HAND_OVER: Duration = Duration::from_secs(3);
const STOPPING: &str = "the gateway is stopping";

pub(crate) struct Fleet {
    site: Arc<Site>,
    members: BTreeMap<String, Member>,
    /// The workspaces whose file has never been good, and what is wrong with it.
    misfits: BTreeMap<String, String>,
}

struct Member {
    recipe: Arc<Recipe>,
    orders: mpsc::UnboundedSender<Order>,
    keeper: JoinHandle<()>,
}

impl Member {
    fn enlist(name: &str, recipe: Arc<Recipe>, site: &Arc<Site>) -> Self {
        let (orders, received) = mpsc::unbounded_channel();
        site.workspaces.set(name, Standing::Starting);
        let keeper = tokio::spawn(Keeper { name: name.into(), site: Arc::clone(site), orders: received }.run());
        Self { recipe, orders, keeper }
    }

    /// Starts the workspace on its recipe, draining it first if it runs.
    async fn start(&self) -> Result<(), String> {
        let (report, started) = oneshot::channel();
        self.orders.send(Order { recipe: Arc::clone(&self.recipe), report: Some(report) }).ok();
        started.await.unwrap_or_else(|_| Err("it met a bug: restart the gateway".into()))
    }

    async fn dismiss(self) {
        drop(self.orders);
        self.keeper.await.ok();
    }
}

impl Fleet {
    /// Returns once every workspace has had a try. It fails only if they all have.
    pub(crate) async fn start(site: Arc<Site>, survey: Survey) -> anyhow::Result<Self> {
        let wanted = survey.workspaces.len();
        let mut fleet = Self { site, members: BTreeMap::new(), misfits: BTreeMap::new() };
        fleet.site.workspaces.set_phase(Some("the gateway is starting"));
        let Reloaded { failed, .. } = fleet.apply(survey).await;
        if failed.len() == wanted {
            fleet.stop().await;
            let reasons: Vec<_> =
                failed.iter().map(|(name, why)| format!("the workspace {name} cannot start: {why}")).collect();
            bail!(reasons.join("\n"));
        }
        fleet.site.workspaces.set_phase(None);
        Ok(fleet)
    }

    /// Drains every workspace, and leaves them to the other nodes.
    pub(crate) async fn stop(self) {
        let Self { site, members, .. } = self;
        site.workspaces.set_phase(Some(STOPPING));
        let names: Vec<_> = members.keys().cloned().collect();
        tokio::join!(join_all(members.into_values().map(Member::dismiss)), site.offer(BTreeSet::new()));
        let mut roster = Roster::default();
        if let Some(node) = &site.node {
            let is_settled = |roster: &Roster| {
                !roster.has_peers || names.iter().all(|name| matches!(roster.placement(name), Placement::Elsewhere(_)))
            };
            timeout(HAND_OVER, node.roster().wait_for(is_settled)).await.ok();
            roster.clone_from(&node.roster().borrow());
        }
        for name in &names {
            site.workspaces.set(
                name,
                match roster.placement(name) {
                    Placement::Elsewhere(owner) => Standing::Elsewhere(owner),
                    Placement::Here(_) | Placement::Vacant => Standing::Broken(STOPPING.into()),
                },
            );
        }
        site.leave().await;
    }
}

/// The usual limit of 1,024 is too low for a few hundred workspaces.
fn allow_files_for(workspaces: usize) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = (SPARE_FILES + FILES_PER_WORKSPACE * workspaces as u64).min(maximum.unwrap_or(u64::MAX));
    if current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).ok();
    }
}
