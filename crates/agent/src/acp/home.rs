//! A conversation's private home, where its agent keeps the session. The gateway prunes homes by their age.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
    time::SystemTime,
};

use secrecy::SecretString;
use tokio::task::spawn_blocking;

use super::profile::{Carrier, Profile};

/// The gateway's own values of these are passed on otherwise, and would lead every conversation to the same folders.
const FOLDERS: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Makes sure that the home exists and counts as new. A conversation that starts `afresh` gets an empty one.
pub(super) async fn enter(home: &Path, afresh: bool) -> io::Result<()> {
    let home = home.to_owned();
    let entered = spawn_blocking(move || {
        if afresh && let Err(error) = unless_missing(fs::remove_dir_all(&home)) {
            tracing::warn!(%error, "an agent's home could not be emptied");
        }
        fs::create_dir_all(&home)?;
        fs::File::open(&home)?.set_modified(SystemTime::now())
    });
    entered.await?
}

/// Returns the variables with which a process lives in this home and finds its settings.
pub(super) async fn furnish(home: &Path, profile: &Profile) -> io::Result<Vec<(String, SecretString)>> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut variables = vec![("HOME", text(home))];
    variables.extend(FOLDERS.map(|(name, folder)| (name, text(&home.join(folder)))));
    match profile.carrier {
        Carrier::Variable(name) => variables.push((name, profile.settings.to_string())),
        Carrier::Folder(name) => {
            let (folder, settings) = (home.join(name), profile.settings.to_string());
            spawn_blocking(move || write_settings(&folder, &settings)).await??;
        }
        Carrier::Meta(_) => {}
    }
    let own = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
    Ok(own.chain(profile.variables.iter().cloned()).collect())
}

/// The agent may have left a link in place of the folder or the file, and neither may be followed.
fn write_settings(folder: &Path, settings: &str) -> io::Result<()> {
    if folder.is_symlink() {
        fs::remove_file(folder)?;
    }
    fs::create_dir_all(folder)?;
    let file = folder.join("settings.json");
    unless_missing(fs::remove_file(&file))?;
    fs::File::create_new(file)?.write_all(settings.as_bytes())
}

fn unless_missing(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
