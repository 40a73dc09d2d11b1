//! What can go wrong with a store, in words for its admin.

use std::{
    error::Error,
    io::{self, ErrorKind},
    path::PathBuf,
};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk that holds the store is full; free some space on it")]
    Full,
    #[error(
        "the store in {} is in use by another gateway; stop that one, or give this one its own data folder",
        .0.display()
    )]
    Locked(PathBuf),
    #[error("the store is damaged ({0}); keep a copy of its folder, and restore it from a backup")]
    Damaged(String),
    #[error("the store cannot be read or written: {0}")]
    Io(io::Error),
    #[error("the database's URL cannot be used: {0}")]
    Address(String),
    #[error("the database cannot be used: {0}")]
    Database(String),
    #[error("the database has schema {0}, which is newer than this release knows: upgrade Countersign")]
    NewerSchema(i32),
    #[error("the workspace is in use by another gateway; stop that one, or go through its API")]
    Leased,
    #[error("another node has taken the workspace over")]
    Fenced,
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Io(error),
        }
    }
}

impl StoreError {
    /// The server's details are left out, since they can quote a record.
    #[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
    pub(crate) fn from_postgres(error: tokio_postgres::Error) -> Self {
        Self::Database(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().into(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }

    /// Not a `From`, which would put a sled type in this crate's interface.
    pub(crate) fn from_sled(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => error.into(),
            sled::Error::Corruption { .. } => Self::Damaged("its files fail their checks".into()),
            other => Self::Io(io::Error::other(other.to_string())),
        }
    }
}
