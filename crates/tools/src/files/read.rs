//! The `read_file` tool.

use std::{fs::File, io::Read, path::Path};

use countersign_types::ToolOutput;

use crate::{ToolError, paths};

pub(super) fn read(path: &Path, lines: Option<(usize, usize)>, limit: u64) -> Result<ToolOutput, ToolError> {
    let mut bytes = contents(path, limit)?;
    if let Some((first, last)) = lines {
        let wanted = bytes.split_inclusive(|byte| *byte == b'\n').take(last).skip(first.saturating_sub(1));
        bytes = wanted.flatten().copied().collect();
        if bytes.is_empty() && first > 1 {
            return Err(ToolError::NoSuchLine);
        }
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(ToolOutput::File { name, bytes: bytes.into() })
}

pub(super) fn contents(path: &Path, limit: u64) -> Result<Vec<u8>, ToolError> {
    let file = paths::open_file(path).map_err(|error| ToolError::reading(&error))?;
    whole(file.ok_or(ToolError::NotAFile)?, limit)
}

pub(super) fn whole(file: File, limit: u64) -> Result<Vec<u8>, ToolError> {
    let mut bytes = Vec::new();
    // A file may grow, and those in /proc claim to be empty, so its stated size only allows an early refusal.
    if file.metadata().is_ok_and(|stated| stated.len() > limit) {
        return Err(ToolError::FileTooLarge(limit));
    }
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| ToolError::reading(&error))?;
    if bytes.len() as u64 > limit { Err(ToolError::FileTooLarge(limit)) } else { Ok(bytes) }
}
