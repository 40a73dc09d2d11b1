//! Codex's `apply_patch`, where one write or one edit says all that a patch does.

use std::path::Path;

use countersign_types::ToolCall;
use serde_json::json;

/// `None` for several files or hunks, a move, a deletion, an anchor, or anything else that is not understood.
pub(super) fn as_call(text: &str, cwd: &Path) -> Option<ToolCall> {
    let body = text.trim_end().strip_prefix("*** Begin Patch\n")?.strip_suffix("\n*** End Patch")?;
    let (heading, lines) = body.split_once('\n')?;
    // Codex trims a line before it looks for a heading, so an indented one could pass here for context.
    if lines.lines().any(|line| line.trim_start().starts_with("***")) {
        return None;
    }
    if let Some(path) = heading.trim_end().strip_prefix("*** Add File: ") {
        let args = json!({ "path": cwd.join(path), "content": side(lines, &['+'], &[])? });
        return Some(ToolCall { tool: ToolCall::WRITE_FILE.into(), args });
    }
    let path = heading.trim_end().strip_prefix("*** Update File: ")?;
    let hunk = lines.strip_prefix("@@\n").unwrap_or(lines);
    let (old, new) = (side(hunk, &[' ', '-'], &['+'])?, side(hunk, &[' ', '+'], &['-'])?);
    let args = json!({ "path": cwd.join(path), "old": old, "new": new });
    (!old.is_empty()).then(|| ToolCall { tool: ToolCall::EDIT_FILE.into(), args })
}

/// The lines with a mark in `kept`, without it. `None` if any line has neither kind of mark.
fn side(lines: &str, kept: &[char], skipped: &[char]) -> Option<String> {
    let wanted = lines.split('\n').filter(|line| !line.starts_with(skipped));
    wanted.map(|line| line.strip_prefix(kept).map(|text| format!("{text}\n"))).collect()
}
