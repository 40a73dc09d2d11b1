//! Where a workspace's files are. The gateway leaves a note of it, so that a backup needs no configuration or secret.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use countersign_gateway::Folders;
use serde::{Deserialize, Serialize};

use crate::config::{AgentConfig, is_name};

const NOTE: &str = "places.json";
const AGENT: &str = "agent-";
const NOTES: &str = "notes-";

/// Each folder or file, by the name of its part in a backup.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Places(pub(crate) BTreeMap<String, PathBuf>);

impl Places {
    pub(crate) fn of(folders: &Folders, agents: &[AgentConfig]) -> Self {
        let own =
            [("spool", folders.spool()), ("attachments", folders.attachments()), ("created", folders.created_agents())];
        let mut places = BTreeMap::from(own.map(|(part, path)| (part.to_owned(), path)));
        for AgentConfig { name, grounds, .. } in agents {
            places.insert(format!("{AGENT}{name}"), grounds.folder.clone());
            let apart = grounds.notes.clone().filter(|notes| !notes.starts_with(&grounds.folder));
            places.extend(apart.map(|notes| (format!("{NOTES}{name}"), notes)));
        }
        Self(places)
    }

    /// Where a part goes that no configuration places, if any backup can have such a part.
    pub(crate) fn usual(folders: &Folders, part: &str) -> Option<PathBuf> {
        let owner = |kind| part.strip_prefix(kind).filter(|name| is_name(name));
        let folder = owner(AGENT).map(|agent| folders.agent(&agent.into()));
        let notes = || owner(NOTES).map(|agent| folders.0.join("notes").join(agent));
        folder.or_else(notes).or_else(|| Self::of(folders, &[]).0.remove(part))
    }

    /// An archive there would be within an agent's reach, or be removed with what is around it.
    pub(crate) fn keep_out(&self, archive: &Path) -> anyhow::Result<()> {
        let archive = countersign_tools::resolve(&std::path::absolute(archive)?);
        for place in self.0.values() {
            ensure!(!archive.starts_with(place), "a backup cannot be kept in {}: put it elsewhere", place.display());
        }
        Ok(())
    }

    pub(crate) fn leave_note(&self, folders: &Folders) -> io::Result<()> {
        let (path, note) = (folders.0.join(NOTE), serde_json::to_vec_pretty(self)?);
        if fs::read(&path).is_ok_and(|earlier| earlier == note) { Ok(()) } else { fs::write(path, note) }
    }

    pub(crate) fn noted(folders: &Folders) -> anyhow::Result<Self> {
        let path = folders.0.join(NOTE);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| {
            format!("{} cannot be read: give the --data-dir on which the workspace has been served", path.display())
        })
    }
}
