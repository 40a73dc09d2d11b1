//! A copy in memory of a file, link or folder.
//!
//! This runs outside the sandbox, in folders that commands can change meanwhile, so it never follows a link.

use std::{
    collections::BTreeMap,
    ffi::{CString, OsStr, OsString},
    fmt,
    io::{self, ErrorKind, Read, Write},
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::Path,
    time::UNIX_EPOCH,
};

use rustix::{
    fs::{self, AtFlags, Dir, FileType, Mode},
    io::Errno,
};

use crate::paths::{self, open_folder};

const MAX_BYTES: u64 = 16 << 20;
/// What an entry counts for beside its contents, which bounds their number.
const ENTRY_BYTES: u64 = 4096;
const MAX_DEPTH: usize = 32;

#[derive(PartialEq)]
pub(super) enum Snapshot {
    Missing,
    File(Vec<u8>, Mode),
    Link(CString),
    Folder(BTreeMap<OsString, Snapshot>, Mode),
}

impl Snapshot {
    pub(super) fn take(path: &Path) -> io::Result<Self> {
        let mut budget = MAX_BYTES;
        match paths::open_parent(path) {
            Ok((folder, name)) => Self::read(&folder, &name, 0, &mut budget),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Missing),
            Err(error) => Err(error),
        }
    }

    fn read(folder: &OwnedFd, name: &OsStr, depth: usize, budget: &mut u64) -> io::Result<Self> {
        let found = match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => return Ok(Self::Missing),
            found => found?,
        };
        let (size, mode) = (found.st_size.unsigned_abs(), Mode::from_raw_mode(found.st_mode));
        *budget = budget.checked_sub(ENTRY_BYTES + size).filter(|_| depth < MAX_DEPTH).ok_or(Errno::FBIG)?;
        match FileType::from_raw_mode(found.st_mode) {
            FileType::Symlink => Ok(Self::Link(fs::readlinkat(folder, name, [])?)),
            FileType::Directory => {
                let (inner, mut entries) = (open_folder(folder, name)?, BTreeMap::new());
                for entry in Dir::read_from(&inner)? {
                    let name = OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned();
                    if name != "." && name != ".." {
                        entries.insert(name.clone(), Self::read(&inner, &name, depth + 1, budget)?);
                    }
                }
                Ok(Self::Folder(entries, mode))
            }
            _ => {
                let mut bytes = Vec::new();
                paths::open_file_in(folder, name)?.ok_or(Errno::INVAL)?.take(size).read_to_end(&mut bytes)?;
                Ok(Self::File(bytes, mode))
            }
        }
    }

    /// Makes `path` what it was. What is there now is renamed and kept, in case it was the sponsor's work after all.
    pub(super) fn restore(&self, path: &Path) -> io::Result<()> {
        let (folder, name) = reach(path)?;
        set_aside(&folder, &name)?;
        self.write(&folder, &name)
    }

    fn write(&self, folder: &OwnedFd, name: &OsStr) -> io::Result<()> {
        match self {
            Self::Missing => Ok(()),
            Self::Link(target) => Ok(fs::symlinkat(target, folder, name)?),
            Self::File(bytes, mode) => {
                let mut file = paths::create_in(folder, name, *mode)?;
                fs::fchmod(&file, *mode)?;
                file.write_all(bytes)
            }
            Self::Folder(entries, mode) => {
                fs::mkdirat(folder, name, Mode::RWXU)?;
                let inner = open_folder(folder, name)?;
                entries.iter().try_for_each(|(name, entry)| entry.write(&inner, name))?;
                Ok(fs::fchmod(inner, *mode)?)
            }
        }
    }
}

/// Opens the folder that should hold `path`, undoing whatever was done to keep it from being written.
fn reach(path: &Path) -> io::Result<(OwnedFd, OsString)> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::ISDIR)?;
    let (above, parent_name) = paths::open_parent(parent).or_else(|_| reach(parent))?;
    let found = fs::statat(&above, &parent_name, AtFlags::SYMLINK_NOFOLLOW);
    if !found.is_ok_and(|found| FileType::from_raw_mode(found.st_mode) == FileType::Directory) {
        set_aside(&above, &parent_name)?;
        fs::mkdirat(&above, &parent_name, Mode::RWXU)?;
    }
    let folder = open_folder(&above, &parent_name)?;
    let mode = Mode::from_raw_mode(fs::fstat(&folder)?.st_mode);
    if !mode.contains(Mode::RWXU) {
        fs::fchmod(&folder, mode | Mode::RWXU)?;
    }
    Ok((folder, name.into()))
}

fn set_aside(folder: &OwnedFd, name: &OsStr) -> io::Result<()> {
    let mut aside = name.to_owned();
    aside.push(format!(".undone-{}", UNIX_EPOCH.elapsed().unwrap_or_default().as_micros()));
    match fs::renameat(folder, name, folder, aside) {
        Ok(()) | Err(Errno::NOENT) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// The contents may be the sponsor's private notes.
impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Snapshot")
    }
}
