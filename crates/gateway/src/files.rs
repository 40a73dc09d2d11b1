//! A workspace's folders, and the files that pass through them.

use std::{
    fs,
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use countersign_core::{Conversation, CreatedAgent, Timeouts};
use countersign_types::AgentName;
use tokio::io::AsyncWriteExt;

const NAME_CHARS: usize = 60;
const FIRST_PRUNING: Duration = Duration::from_mins(1);
const PRUNING_INTERVAL: Duration = Duration::from_hours(6);

/// The layout of one workspace's part of the data folder.
#[derive(Debug, Clone)]
pub struct Folders(pub PathBuf);

impl Folders {
    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// Files that stored messages name, on their way in or out.
    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// Where an agent works, unless it is given a folder.
    pub fn agent(&self, agent: &AgentName) -> PathBuf {
        self.0.join("agents").join(agent.as_str())
    }

    /// It is inside the data folder, which every other agent is kept from, however long ago that one started.
    pub(crate) fn created_agent(&self, agent: &CreatedAgent) -> PathBuf {
        self.created_agents().join(format!("{}-{}", agent.name, agent.serial))
    }

    pub fn created_agents(&self) -> PathBuf {
        self.0.join("created")
    }

    /// Holds a private home for each conversation with an outside agent.
    pub fn homes(&self) -> PathBuf {
        self.0.join("homes")
    }

    /// Whether `path` lies in one of the folders that no agent may work in.
    pub fn is_own(&self, path: &Path) -> bool {
        [self.store(), self.spool(), self.created_agents(), self.attachments(), self.homes()]
            .iter()
            .any(|own| path.starts_with(own))
            || path == self.0
    }

    pub fn attachments(&self) -> PathBuf {
        self.0.join("attachments")
    }

    /// A task has those of the conversation that started it.
    pub(crate) fn attachments_of(&self, conversation: &Conversation) -> PathBuf {
        let digest = Conversation { task: None, ..conversation.clone() }.digest().to_string();
        self.attachments().join(digest.get(..24).unwrap_or(&digest))
    }

    /// For a caller that has no attachments. Nothing is ever put there.
    pub fn no_attachments(&self) -> PathBuf {
        self.attachments().join("none")
    }

    pub fn create(&self) -> io::Result<()> {
        [self.spool(), self.attachments(), self.homes()]
            .iter()
            .try_for_each(|folder| fs::DirBuilder::new().recursive(true).mode(0o700).create(folder))
    }

    /// Few conversations have a home, and one that cannot be removed now is pruned by its age.
    pub(crate) fn forget(&self, conversation: &Conversation) {
        let home = self.homes().join(conversation.digest().to_string());
        tokio::task::spawn_blocking(move || fs::remove_dir_all(home).ok());
    }

    /// Removes files once no message that names them can still be waiting, and homes once their history has gone.
    pub(crate) async fn keep_pruned(&self, timeouts: &Timeouts) {
        let life = timeouts.held.max(timeouts.delivery) + PRUNING_INTERVAL;
        tokio::time::sleep(FIRST_PRUNING).await;
        loop {
            let folders = [
                (self.spool(), life, Grain::Files),
                (self.attachments(), life, Grain::Files),
                (self.homes(), timeouts.history, Grain::Folders),
            ];
            for (folder, life, grain) in folders {
                if let Ok(Err(error)) = tokio::task::spawn_blocking(move || prune(&folder, life, grain)).await {
                    tracing::warn!(%error, "old files could not be removed");
                }
            }
            tokio::time::sleep(PRUNING_INTERVAL).await;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Files,
    /// A folder that is in use keeps even its old files.
    Folders,
}

fn prune(folder: &Path, life: Duration, grain: Grain) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        // A folder is as new as the last thing to enter or leave it.
        match (metadata.modified()?.elapsed().is_ok_and(|age| age > life), metadata.is_dir()) {
            (true, true) => fs::remove_dir_all(entry.path())?,
            (true, false) => fs::remove_file(entry.path())?,
            (false, true) if grain == Grain::Files => prune(&entry.path(), life, grain)?,
            (false, _) => {}
        }
    }
    Ok(())
}

/// A sender's name for a file, made safe for a path, a command line and Markdown. Its ending is kept.
pub(crate) fn safe_name(name: &str) -> String {
    let kept = name.chars().skip(name.chars().count().saturating_sub(NAME_CHARS));
    let safe: String = kept.map(|c| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' }).collect();
    Some(safe.trim_start_matches(['.', '-'])).filter(|safe| !safe.is_empty()).unwrap_or("file").into()
}

/// Never overwrites, since an approval may rest on what a file held.
pub(crate) async fn save(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    tokio::fs::create_dir_all(folder).await?;
    let name = safe_name(name);
    let mut path = folder.join(&name);
    loop {
        match tokio::fs::File::create_new(&path).await {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = folder.join(format!("{:08x}-{name}", rand::random::<u32>()));
            }
            created => {
                let mut file = created?;
                file.write_all(bytes).await?;
                return file.sync_data().await.map(|()| path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder_or_hide() {
        for (name, safe) in
            [("../../etc/passwd", "_.._etc_passwd"), (".env", "env"), ("a `b`.txt", "a__b_.txt"), ("..", "file")]
        {
            assert_eq!(safe_name(name), safe);
        }
    }

    #[test]
    fn only_old_files_are_pruned() {
        let root = tempfile::tempdir().unwrap();
        let (old, new) = (root.path().join("chat/old"), root.path().join("chat/new"));
        fs::create_dir(root.path().join("chat")).unwrap();
        fs::File::create(&new).unwrap();
        fs::File::create(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        prune(root.path(), Duration::from_hours(1), Grain::Files).unwrap();
        assert_eq!((old.exists(), new.exists()), (false, true));
    }

    #[test]
    fn a_home_is_pruned_whole_or_not_at_all() {
        let root = tempfile::tempdir().unwrap();
        let (unused, used) = (root.path().join("unused"), root.path().join("used"));
        for home in [&unused, &used] {
            fs::create_dir(home).unwrap();
            fs::File::create(home.join("session")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        fs::File::open(&unused).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        prune(root.path(), Duration::from_hours(1), Grain::Folders).unwrap();
        assert_eq!((unused.exists(), used.join("session").exists()), (false, true));
    }
}
