//! The token for the admin's routes.

use std::{
    env, fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use secrecy::{ExposeSecret, SecretString};
use tempfile::NamedTempFile;

pub(crate) const VARIABLE: &str = "COUNTERSIGN_ADMIN_TOKEN";

const FILE: &str = "admin-token";
/// The API limits no guesses, so that nobody can lock the admin out of it.
const SHORTEST: usize = 16;

/// The admin's token, as far as there is one yet.
pub(crate) fn find(data_dir: &Path) -> Option<SecretString> {
    Some(env::var(VARIABLE).or_else(|_| fs::read_to_string(data_dir.join(FILE))).ok()?.trim().into())
}

pub(crate) fn is(token: &str, data_dir: &Path) -> bool {
    find(data_dir).is_some_and(|admins| admins.expose_secret() == token)
}

/// `None` if it is in the environment.
pub(crate) fn file(data_dir: &Path) -> Option<PathBuf> {
    env::var(VARIABLE).is_err().then(|| data_dir.join(FILE))
}

pub(crate) fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 20]>())
}

/// From the environment, or else made once and kept in the data folder.
pub(crate) fn find_or_make(data_dir: &Path) -> anyhow::Result<SecretString> {
    if let Ok(token) = env::var(VARIABLE) {
        ensure!(
            token.trim().len() >= SHORTEST,
            "{VARIABLE} could be guessed: give it at least {SHORTEST} characters, or unset it to have one made"
        );
        return Ok(token.trim().into());
    }
    let path = data_dir.join(FILE);
    let token = match fs::read_to_string(&path) {
        Ok(token) if !token.trim().is_empty() => token,
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).context(format!("{} cannot be read", path.display()))?
        }
        _ => make(data_dir, &path).with_context(|| format!("{} cannot be written", path.display()))?,
    };
    Ok(token.trim().into())
}

fn make(data_dir: &Path, path: &Path) -> std::io::Result<String> {
    let token = random_secret();
    // Only its owner can read a temporary file, and it keeps that mode.
    let mut file = NamedTempFile::new_in(data_dir)?;
    writeln!(file, "{token}")?;
    file.persist(path)?;
    Ok(token)
}
