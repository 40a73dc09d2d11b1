//! Whether a store is one that this release may use.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    table::{Name, Table},
};

/// The version of everything in the tables. Each has a fixture in `tests/formats`.
pub const FORMAT: u32 = 1;
const STORED: Table<(), u32> = Table::new(Name::Format);
pub(crate) const RESTORE: Table<(), Restore> = Table::new(Name::Restore);

/// How far the store's last restore has come.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Restore {
    Unfinished,
    /// The next start must deal with whatever was under way when the backup was taken.
    Unsettled {
        taken_at: Timestamp,
    },
    Settled,
}

#[derive(Debug, thiserror::Error)]
pub enum UnfitStore {
    #[error("the store has format {0}, and this release knows only format {FORMAT}: upgrade Countersign")]
    Newer(u32),
    #[error("a restore of this workspace was interrupted: run `countersign restore --replace` again")]
    HalfRestored,
}

pub(crate) fn check(records: &mut dyn Records) -> Result<(), UnfitStore> {
    // The format comes first, since a newer release may write anything else differently.
    let format = STORED.get(records, &());
    vet(format, None)?;
    vet(format, RESTORE.get(records, &()).as_ref())
}

pub(crate) fn vet(format: Option<u32>, restore: Option<&Restore>) -> Result<(), UnfitStore> {
    match (format, restore) {
        (Some(format), _) if format > FORMAT => Err(UnfitStore::Newer(format)),
        (_, Some(Restore::Unfinished)) => Err(UnfitStore::HalfRestored),
        _ => Ok(()),
    }
}

pub(crate) fn stamp(records: &mut dyn Records) {
    STORED.put(records, &(), &FORMAT);
}
