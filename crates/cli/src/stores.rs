//! Where the workspaces' records are kept.

use std::{env, fs, os::unix::process::CommandExt, path::PathBuf, process::Command};

use anyhow::Context;
use countersign_gateway::Folders;
use countersign_store::{Database, SledStore, Store, StoreError};
use secrecy::ExposeSecret;

use crate::config;

pub(crate) const VARIABLE: &str = "COUNTERSIGN_DATABASE_URL";

const FLAG: &str = "--database-url";

#[derive(Clone)]
pub(crate) struct Stores {
    data_dir: PathBuf,
    pub(crate) database: Option<Database>,
}

impl Stores {
    /// Blocks while it connects to the database, if there is one.
    pub(crate) fn new(options: &config::Options) -> anyhow::Result<Self> {
        let database = options.database_url.as_ref().map(|url| Database::connect(url.expose_secret())).transpose()?;
        Ok(Self { data_dir: options.data_dir()?, database })
    }

    /// The workspaces that have a store.
    pub(crate) fn names(&self) -> Result<Vec<String>, StoreError> {
        if let Some(database) = &self.database {
            return database.workspaces();
        }
        let folders = fs::read_dir(&self.data_dir).into_iter().flatten().flatten();
        let stored = folders.filter(|folder| Folders(folder.path()).store().is_dir());
        Ok(stored.filter_map(|folder| folder.file_name().into_string().ok()).collect())
    }

    /// Blocks, as does dropping the store, so it is not for a runtime's own threads. It fails while a gateway has the
    /// workspace.
    pub(crate) fn open(&self, workspace: &str) -> Result<Box<dyn Store>, StoreError> {
        self.open_among(workspace, 1)
    }

    pub(crate) fn open_among(&self, workspace: &str, workspaces: usize) -> Result<Box<dyn Store>, StoreError> {
        Ok(match &self.database {
            Some(database) => Box::new(database.borrow(workspace, &self.data_dir)?),
            None => Box::new(SledStore::open_among(&Folders(self.data_dir.join(workspace)).store(), workspaces)?),
        })
    }
}

/// Any process can read a command line. So if the URL is on this one, the program starts over with it in the variable.
pub(crate) fn take_off_command_line() -> anyhow::Result<()> {
    let (mut words, mut kept, mut url) = (env::args_os().skip(1), Vec::new(), None);
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix(FLAG)?.strip_prefix('=')) {
            Some(joined) => url = Some(joined.into()),
            None if word == FLAG => url = words.next(),
            None => kept.push(word),
        }
    }
    let Some(url) = url else { return Ok(()) };
    let failure = Command::new(env::current_exe()?).args(kept).env(VARIABLE, url).exec();
    Err(failure).context(format!("the program cannot start over: set {VARIABLE} in place of {FLAG}"))
}
