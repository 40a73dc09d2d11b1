//! The local files that a command runs, as they are right now.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    str,
};

use countersign_types::{Access, Digest, Script, Zone};
use sha2::{Digest as _, Sha256};

use crate::{ToolError, layout::View, paths};

/// Compiled programs are hashed but not shown, so the limit on an action's size does not bound them.
const MAX_HASHED_BYTES: u64 = 1 << 30;

/// Reads each script. Together with the `used` bytes of the command, their paths and texts must fit in `limit`.
pub(crate) fn read_all(view: View<'_>, files: &[PathBuf], mut used: u64, limit: u64) -> Result<Vec<Script>, ToolError> {
    let mut hashed = 0_u64;
    let scripts = files.iter().map(|path| {
        let mut script = Script { path: paths::text_of(path)?, digest: None, text: None };
        let zone = view.zone(path, Access::Read);
        if let Some(file) = open(path, zone) {
            hashed = hashed.saturating_add(file.metadata().map_or(0, |file| file.len()));
            if hashed > MAX_HASHED_BYTES {
                return Err(ToolError::ProgramsTooLarge(MAX_HASHED_BYTES));
            }
            let (digest, start) = hash(file, limit).map_err(|error| ToolError::Unreadable(error.kind()))?;
            script.digest = Some(digest);
            // The text goes on a card and into the record.
            if !matches!(zone, Zone::Notes | Zone::Secrets) {
                script.text = as_text(&start, start.len() as u64 > limit);
            }
        }
        used += (script.path.len() + script.text.as_ref().map_or(0, String::len)) as u64;
        if used > limit { Err(ToolError::ActionTooLarge(limit)) } else { Ok(script) }
    });
    scripts.collect()
}

/// What the sandbox hides from every command counts as missing.
fn open(path: &Path, zone: Zone) -> Option<File> {
    if matches!(zone, Zone::Gateway | Zone::OtherAgent) { None } else { paths::open_file(path).ok()? }
}

/// The digest of the whole file, and enough of its start to tell whether it is over `limit`.
fn hash(file: File, limit: u64) -> io::Result<(Digest, Vec<u8>)> {
    let (mut file, mut start) = (file.take(MAX_HASHED_BYTES), Vec::new());
    file.by_ref().take(limit.saturating_add(4)).read_to_end(&mut start)?;
    let (mut hasher, mut block) = (Sha256::new_with_prefix(&start), Vec::new());
    while file.by_ref().take(1 << 16).read_to_end(&mut block)? > 0 {
        hasher.update(&block);
        block.clear();
    }
    Ok((Digest(hasher.finalize().into()), start))
}

/// `cut` says that the bytes may end in the middle of a character.
fn as_text(bytes: &[u8], cut: bool) -> Option<String> {
    let is_text = match str::from_utf8(bytes) {
        Ok(_) => true,
        Err(error) => cut && error.error_len().is_none(),
    };
    (is_text && !bytes.contains(&0)).then(|| String::from_utf8_lossy(bytes).into())
}
