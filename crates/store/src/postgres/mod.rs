//! The store for several machines: one PostgreSQL database that holds every workspace.

mod address;
mod lease;
mod mark;
mod node;
mod pool;
mod records;
mod schema;
mod sharing;
mod tls;

use std::{fmt, path::Path, sync::Arc, thread, time::Duration};

use tokio::{
    runtime::{Builder, Handle},
    sync::oneshot,
};

use self::{address::Address, pool::Pool};
pub use self::{
    lease::{Lease, Tenure},
    node::{Node, Placement, Roster},
    records::PostgresStore,
};
use crate::StoreError;

/// However many workspaces there are. A node has one more, so that no queue of commits delays its lease.
const CONNECTIONS: usize = 8;
const STATEMENT_DEADLINE: Duration = Duration::from_secs(25);
const VISITORS_LEASE: Duration = Duration::from_secs(30);

/// Clones share their connections, which run on a thread of their own.
#[derive(Clone)]
pub struct Database(Arc<Shared>);

struct Shared {
    address: Address,
    pool: Pool,
    runtime: Handle,
    _ends_thread: oneshot::Sender<()>,
}

impl Database {
    /// Connects, and brings the tables up to date. It blocks.
    pub fn connect(url: &str) -> Result<Self, StoreError> {
        let address = Address::parse(url)?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (ends_thread, ended) = oneshot::channel();
        let pool = Pool::new(address.clone(), CONNECTIONS, STATEMENT_DEADLINE);
        let shared = Shared { address, pool, runtime: runtime.handle().clone(), _ends_thread: ends_thread };
        thread::Builder::new().name("database".into()).spawn(move || runtime.block_on(ended))?;
        shared.runtime.block_on(schema::migrate(&shared.pool))?;
        Ok(Self(Arc::new(shared)))
    }

    pub fn password(&self) -> Option<String> {
        self.0.address.password()
    }

    /// Every workspace that a node has ever offered to run. It blocks.
    pub fn workspaces(&self) -> Result<Vec<String>, StoreError> {
        let rows = self.0.runtime.block_on(self.0.pool.query("SELECT name FROM countersign_workspaces", &[]))?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    /// Takes one workspace for as long as the store is kept, unless a node has it. It blocks.
    pub fn borrow(&self, workspace: &str, data_dir: &Path) -> Result<PostgresStore, StoreError> {
        let visitor = Node::join(self, None, VISITORS_LEASE, data_dir)?;
        self.0.runtime.block_on(visitor.offer([workspace.into()].into()));
        let roster = visitor.roster().borrow().clone();
        match (roster.placement(workspace), roster.trouble) {
            (Placement::Here(lease), _) => Ok(lease.open()?.keeping(visitor)),
            (_, Some(trouble)) => Err(StoreError::Database(trouble)),
            (_, None) => Err(StoreError::Leased),
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}
