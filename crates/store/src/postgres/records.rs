//! One workspace's records, behind its fence.

use std::ops::Range;

use tokio_postgres::{
    Row,
    types::{ToSql, Type},
};

use super::{Lease, Node};
use crate::{Batch, Entry, Store, StoreError};

/// It waits for a commit in flight, and shuts out any that an earlier opening has yet to make.
const RAISE_FENCE: &str =
    "UPDATE countersign_workspaces SET fence = fence + 1 WHERE name = $1 AND node = $2 RETURNING id, fence";
const GET: &str = "SELECT value FROM countersign_records WHERE workspace = $1 AND key = $2";
const SCAN: &str =
    "SELECT key, value FROM countersign_records WHERE workspace = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4";
const COMMIT: &str = "
    WITH owned AS (
        SELECT id FROM countersign_workspaces WHERE id = $1 AND fence = $2 AND node = $3 FOR SHARE
    ), removed AS (
        DELETE FROM countersign_records WHERE workspace = $1 AND key = ANY($4) AND EXISTS (SELECT FROM owned)
    ), written AS (
        INSERT INTO countersign_records SELECT id, key, value FROM owned, unnest($5, $6) AS put (key, value)
        ON CONFLICT (workspace, key) DO UPDATE SET value = excluded.value
    )
    SELECT id FROM owned";

#[derive(Debug)]
pub struct PostgresStore {
    lease: Lease,
    workspace: i32,
    fence: i64,
    /// The node that was made for this store alone.
    visitor: Option<Node>,
}

impl Lease {
    /// Blocks. From then on no store that was opened earlier can commit, on this node or any other.
    pub fn open(&self) -> Result<PostgresStore, StoreError> {
        let rows = self.query(RAISE_FENCE, &[(&self.0.workspace, Type::TEXT), (&self.0.node, Type::INT8)])?;
        let row = rows.first().ok_or(StoreError::Fenced)?;
        Ok(PostgresStore { lease: self.clone(), workspace: row.get(0), fence: row.get(1), visitor: None })
    }

    fn query(&self, statement: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Result<Vec<Row>, StoreError> {
        let database = &self.0.database.0;
        database.runtime.block_on(database.pool.query(statement, values))
    }
}

impl PostgresStore {
    pub(super) fn keeping(mut self, visitor: Node) -> Self {
        self.visitor = Some(visitor);
        self
    }
}

impl Store for PostgresStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let rows = self.lease.query(GET, &[(&self.workspace, Type::INT4), (&key, Type::BYTEA)])?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    fn scan(&self, Range { start, end }: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, StoreError> {
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let rows = self.lease.query(
            SCAN,
            &[(&self.workspace, Type::INT4), (&start, Type::BYTEA), (&end, Type::BYTEA), (&limit, Type::INT8)],
        )?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }

    fn commit(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let removed: Vec<_> = batch.iter().filter_map(|(key, value)| value.is_none().then_some(key)).collect();
        let (keys, values): (Vec<_>, Vec<_>) =
            batch.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))).unzip();
        let owned = self.lease.query(
            COMMIT,
            &[
                (&self.workspace, Type::INT4),
                (&self.fence, Type::INT8),
                (&self.lease.0.node, Type::INT8),
                (&removed, Type::BYTEA_ARRAY),
                (&keys, Type::BYTEA_ARRAY),
                (&values, Type::BYTEA_ARRAY),
            ],
        )?;
        if owned.is_empty() { Err(StoreError::Fenced) } else { Ok(()) }
    }
}

impl Drop for PostgresStore {
    fn drop(&mut self) {
        if let Some(visitor) = &self.visitor {
            self.lease.0.database.0.runtime.block_on(visitor.leave());
        }
    }
}
