//! The token for the admin's routes.

use std::{
    env,
    fs::{self, File},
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

/// Nodes that start together on one folder take turns, so that all get the first one's token.
fn make(data_dir: &Path, path: &Path) -> std::io::Result<String> {
    let turn = File::create(data_dir.join(format!(".{FILE}.lock")))?;
    turn.lock()?;
    if let Some(made) = fs::read_to_string(path).ok().filter(|made| !made.trim().is_empty()) {
        return Ok(made);
    }
    let token = random_secret();
    // Only its owner can read a temporary file, and it keeps that mode.
    let mut file = NamedTempFile::new_in(data_dir)?;
    writeln!(file, "{token}")?;
    file.persist(path)?;
    Ok(token)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn nodes_that_start_together_get_the_same_token() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        let tokens = thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(|| make(folder.path(), &path).unwrap())).map(|node| node.join().unwrap())
        });
        let kept = fs::read_to_string(&path).unwrap();
        assert!(tokens.iter().all(|token| token.trim() == kept.trim()));
    }
}
