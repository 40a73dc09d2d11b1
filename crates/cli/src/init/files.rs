//! The workspace file, and beside it a folder for the secrets that are not in variables.

use std::{
    fs::{self, DirBuilder},
    io::Write,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use secrecy::ExposeSecret;
use tempfile::NamedTempFile;

use super::draft::{Draft, Keys, quoted};
use crate::config::{NAME_RULE, is_name};

pub(super) struct Files {
    file: PathBuf,
    pub(super) secrets: PathBuf,
}

impl Files {
    pub(super) fn beside(file: &Path) -> anyhow::Result<Self> {
        let is_toml = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        ensure!(is_toml && !file.is_dir(), "--config names the file to write, such as team.toml");
        let name = file.file_stem().and_then(|stem| stem.to_str());
        ensure!(name.is_some_and(is_name), "the workspace is named after its file: {NAME_RULE}");
        Ok(Self { file: file.into(), secrets: file.with_extension("secrets") })
    }

    pub(super) fn existing(&self) -> Option<&Path> {
        [&self.file, &self.secrets].into_iter().find(|path| path.symlink_metadata().is_ok()).map(PathBuf::as_path)
    }

    pub(super) fn write(&self, draft: &Draft, keys: &Keys, may_replace: bool) -> anyhow::Result<()> {
        let put = |path: &Path, text: &str| {
            put(path, text, may_replace).with_context(|| format!("{} cannot be written", path.display()))
        };
        let saved: Vec<_> = draft.variables().into_iter().filter_map(|name| Some((name, keys.saved(name)?))).collect();
        if let Some(folder) = self.file.parent() {
            fs::create_dir_all(folder).with_context(|| format!("{} cannot be created", folder.display()))?;
        }
        if !saved.is_empty() {
            let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.secrets);
            created.with_context(|| format!("{} cannot be created", self.secrets.display()))?;
            put(&self.secrets.join(".gitignore"), "*\n")?;
        }
        for (variable, secret) in saved {
            put(&self.secrets.join(variable), secret.expose_secret())?;
        }
        let folder = self.secrets.file_name().unwrap_or_default().to_string_lossy();
        let text = draft.text(|variable| match keys.saved(variable) {
            Some(_) => format!("{{ file = {} }}", quoted(&format!("{folder}/{variable}"))),
            None => format!("{{ env = {} }}", quoted(variable)),
        });
        put(&self.file, &text)
    }
}

/// The file appears whole or not at all, and only its owner can ever read it.
fn put(path: &Path, text: &str, may_replace: bool) -> std::io::Result<()> {
    let mut file = NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    if may_replace { file.persist(path) } else { file.persist_noclobber(path) }?;
    Ok(())
}
