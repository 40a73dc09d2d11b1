//! What an archive holds, in order: its version, the records, each place's files, and a manifest.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

use countersign_core::audit::Link;
use countersign_types::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::places::Places;

/// The version of the archive's layout. The records have their own.
pub(super) const VERSION: u32 = 1;
pub(super) const FIRST_ENTRY: &str = "countersign-backup";
pub(super) const RECORDS: &str = "records";
pub(super) const MANIFEST: &str = "manifest.json";

pub(super) const LEFT_OUT: [&str; 5] = [
    "the workspace file, with its tokens and keys",
    "the admin token and the database's password",
    "connected accounts' tokens",
    "console and web chat sessions, sign-in links and invitations",
    "outside agents' homes, with their own logins and sessions",
];

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) release: String,
    pub(super) store_format: u32,
    pub(super) workspace: String,
    pub(super) taken_at: Timestamp,
    pub(super) audit_head: Link,
    /// Its own folder, and where its files were. A restore never writes by these.
    pub(super) folder: PathBuf,
    pub(super) places: Places,
    pub(super) checksums: BTreeMap<String, Digest>,
    pub(super) left_out: Vec<String>,
}

impl Manifest {
    pub(super) fn describe(&self) -> String {
        let Self { workspace, taken_at, audit_head: Link { seq, hash }, left_out, .. } = self;
        format!(
            "It holds {workspace} as of {taken_at:.0}, with the audit log up to record {seq}, whose hash is {hash}.\n\
             These secrets are not in it:\n- {}",
            left_out.join("\n- ")
        )
    }
}

/// For each part, one hash of its names, modes, links and contents.
#[derive(Default)]
pub(super) struct Checksums(BTreeMap<String, Sha256>);

impl Checksums {
    /// The contents count as they are read.
    pub(super) fn add<R: Read>(
        &mut self,
        path: &Path,
        header: &tar::Header,
        link: &Path,
        contents: R,
    ) -> Counted<'_, R> {
        let hash = self.0.entry(part_of(path)).or_default();
        for name in [path, link] {
            // tar does not keep a path's spelling.
            for component in name.components().filter(|component| *component != Component::CurDir) {
                hash.update([component.as_os_str().as_bytes(), b"/"].concat());
            }
            hash.update([0]);
        }
        let tar::OldHeader { mode, size, linkflag, .. } = header.as_old();
        hash.update([&mode[..], size, linkflag].concat());
        Counted { contents, hash }
    }

    pub(super) fn finish(self) -> BTreeMap<String, Digest> {
        self.0.into_iter().map(|(part, hash)| (part, Digest(hash.finalize().into()))).collect()
    }
}

pub(super) fn part_of(path: &Path) -> String {
    path.iter().next().unwrap_or_default().to_string_lossy().into()
}

pub(super) struct Counted<'a, R> {
    contents: R,
    hash: &'a mut Sha256,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.contents.read(buffer)?;
        self.hash.update(buffer.get(..count).unwrap_or_default());
        Ok(count)
    }
}
