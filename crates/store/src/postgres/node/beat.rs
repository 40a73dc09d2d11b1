//! A node's heartbeat: renew the lease, remove the nodes that have not, and take or give up workspaces.
//!
//! A node's workspaces are its own for as long as its row is there. Renewing the row and removing it both lock it, so
//! a node that has renewed knows that nobody has taken them, however late it was.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::{Notify, mpsc, watch},
    time::sleep,
};
use tokio_postgres::{Row, types::Type};

use super::{Offer, Placement, Roster};
use crate::{
    StoreError,
    postgres::{
        Database, Lease, Tenure,
        lease::{Expiry, Hold},
        mark::Mark,
        pool::Pool,
        sharing::{NodeId, Owners, Peer, share},
    },
};

const BEAT: Duration = Duration::from_millis(500);
/// Short, so that a connection which has gone silent is replaced before the usual lease runs out.
const STATEMENT_DEADLINE: Duration = Duration::from_secs(6);

const ENROL: &str = "
    INSERT INTO countersign_nodes (process, origin, expires)
    VALUES ($1, $2, clock_timestamp() + make_interval(secs => $3)) RETURNING id";
const RENEW: &str =
    "UPDATE countersign_nodes SET expires = clock_timestamp() + make_interval(secs => $2) WHERE id = $1 RETURNING id";
const EVICT: &str =
    "DELETE FROM countersign_nodes WHERE id <> $1 AND (expires < clock_timestamp() OR process = ANY($2))";
const LEAVE: &str = "DELETE FROM countersign_nodes WHERE process = $1";
const OFFER: &str = "
    WITH added AS (
        INSERT INTO countersign_workspaces (name)
        SELECT unnest($2) EXCEPT SELECT name FROM countersign_workspaces ORDER BY 1 ON CONFLICT DO NOTHING
    )
    UPDATE countersign_nodes SET offers = $2 WHERE id = $1";
const PEERS: &str = "SELECT id, origin, offers FROM countersign_nodes";
const OWNERS: &str = "SELECT name, node FROM countersign_workspaces";
const TAKE: &str = "UPDATE countersign_workspaces SET node = $1 WHERE name = ANY($2) AND node IS NULL RETURNING name";
const GIVE_UP: &str = "UPDATE countersign_workspaces SET node = NULL WHERE name = ANY($2) AND node = $1";

pub(super) struct Heart {
    database: Database,
    connection: Pool,
    origin: Option<String>,
    lease: Duration,
    mark: Mark,
    offers: BTreeSet<String>,
    term: Option<Term>,
    roster: watch::Sender<Roster>,
    released: Arc<Notify>,
}

/// The life of one row. Dropping it ends every tenure that came from it, for good.
struct Term {
    node: NodeId,
    expiry: watch::Sender<Expiry>,
    holds: BTreeMap<String, Weak<Hold>>,
}

impl Heart {
    pub(super) fn new(
        database: Database,
        origin: Option<String>,
        lease: Duration,
        mark: Mark,
        roster: watch::Sender<Roster>,
    ) -> Self {
        let connection = Pool::new(database.0.address.clone(), 1, STATEMENT_DEADLINE);
        let (offers, term, released) = Default::default();
        Self { database, connection, origin, lease, mark, offers, term, roster, released }
    }

    pub(super) async fn run(mut self, mut offered: mpsc::UnboundedReceiver<Offer>) {
        let _left = loop {
            let _tried = tokio::select! {
                offer = offered.recv() => match offer {
                    Some((Some(offers), tried)) => {
                        self.offers = offers;
                        Some(tried)
                    }
                    leaving => break leaving,
                },
                () = self.released.notified() => None,
                () = sleep(BEAT.min(self.lease / 10)) => None,
            };
            if let Err(error) = self.beat().await {
                let trouble = Some(error.to_string());
                self.roster
                    .send_if_modified(|roster| std::mem::replace(&mut roster.trouble, trouble) != roster.trouble);
            }
        };
        self.term = None;
        self.connection.query(LEAVE, &[(&self.mark.name, Type::TEXT)]).await.ok();
        drop(self);
    }

    async fn beat(&mut self) -> Result<(), StoreError> {
        let node = self.renew().await?;
        self.change(EVICT, node, &self.mark.ended).await?;
        // If one was only a copy of a running node's mark, that node must be able to come back.
        self.mark.ended.clear();
        let mut peers = self.peers().await?;
        if let Some(own) = peers.get_mut(&node).filter(|own| own.offers != self.offers) {
            self.change(OFFER, node, &self.offers.iter().cloned().collect::<Vec<_>>()).await?;
            own.offers.clone_from(&self.offers);
        }
        let rows = self.connection.query(OWNERS, &[]).await?;
        let owners: Owners = rows.iter().map(|row| (row.get(0), row.get(1))).collect();

        let shares = share(&owners, &peers);
        let (mut own, mut wanted, mut surplus, mut placements) = (vec![], vec![], vec![], BTreeMap::new());
        for (name, owner) in &owners {
            match (*owner, shares.get(name.as_str()) == Some(&node)) {
                (Some(owner), _) if owner != node => {
                    let origin = peers.get(&owner).and_then(|peer| peer.origin.clone());
                    placements.extend(origin.map(|origin| (name.clone(), Placement::Elsewhere(origin))));
                }
                (Some(_), true) => own.push(name.clone()),
                (Some(_), false) if !self.is_in_use(name) => surplus.push(name.clone()),
                (None, true) => wanted.push(name.clone()),
                (_, false) => {}
            }
        }
        if !surplus.is_empty() {
            self.change(GIVE_UP, node, &surplus).await?;
        }
        if !wanted.is_empty() {
            own.extend(self.change(TAKE, node, &wanted).await?.iter().map(|row| row.get(0)));
        }
        placements.extend(own.into_iter().filter_map(|name| Some((name.clone(), Placement::Here(self.lease(name)?)))));
        let has_peers = peers.iter().any(|(&other, peer)| other != node && peer.origin.is_some());
        self.publish(Roster { placements, has_peers, trouble: None });
        Ok(())
    }

    async fn renew(&mut self) -> Result<NodeId, StoreError> {
        let (expiry, seconds) = (Expiry::after(self.lease), self.lease.as_secs_f64());
        if let Some(term) = &self.term {
            if !self.connection.query(RENEW, &[(&term.node, Type::INT8), (&seconds, Type::FLOAT8)]).await?.is_empty() {
                term.expiry.send_replace(expiry);
                return Ok(term.node);
            }
            self.term = None;
            self.publish(Roster::default());
        }
        let rows = self
            .connection
            .query(ENROL, &[(&self.mark.name, Type::TEXT), (&self.origin, Type::TEXT), (&seconds, Type::FLOAT8)])
            .await?;
        let node = rows.first().ok_or(StoreError::Fenced)?.get(0);
        self.term = Some(Term { node, expiry: watch::Sender::new(expiry), holds: BTreeMap::new() });
        Ok(node)
    }

    async fn change(&self, statement: &str, node: NodeId, names: &[String]) -> Result<Vec<Row>, StoreError> {
        self.connection.query(statement, &[(&node, Type::INT8), (&names, Type::TEXT_ARRAY)]).await
    }

    async fn peers(&self) -> Result<BTreeMap<NodeId, Peer>, StoreError> {
        let rows = self.connection.query(PEERS, &[]).await?;
        let peer = |origin, offers: Vec<String>| Peer { origin, offers: offers.into_iter().collect() };
        Ok(rows.iter().map(|row| (row.get(0), peer(row.get(1), row.get(2)))).collect())
    }

    fn is_in_use(&self, workspace: &str) -> bool {
        self.term.as_ref().and_then(|term| term.holds.get(workspace)).is_some_and(|hold| hold.strong_count() > 0)
    }

    fn lease(&mut self, workspace: String) -> Option<Lease> {
        let Term { node, expiry, holds } = self.term.as_mut()?;
        let known = holds.entry(workspace.clone()).or_default();
        let hold = known.upgrade().unwrap_or_else(|| {
            let (database, released) = (self.database.clone(), Arc::clone(&self.released));
            Arc::new(Hold { database, workspace, node: *node, tenure: Tenure(Some(expiry.subscribe())), released })
        });
        *known = Arc::downgrade(&hold);
        Some(Lease(hold))
    }

    fn publish(&self, new: Roster) {
        self.roster.send_if_modified(|roster| std::mem::replace(roster, new) != *roster);
    }
}
