//! The `read_file` tool.

use std::{
    io::{self, ErrorKind, Read},
    path::Path,
};

use countersign_types::{Access, Action, Clearance, Described, Effect, ToolOutput, Touch, Zone};

use crate::{
    ToolError,
    layout::View,
    paths::{self, Resolved},
};

pub(crate) fn describe(view: View<'_>, named: &str) -> Result<Described, ToolError> {
    let Resolved { path, .. } = view.layout.start().join(view.layout.expand_tilde(named).as_ref());
    Ok(Described {
        touches: vec![Touch { named: named.into(), access: Access::Read, zone: zone_of(view, &path) }],
        action: Action::Read { path: paths::text_of(&path)? },
        effect: Effect::Read,
        shell: None,
    })
}

fn zone_of(view: View<'_>, path: &Path) -> Zone {
    // It is the gateway that opens the file, so "self" is the gateway.
    if path.starts_with("/proc/self") || path.starts_with("/proc/thread-self") {
        return Zone::Gateway;
    }
    view.zone(path, Access::Read)
}

pub(crate) fn read(view: View<'_>, path: &Path, clearance: Clearance, limit: u64) -> Result<ToolOutput, ToolError> {
    if Resolved::of(path).path != path {
        return Err(ToolError::Changed);
    }
    // No sandbox stands around this read, so it keeps to what a sandbox would show.
    match zone_of(view, path) {
        Zone::Gateway | Zone::OtherAgent => return Err(ToolError::OffLimits),
        Zone::Notes if !clearance.notes => return Err(ToolError::OffLimits),
        _ => {}
    }
    let file = paths::open_file(path).map_err(|error| explain(&error))?.ok_or(ToolError::NotAFile)?;
    let mut bytes = Vec::new();
    // A file may grow, and those in /proc claim to be empty, so its stated size only allows an early refusal.
    if file.metadata().is_ok_and(|stated| stated.len() > limit)
        || file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| explain(&error))? as u64 > limit
    {
        return Err(ToolError::FileTooLarge(limit));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(ToolOutput::File { name, bytes: bytes.into() })
}

fn explain(error: &io::Error) -> ToolError {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => ToolError::NoSuchFile,
        ErrorKind::IsADirectory => ToolError::NotAFile,
        kind => ToolError::Unreadable(kind),
    }
}
