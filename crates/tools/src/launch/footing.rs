//! Keeps a program, which holds secrets, from running code that the agent can write unasked.

use std::{
    env,
    ffi::OsString,
    path::{Component, Path, PathBuf},
    process::Command,
};

use countersign_types::Access;

use crate::{ToolError, files, layout::View, paths::Resolved};

/// Launchers look for code in the folder that they start in, and `npx` also in those above it.
pub(super) fn start_folder(view: View<'_>, empty: &Path) -> PathBuf {
    if empty.starts_with(&view.layout.folder) { "/".into() } else { empty.into() }
}

/// A word of the command as the program gets it: a path that starts with `.` or `..` is from the agent's folder.
pub(super) fn argument(view: View<'_>, word: &str) -> Result<OsString, ToolError> {
    let value = word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(_, value)| value);
    let Some(start @ (Component::CurDir | Component::ParentDir | Component::RootDir)) =
        Path::new(value).components().next()
    else {
        return Ok(word.into());
    };
    let path = view.layout.start().join(value).path;
    if is_the_agents(view, &path) && !path.is_dir() {
        return Err(ToolError::AgentsCode(path));
    }
    let mut whole = OsString::from(word.strip_suffix(value).unwrap_or_default());
    // An absolute path keeps its links, since one of them may be how a virtual environment is chosen.
    whole.push(if start == Component::RootDir { Path::new(value) } else { &path });
    Ok(whole)
}

/// Takes the agent's folders off the command's `PATH`.
pub(super) fn narrow_search_path(view: View<'_>, command: &mut Command) {
    let Some((_, Some(given))) = command.get_envs().find(|(name, _)| *name == "PATH") else { return };
    let kept = env::split_paths(given).filter(|folder| !is_the_agents(view, &Resolved::of(folder).path));
    let narrowed = env::join_paths(kept).unwrap_or_default();
    command.env("PATH", narrowed);
}

fn is_the_agents(view: View<'_>, path: &Path) -> bool {
    files::is_own(view, path, files::zone_of(view, path, Access::Write))
}
