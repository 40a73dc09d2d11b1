//! The connected accounts as the store last had them, for the apps that use them.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use async_trait::async_trait;
use countersign_core::{Account, Connection, Event};
use countersign_tools::{Toolbox, Vault, secrets_in};
use countersign_types::{AgentName, Sealed};
use futures_util::future::join_all;
use serde_json::Value;

use crate::{Gateway, Secrets, gateway::Shared};

const STORE_RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Accounts {
    workspace: String,
    tokens: Mutex<HashMap<Connection, Sealed>>,
}

impl Accounts {
    pub(crate) fn new(workspace: String) -> Self {
        Self { workspace, tokens: Mutex::default() }
    }

    /// A token is scrubbed from everything before anything can use it.
    pub(crate) fn set(&self, accounts: Vec<Account>, keys: Vec<Sealed>, secrets: &Secrets) {
        let tokens = accounts.iter().flat_map(|account| secrets_in(&account.tokens));
        secrets.learn(&self.workspace, tokens.chain(keys.into_iter().map(|key| key.0.into())).collect());
        let tokens = accounts.into_iter().map(|account| (account.connection, account.tokens)).collect();
        *self.tokens() = tokens;
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<Connection, Sealed>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gateway {
    /// Each connected app's own list of its tools. One that does not answer is left out.
    pub async fn connected_apps(&self) -> BTreeMap<String, Value> {
        let connections: Vec<_> = self.shared.accounts.tokens().keys().cloned().collect();
        let list = async |Connection { agent, app }| {
            let listed = self.shared.crew(&agent)?.toolbox.list(&app).await;
            let listed =
                listed.inspect_err(|error| tracing::warn!(app, error, "an app did not list its tools")).ok()?;
            let mut listed = serde_json::to_string(&listed).ok()?;
            self.shared.secrets.scrub(&mut listed);
            Some((app, listed.parse().ok()?))
        };
        join_all(connections.into_iter().map(list)).await.into_iter().flatten().collect()
    }
}

/// Lets an agent's apps use its own sponsor's accounts, and no others.
pub(crate) fn lend(shared: &Arc<Shared>, agent: &AgentName, toolbox: &Toolbox) {
    toolbox.keep_accounts_in(Arc::new(AgentsVault { shared: Arc::downgrade(shared), agent: agent.clone() }));
}

struct AgentsVault {
    shared: Weak<Shared>,
    agent: AgentName,
}

impl AgentsVault {
    fn connection(&self, app: &str) -> Connection {
        Connection { agent: self.agent.clone(), app: app.into() }
    }
}

#[async_trait]
impl Vault for AgentsVault {
    fn account(&self, app: &str) -> Option<Sealed> {
        self.shared.upgrade()?.accounts.tokens().get(&self.connection(app)).cloned()
    }

    async fn account_to_refresh(&self, app: &str) -> Option<Sealed> {
        let held = self.shared.upgrade()?.tenure.guard(async { self.account(app) });
        held.await
    }

    /// The old refresh token may be void by now, so the new one waits out a failure of the store.
    async fn replace(&self, app: &str, old: Sealed, new: Option<Sealed>) {
        let event = || Event::Refreshed { connection: self.connection(app), old: old.clone(), new: new.clone() };
        while let Some(stored) = self.shared.upgrade().map(|shared| shared.mailbox.store(vec![event()]))
            && stored.await.is_err()
        {
            tokio::time::sleep(STORE_RETRY).await;
        }
    }
}

impl fmt::Debug for AgentsVault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentsVault").field("agent", &self.agent).finish_non_exhaustive()
    }
}
