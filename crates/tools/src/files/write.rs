//! The `write_file` and `edit_file` tools.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, ErrorKind, Write},
    os::{
        fd::OwnedFd,
        unix::fs::{MetadataExt, fchown},
    },
    path::Path,
    process,
    sync::PoisonError,
    time::UNIX_EPOCH,
};

use countersign_types::{Change, ToolOutput, Zone};
use rustix::fs::{self, AtFlags, Mode, OFlags};

use super::{Spot, read};
use crate::{
    ToolError,
    paths::{self, NO_LINK},
    sandbox::{Level, Policy},
    toolbox::Tools,
};

pub(super) fn apply(tools: &Tools, spot: &Spot<'_>, change: &Change) -> Result<ToolOutput, ToolError> {
    let _alone = tools.editing.lock().unwrap_or_else(PoisonError::into_inner);
    if !matches!(spot.zone, Zone::Instructions | Zone::Notes) {
        return make(spot, change, tools.limits.file_bytes);
    }
    // Only the sponsor gets this far, and a teammate's running command must not have their change undone.
    tools.custody.put_back();
    let policy = Policy::new(spot.view, spot.clearance, &Level::Off);
    let visit = tools.custody.admit_sponsor(policy.protectable(), &[&spot.path.to_string_lossy()]);
    let outcome = make(spot, change, tools.limits.file_bytes);
    visit.leave();
    outcome
}

fn make(spot: &Spot<'_>, change: &Change, limit: u64) -> Result<ToolOutput, ToolError> {
    let report = match change {
        Change::Content(content) => {
            store(spot, content)?;
            format!("Wrote {} bytes.", content.len())
        }
        Change::Replace { old, new, all } => {
            let (text, count) = replaced(spot.path, old, new, *all, limit)?;
            store(spot, &text)?;
            format!("Replaced {count} {}.", if count == 1 { "match" } else { "matches" })
        }
    };
    Ok(ToolOutput::Text(report))
}

fn replaced(path: &Path, old: &str, new: &str, all: bool, limit: u64) -> Result<(String, usize), ToolError> {
    let text = String::from_utf8(read::contents(path, limit)?).map_err(|_| ToolError::NotText)?;
    let count = text.matches(old).count();
    if count == 0 {
        return Err(ToolError::NoMatch);
    }
    // Unlike the count, this also sees matches that overlap.
    if !all && text.find(old) != text.rfind(old) {
        return Err(ToolError::ManyMatches);
    }
    if (text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())) as u64 > limit {
        return Err(ToolError::FileTooLarge(limit));
    }
    Ok((text.replace(old, new), count))
}

fn store(spot: &Spot<'_>, content: &str) -> Result<(), ToolError> {
    let unwritable = |error: io::Error| ToolError::Unwritable(error.kind());
    let (folder, name) = paths::make_parent(spot.path).map_err(unwritable)?;
    let existing = match paths::open_file_in(&folder, &name) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => found.map_err(unwritable)?.ok_or(ToolError::NotAFile).map(Some)?,
    };
    // A rename would go through on a read-only file, so the file's own mode is put to the test.
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | NO_LINK;
    let existing = existing.map(|_| fs::openat(&folder, &name, flags, Mode::empty()).map(File::from)).transpose();
    let stored = match existing.map_err(|error| unwritable(error.into()))? {
        // Running sandboxes cover the file that is there, and would not cover one that took its place.
        Some(file) if matches!(spot.zone, Zone::Instructions | Zone::Notes) => fill(&file, content),
        existing => {
            let mode = Mode::from_raw_mode(if spot.zone == Zone::Notes { 0o600 } else { 0o666 });
            replace(&folder, &name, existing.as_ref(), mode, content)
        }
    };
    stored.map_err(unwritable)
}

fn fill(mut file: &File, content: &str) -> io::Result<()> {
    file.write_all(content.as_bytes())?;
    file.set_len(content.len() as u64)?;
    file.sync_data()
}

/// A reader sees the old content or the new, and never a part of either.
fn replace(folder: &OwnedFd, name: &OsStr, old: Option<&File>, new_mode: Mode, content: &str) -> io::Result<()> {
    let draft_name = format!(".countersign-{}-{}", process::id(), UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    let draft = paths::create_in(folder, draft_name.as_ref(), if old.is_some() { Mode::empty() } else { new_mode })?;
    let finish = || {
        if let Some(old) = old.map(File::metadata).transpose()? {
            // Only root may give a file away, and anyone else's write should go through all the same.
            fchown(&draft, Some(old.uid()), Some(old.gid())).ok();
            draft.set_permissions(old.permissions())?;
        }
        fill(&draft, content)?;
        Ok(fs::renameat(folder, &draft_name, folder, name)?)
    };
    finish().inspect_err(|_| {
        fs::unlinkat(folder, &draft_name, AtFlags::empty()).ok();
    })
}
