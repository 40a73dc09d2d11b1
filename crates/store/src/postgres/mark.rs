//! A locked file for each running node. One that is no longer locked shows that its process is gone, so a node that
//! is started again after a crash need not wait for its own old lease to run out.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

/// No workspace's name starts with a dot.
const FOLDER: &str = ".nodes";

pub(super) struct Mark {
    pub(super) name: String,
    /// The marks of the processes that had ended when this one was made.
    pub(super) ended: Vec<String>,
    path: PathBuf,
    _locked: File,
}

impl Mark {
    pub(super) fn make(data_dir: &Path) -> io::Result<Self> {
        let folder = data_dir.join(FOLDER);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        // Or a mark could be taken for an ended one between being made and being locked.
        let turn = File::create(data_dir.join(format!("{FOLDER}.lock")))?;
        turn.lock()?;
        let mut ended = Vec::new();
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
                fs::remove_file(entry.path()).ok();
                ended.push(entry.file_name().to_string_lossy().into());
            }
        }
        let name = format!("{:032x}", rand::random::<u128>());
        let path = folder.join(&name);
        let locked = File::create_new(&path)?;
        locked.lock()?;
        Ok(Self { name, ended, path, _locked: locked })
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
