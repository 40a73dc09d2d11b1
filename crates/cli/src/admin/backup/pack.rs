//! Writes an archive, which gets its name only once it is whole and durable.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use countersign_core::backup::{Survey, read_line};
use countersign_gateway::{Folders, backup::LAST_LINE};
use countersign_types::unicode::escape_hidden;
use flate2::{Compression, write::GzEncoder};
use indicatif::{ProgressBar, ProgressBarIter};
use jiff::Timestamp;
use rustix::{
    fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, readlinkat, statat},
    io::Errno,
};
use tar::{Builder, EntryType, Header};
use tempfile::NamedTempFile;

use super::{
    folder_of,
    manifest::{Checksums, FIRST_ENTRY, LEFT_OUT, MANIFEST, Manifest, RECORDS, VERSION},
    progress, sync_name,
};
use crate::places::Places;

/// The records of an archive that is yet to be written. They come first, so that every file that they name is there.
pub(super) struct Draft {
    path: PathBuf,
    records: File,
    taken_at: Timestamp,
    pub(super) survey: Survey,
}

impl Draft {
    pub(super) fn new(
        path: &Path,
        copy: impl FnOnce(&mut ProgressBarIter<&File>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let mut records = tempfile::tempfile_in(folder_of(path)).with_context(|| unwritable(path))?;
        copy(&mut progress("Copying the records", None)?.wrap_write(&records))?;
        let (taken_at, mut survey, mut is_whole) = (Timestamp::now(), Survey::default(), false);
        records.rewind()?;
        for line in BufReader::new(&records).lines() {
            let line = line?;
            is_whole = line == LAST_LINE.trim_end();
            if let Some(change) = read_line(&line) {
                survey.note(&change);
            }
        }
        ensure!(is_whole, "the copy of the records was cut short: try again");
        records.set_len(records.metadata()?.len() - LAST_LINE.len() as u64)?;
        records.rewind()?;
        Ok(Self { path: path.into(), records, taken_at, survey })
    }

    pub(super) fn pack(self, folders: &Folders, places: Places) -> anyhow::Result<Manifest> {
        let Self { path, records, taken_at, survey } = self;
        let archive = NamedTempFile::new_in(folder_of(&path)).with_context(|| unwritable(&path))?;
        let tar = Builder::new(GzEncoder::new(BufWriter::new(archive), Compression::fast()));
        let mut packer = Packer { tar, checksums: Checksums::default(), bar: progress("Packing", None)? };
        packer.text(FIRST_ENTRY, &format!("{VERSION}\n"))?;
        packer.add(RECORDS.as_ref(), &records).with_context(|| unwritable(&path))?;
        for (part, place) in &places.0 {
            match File::open(place) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                opened => opened.map_err(Into::into).and_then(|opened| packer.add(part.as_ref(), &opened)),
            }
            .with_context(|| format!("{} cannot be backed up", place.display()))?;
        }
        let manifest = Manifest {
            release: env!("CARGO_PKG_VERSION").into(),
            store_format: survey.format(),
            workspace: folders.0.file_name().unwrap_or_default().to_string_lossy().into(),
            folder: folders.0.clone(),
            taken_at,
            audit_head: survey.audit_head(),
            places,
            checksums: std::mem::take(&mut packer.checksums).finish(),
            left_out: LEFT_OUT.map(String::from).into(),
        };
        packer.text(MANIFEST, &serde_json::to_string_pretty(&manifest)?)?;
        let archive = packer.tar.into_inner()?.finish()?.into_inner()?;
        archive.as_file().sync_all()?;
        archive.persist_noclobber(&path).with_context(|| unwritable(&path))?;
        sync_name(&path)?;
        Ok(manifest)
    }
}

fn unwritable(path: &Path) -> String {
    format!("{} cannot be written", path.display())
}

fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode & 0o777);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header
}

struct Packer<W: Write> {
    tar: Builder<W>,
    checksums: Checksums,
    bar: ProgressBar,
}

impl<W: Write> Packer<W> {
    fn text(&mut self, name: &str, text: &str) -> io::Result<()> {
        self.tar.append_data(&mut header(EntryType::Regular, 0o600, text.len() as u64), name, text.as_bytes())
    }

    fn add(&mut self, path: &Path, opened: &File) -> anyhow::Result<()> {
        let metadata = opened.metadata()?;
        let (kind, size) =
            if metadata.is_dir() { (EntryType::Directory, 0) } else { (EntryType::Regular, metadata.len()) };
        let mut header = header(kind, metadata.mode(), size);
        header.set_mtime(metadata.mtime().try_into().unwrap_or(0));
        // An agent may shorten the file meanwhile, and the archive must still have as much as it announced.
        let contents = opened.take(size).chain(io::repeat(0)).take(size);
        let contents = self.checksums.add(path, &header, "".as_ref(), self.bar.wrap_read(contents));
        self.tar.append_data(&mut header, path, contents)?;
        if metadata.is_dir() {
            let names =
                Dir::read_from(opened)?.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).into()));
            let names: BTreeSet<OsString> = names.collect::<io::Result<_>>()?;
            for name in names.iter().filter(|name| *name != "." && *name != "..") {
                self.add_from(opened, name, &path.join(name))?;
            }
        }
        Ok(())
    }

    /// Follows no link, even one that an agent puts in a folder's place meanwhile. Leaves out sockets and pipes.
    fn add_from(&mut self, folder: &File, name: &OsStr, path: &Path) -> anyhow::Result<()> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let kind = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).map(|stat| FileType::from_raw_mode(stat.st_mode));
        let added = kind.and_then(|kind| match kind {
            FileType::RegularFile | FileType::Directory => {
                openat(folder, name, flags, Mode::empty()).map(|opened| self.add(path, &opened.into()))
            }
            FileType::Symlink => readlinkat(folder, name, Vec::new()).map(|target| {
                let (mut header, target) = (header(EntryType::Symlink, 0o777, 0), OsStr::from_bytes(target.to_bytes()));
                self.checksums.add(path, &header, target.as_ref(), io::empty());
                Ok(self.tar.append_link(&mut header, path, target)?)
            }),
            _ => Ok(Ok(())),
        });
        match added {
            Err(Errno::NOENT) => Ok(()),
            added => added.with_context(|| format!("{} cannot be read", escape_hidden(&path.to_string_lossy())))?,
        }
    }
}
