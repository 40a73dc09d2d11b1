//! Keeping the instructions unchanged where the sandbox cannot: by copying them first, and putting them back after.

mod snapshot;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use self::snapshot::Snapshot;
use crate::ToolError;

/// Shared by all of an agent's commands, so that one never takes what another has changed for the original.
#[derive(Debug, Default)]
pub(crate) struct Custody(Mutex<Ledger>);

#[derive(Debug, Default)]
struct Ledger {
    /// How many commands are running for someone other than the sponsor.
    others: usize,
    /// What each path should hold. Empty while none of those commands runs.
    originals: BTreeMap<PathBuf, Snapshot>,
    /// The paths that the sponsor's running commands name, once for each command.
    lent: Vec<PathBuf>,
}

/// One running command.
pub(crate) struct Visit<'a> {
    custody: &'a Custody,
    /// `None` if it is not the sponsor's.
    borrowed: Option<Vec<PathBuf>>,
}

impl Custody {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Undoes what running commands have changed so far, and says what that was.
    pub(crate) fn put_back(&self) -> Vec<String> {
        self.ledger().put_back()
    }

    /// Nothing shows who changed a file, so a change is the sponsor's if the text of their action names that file.
    pub(crate) fn admit_sponsor(&self, paths: &BTreeSet<PathBuf>, texts: &[&str]) -> Visit<'_> {
        let is_named = |path: &&PathBuf| {
            path.file_name().is_some_and(|name| texts.iter().any(|text| text.contains(&*name.to_string_lossy())))
        };
        let borrowed: Vec<_> = paths.iter().filter(is_named).cloned().collect();
        self.ledger().lent.extend_from_slice(&borrowed);
        Visit { custody: self, borrowed: Some(borrowed) }
    }

    pub(crate) fn admit_other(&self, paths: &BTreeSet<PathBuf>) -> Result<Visit<'_>, ToolError> {
        let mut ledger = self.ledger();
        let new = paths.iter().filter(|path| !ledger.originals.contains_key(*path)).map(|path| {
            let snapshot = Snapshot::take(path).map_err(|error| {
                tracing::warn!(path = %path.display(), %error, "cannot copy an instruction file");
                ToolError::InstructionsUnprotected
            });
            Ok((path.clone(), snapshot?))
        });
        let new: Vec<_> = new.collect::<Result<_, ToolError>>()?;
        ledger.originals.extend(new);
        ledger.others += 1;
        Ok(Visit { custody: self, borrowed: None })
    }
}

impl Visit<'_> {
    /// Call this once the command is over. It says what had to be undone.
    pub(crate) fn leave(self) -> Vec<String> {
        let mut ledger = self.custody.ledger();
        let remarks = ledger.put_back();
        match self.borrowed {
            Some(paths) => paths.into_iter().for_each(|path| ledger.take_back(path)),
            None => ledger.others -= 1,
        }
        if ledger.others == 0 {
            ledger.originals.clear();
        }
        remarks
    }
}

impl Ledger {
    /// Accepts what the sponsor has made of a path.
    fn take_back(&mut self, path: PathBuf) {
        if let Some(index) = self.lent.iter().position(|lent| *lent == path) {
            self.lent.swap_remove(index);
        }
        if self.others > 0 {
            match Snapshot::take(&path) {
                Ok(snapshot) => self.originals.insert(path, snapshot),
                Err(_) => self.originals.remove(&path),
            };
        }
    }

    fn put_back(&self) -> Vec<String> {
        let held = self.originals.iter().filter(|(path, _)| !self.lent.contains(path));
        let changed = held.filter(|(path, original)| Snapshot::take(path).ok().as_ref() != Some(original));
        let remarks = changed.map(|(path, original)| {
            let name = path.file_name().unwrap_or_default().display();
            match original.restore(path) {
                Ok(()) => {
                    tracing::warn!(path = %path.display(), "undid a change to an instruction file");
                    format!("[Only the sponsor may change {name}, so a change to it was undone.]")
                }
                Err(error) => {
                    tracing::error!(path = %path.display(), %error, "cannot undo a change to an instruction file");
                    format!("[Only the sponsor may change {name}, but a change to it could not be undone.]")
                }
            }
        });
        remarks.collect()
    }
}
