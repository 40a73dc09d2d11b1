//! Files that a stored message names.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use countersign_types::{Attachment, Digest};
use tempfile::NamedTempFile;

use crate::FetchError;

/// Keeps `bytes` in `folder` so that they survive a power cut. They are named by their hash, so a repeat takes no room.
pub async fn keep(folder: &Path, bytes: Bytes) -> io::Result<PathBuf> {
    let folder = folder.to_owned();
    let write = move || {
        let path = folder.join(Digest::of(&bytes).to_string());
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(&bytes)?;
        file.as_file().sync_data()?;
        file.persist(&path)?;
        File::open(&folder)?.sync_all()?;
        Ok(path)
    };
    tokio::task::spawn_blocking(write).await?
}

/// Reads an attachment that came in a form. Its size was checked then.
pub async fn fetch(folder: &Path, attachment: &Attachment) -> Result<Bytes, FetchError> {
    let read = tokio::fs::read(folder.join(&attachment.source)).await;
    read.map(Bytes::from).map_err(|_| FetchError::Failed("it is no longer kept".into()))
}
