//! The tables, and how they came to be.

use super::pool::Pool;
use crate::StoreError;

/// The schema's version is how many of these have run. One that has been released is never changed.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE countersign_nodes (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        process text NOT NULL,
        origin text,
        offers text[] NOT NULL DEFAULT '{}',
        expires timestamptz NOT NULL
    );
    CREATE TABLE countersign_workspaces (
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name text NOT NULL UNIQUE,
        node bigint REFERENCES countersign_nodes ON DELETE SET NULL,
        fence bigint NOT NULL DEFAULT 0
    );
    CREATE TABLE countersign_records (
        workspace integer,
        key bytea,
        value bytea NOT NULL,
        PRIMARY KEY (workspace, key)
    );"];

/// Nodes that start together take turns, and each step is whole or not there.
pub(super) async fn migrate(pool: &Pool) -> Result<(), StoreError> {
    for (before, migration) in MIGRATIONS.iter().enumerate() {
        let step = format!(
            "DO $$ BEGIN
                PERFORM pg_advisory_xact_lock(hashtext('countersign_schema'));
                CREATE TABLE IF NOT EXISTS countersign_schema (version integer PRIMARY KEY);
                IF (SELECT coalesce(max(version), 0) FROM countersign_schema) = {before} THEN
                    {migration}
                    INSERT INTO countersign_schema VALUES ({before} + 1);
                END IF;
            END $$"
        );
        pool.query(&step, &[]).await?;
    }
    let rows = pool.query("SELECT max(version) FROM countersign_schema", &[]).await?;
    let found: i32 = rows.first().map_or(0, |row| row.get(0));
    if usize::try_from(found) == Ok(MIGRATIONS.len()) { Ok(()) } else { Err(StoreError::NewerSchema(found)) }
}
