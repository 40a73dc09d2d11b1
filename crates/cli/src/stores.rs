//! Where the workspaces' records are kept.

use std::{fs, path::PathBuf};

use countersign_gateway::Folders;
use countersign_store::{SledStore, Store, StoreError};

use crate::config;

#[derive(Clone)]
pub(crate) struct Stores {
    data_dir: PathBuf,
}

impl Stores {
    pub(crate) fn new(options: &config::Options) -> anyhow::Result<Self> {
        Ok(Self { data_dir: options.data_dir()? })
    }

    /// The workspaces that have a store.
    pub(crate) fn names(&self) -> Vec<String> {
        let folders = fs::read_dir(&self.data_dir).into_iter().flatten().flatten();
        let stored = folders.filter(|folder| Folders(folder.path()).store().is_dir());
        stored.filter_map(|folder| folder.file_name().into_string().ok()).collect()
    }

    /// Blocks, so it is not for a runtime's own threads. It fails while a gateway has the workspace.
    pub(crate) fn open(&self, workspace: &str) -> Result<Box<dyn Store>, StoreError> {
        Ok(Box::new(SledStore::open(&Folders(self.data_dir.join(workspace)).store())?))
    }
}
