//! The `list_files` and `search_files` tools.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::Path,
    time::{Duration, Instant},
};

use countersign_types::{ToolOutput, Zone};
use regex::bytes::{Regex, RegexBuilder};
use rustix::fs::{self, AtFlags, Dir, FileType};

use super::{Spot, read};
use crate::{Limits, ToolError, paths, paths::Resolved};

const MOST_LINES: usize = 1000;
const MOST_ENTRIES: usize = 100_000;
const MOST_DEPTH: usize = 64;
/// Nothing can interrupt a search, so it keeps its own time, and gives the pattern only so much of a line.
const SEARCH_TIME: Duration = Duration::from_secs(20);
const LINE_BYTES_SEARCHED: usize = 16 << 10;
const PATTERN_BYTES: usize = 1000;
const COMPILED_BYTES: usize = 1 << 20;
/// A longer line is named and not quoted, since a cut could leave a part of a secret that would not be recognised.
const QUOTED_BYTES: usize = 1000;
/// What a search enters only when it starts there.
const PASSED_OVER: [&str; 5] = [".git", "node_modules", "/dev", "/proc", "/sys"];

pub(super) fn list(spot: &Spot<'_>, limits: Limits) -> Result<ToolOutput, ToolError> {
    let mut findings = Findings::new(limits);
    let folder = open(spot.path).map_err(|error| match error.kind() {
        io::ErrorKind::NotADirectory => ToolError::Arguments("the path of a folder"),
        _ => ToolError::reading(&error),
    })?;
    for name in findings.names_in(&folder).map_err(|error| ToolError::reading(&error))? {
        let Ok(found) = fs::statat(&folder, &name, AtFlags::SYMLINK_NOFOLLOW) else { continue };
        let (path, shown) = (spot.path.join(&name), shown(name.as_ref()));
        if spot.sees(&path).is_some() {
            match FileType::from_raw_mode(found.st_mode) {
                FileType::Directory => findings.add(format!("{shown}/")),
                FileType::Symlink if spot.sees(&Resolved::of(&path).path).is_none() => {}
                FileType::Symlink => findings.add(format!("{shown} (link)")),
                _ => findings.add(format!("{shown} ({} bytes)", found.st_size)),
            }
        }
    }
    Ok(findings.into_output("The folder is empty."))
}

fn compile(pattern: &str) -> Result<Regex, ToolError> {
    let compiled =
        (pattern.len() <= PATTERN_BYTES).then(|| RegexBuilder::new(pattern).size_limit(COMPILED_BYTES).build());
    compiled.and_then(Result::ok).ok_or(ToolError::BadPattern)
}

pub(super) fn search(spot: &Spot<'_>, pattern: &str, limits: Limits) -> Result<ToolOutput, ToolError> {
    let deadline = Instant::now() + SEARCH_TIME;
    let mut search = Search { spot, pattern: compile(pattern)?, limits, deadline, findings: Findings::new(limits) };
    match open(spot.path) {
        Ok(folder) => search.folder(&folder, spot.path, 0),
        Err(_) => search.text(spot.path, &read::contents(spot.path, limits.file_bytes)?),
    }
    Ok(search.findings.into_output("Nothing matches."))
}

struct Search<'a> {
    spot: &'a Spot<'a>,
    pattern: Regex,
    limits: Limits,
    deadline: Instant,
    findings: Findings,
}

impl Search<'_> {
    /// Links, and whatever cannot be opened, are passed over.
    fn folder(&mut self, folder: &OwnedFd, at: &Path, depth: usize) {
        for name in self.findings.names_in(folder).unwrap_or_default() {
            let path = at.join(&name);
            if self.must_stop() {
                return;
            }
            if !self.enters(&path) {
                continue;
            }
            if let Ok(inner) = paths::open_folder(folder, &name) {
                if depth < MOST_DEPTH {
                    self.folder(&inner, &path, depth + 1);
                }
            } else if let Ok(Some(file)) = paths::open_file_in(folder, &name) {
                self.text(&path, &read::whole(file, self.limits.file_bytes).unwrap_or_default());
            }
        }
    }

    /// Even the sponsor's search leaves secrets out, unless it is pointed at them.
    fn enters(&self, path: &Path) -> bool {
        !PASSED_OVER.iter().any(|passed| path.ends_with(passed))
            && self.spot.sees(path).is_some_and(|zone| zone != Zone::Secrets || zone == self.spot.zone)
    }

    fn must_stop(&mut self) -> bool {
        self.findings.is_full |= Instant::now() > self.deadline;
        self.findings.is_full
    }

    fn text(&mut self, path: &Path, bytes: &[u8]) {
        if bytes.contains(&0) {
            return;
        }
        let name = shown(path.strip_prefix(&self.spot.view.layout.folder).unwrap_or(path));
        for (line, number) in bytes.split_inclusive(|byte| *byte == b'\n').map(without_ending).zip(1_usize..) {
            if self.must_stop() {
                return;
            }
            if self.pattern.is_match(line.get(..LINE_BYTES_SEARCHED).unwrap_or(line)) {
                let quoted =
                    if line.len() > QUOTED_BYTES { "[a long line]".into() } else { String::from_utf8_lossy(line) };
                self.findings.add(format!("{name}:{number}: {quoted}"));
            }
        }
    }
}

/// The lines of a result, within every limit.
#[derive(Default)]
struct Findings {
    lines: Vec<String>,
    room: u64,
    entries: usize,
    is_full: bool,
}

impl Findings {
    fn new(limits: Limits) -> Self {
        Self { room: limits.output_bytes, ..Self::default() }
    }

    /// Sorted.
    fn names_in(&mut self, folder: &OwnedFd) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in Dir::read_from(folder)?.take(MOST_ENTRIES - self.entries) {
            names.push(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned());
        }
        self.entries += names.len();
        names.retain(|name| name != "." && name != "..");
        names.sort();
        Ok(names)
    }

    fn add(&mut self, line: String) {
        match self.room.checked_sub(line.len() as u64 + 1) {
            Some(room) if self.lines.len() < MOST_LINES => {
                self.room = room;
                self.lines.push(line);
            }
            _ => (self.room, self.is_full) = (0, true),
        }
    }

    fn into_output(mut self, if_none: &str) -> ToolOutput {
        if self.is_full || self.entries == MOST_ENTRIES {
            self.lines.push("[It stopped at a limit, and there may be more. Ask for less.]".into());
        }
        ToolOutput::Text(if self.lines.is_empty() { if_none.into() } else { self.lines.join("\n") })
    }
}

fn open(folder: &Path) -> io::Result<OwnedFd> {
    if folder.parent().is_none() {
        return paths::open_folder(fs::CWD, folder.as_ref());
    }
    paths::open_parent(folder).and_then(|(above, name)| paths::open_folder(above, &name))
}

/// A name cannot pass for a second entry.
fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}
