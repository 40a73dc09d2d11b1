//! A few connections, each made when it is first needed and dropped at its first error.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::{sync::Semaphore, time::timeout};
use tokio_postgres::{
    Row,
    types::{ToSql, Type},
};

use super::address::{Address, Connection};
use crate::StoreError;

pub(super) struct Pool {
    address: Address,
    idle: Mutex<Vec<Connection>>,
    places: Semaphore,
    deadline: Duration,
}

impl Pool {
    pub(super) fn new(address: Address, size: usize, deadline: Duration) -> Self {
        Self { address, idle: Mutex::default(), places: Semaphore::new(size), deadline }
    }

    /// One round trip, and a transaction by itself: a process that freezes leaves no lock held.
    pub(super) async fn query(
        &self,
        statement: &str,
        values: &[(&(dyn ToSql + Sync), Type)],
    ) -> Result<Vec<Row>, StoreError> {
        let attempt = async {
            let _place = self.places.acquire().await;
            let idle = std::iter::from_fn(|| self.idle().pop()).find(|idle| !idle.client.is_closed());
            let connection = if let Some(idle) = idle { idle } else { self.address.connect().await? };
            let rows = connection.client.query_typed(statement, values).await.map_err(StoreError::from_postgres)?;
            self.idle().push(connection);
            Ok(rows)
        };
        let result = timeout(self.deadline, attempt).await;
        // Whatever broke this connection has likely broken the others.
        result
            .unwrap_or_else(|_| Err(StoreError::Database("it did not answer in time".into())))
            .inspect_err(|_| self.idle().clear())
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
