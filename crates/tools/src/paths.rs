//! Finding out where a path leads, and opening it so that it leads nowhere else.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    os::fd::{AsFd, OwnedFd},
    path::{Component, Path, PathBuf},
};

use rustix::{
    fs::{AtFlags, FileType, Mode, OFlags},
    io::Errno,
};

use crate::ToolError;

/// Linux gives up on a path at the same count.
const MAX_LINKS: usize = 40;

pub(crate) const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);
/// Asks for no more than leave to pass through a folder, where the system can.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

#[derive(Debug, Clone)]
pub(crate) struct Resolved {
    /// Absolute, with no link, `.` or `..` in it.
    pub(crate) path: PathBuf,
    /// How many of its last components do not exist.
    missing: usize,
}

impl Resolved {
    pub(crate) fn of(absolute: &Path) -> Self {
        Self::known("/").join(absolute)
    }

    /// A path that was resolved earlier.
    pub(crate) fn known(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), missing: 0 }
    }

    pub(crate) fn exists(&self) -> bool {
        self.missing == 0
    }

    /// Where `path` leads from here, or would lead once it was created.
    pub(crate) fn join(&self, path: impl AsRef<Path>) -> Self {
        let (mut place, mut links_left) = (self.clone(), MAX_LINKS);
        place.walk(path.as_ref(), &mut links_left);
        place
    }

    fn walk(&mut self, path: &Path, links_left: &mut usize) {
        for component in path.components() {
            match component {
                Component::RootDir => *self = Self::known("/"),
                Component::ParentDir => {
                    self.path.pop();
                    self.missing = self.missing.saturating_sub(1);
                }
                Component::Normal(name) => self.enter(name, links_left),
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
    }

    fn enter(&mut self, name: &OsStr, links_left: &mut usize) {
        self.path.push(name);
        if !self.exists() {
            self.missing += 1;
            return;
        }
        match fs::read_link(&self.path) {
            // Links such as /proc/self lead somewhere else for a command than they do for the gateway.
            Ok(_) if self.path.starts_with("/proc") && name != "root" => {}
            Ok(target) if *links_left > 0 => {
                *links_left -= 1;
                self.path.pop();
                self.walk(&target, links_left);
            }
            Err(not_a_link) if not_a_link.kind() == io::ErrorKind::InvalidInput => {}
            _ => self.missing = 1,
        }
    }
}

/// Where an absolute path leads, or would lead once it was created.
pub fn resolve(absolute: &Path) -> PathBuf {
    Resolved::of(absolute).path
}

pub(crate) fn text_of(path: &Path) -> Result<String, ToolError> {
    path.to_str().map(String::from).ok_or(ToolError::PathNotText)
}

/// Opens the folder that holds a resolved path, and fails if a link has appeared on the way there.
pub(crate) fn open_parent(path: &Path) -> io::Result<(OwnedFd, OsString)> {
    descend(path, false)
}

/// Like [`open_parent`], creating the folders that are missing.
pub(crate) fn make_parent(path: &Path) -> io::Result<(OwnedFd, OsString)> {
    descend(path, true)
}

fn descend(path: &Path, create: bool) -> io::Result<(OwnedFd, OsString)> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::ISDIR)?;
    let flags = PASS_THROUGH | OFlags::DIRECTORY | NO_LINK;
    let root = rustix::fs::open("/", flags, Mode::empty())?;
    let folder = parent.iter().skip(1).try_fold(root, |above, name| {
        let open = || rustix::fs::openat(&above, name, flags, Mode::empty());
        match open() {
            Err(Errno::NOENT) if create => {
                rustix::fs::mkdirat(&above, name, Mode::from_raw_mode(0o777)).and_then(|()| open())
            }
            opened => opened,
        }
    });
    Ok((folder?, name.into()))
}

/// Opens a folder so that it can be listed.
pub(crate) fn open_folder(above: impl AsFd, name: &OsStr) -> io::Result<OwnedFd> {
    Ok(rustix::fs::openat(above, name, OFlags::RDONLY | OFlags::DIRECTORY | NO_LINK, Mode::empty())?)
}

/// Opens an ordinary file. Anything else is `None`: opening a pipe could wait, and opening a device could act.
pub(crate) fn open_file_in(folder: impl AsFd, name: &OsStr) -> io::Result<Option<File>> {
    match FileType::from_raw_mode(rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode) {
        FileType::RegularFile => {}
        FileType::Symlink => return Err(Errno::LOOP.into()),
        _ => return Ok(None),
    }
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | NO_LINK;
    let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty())?);
    Ok(file.metadata()?.is_file().then_some(file))
}

/// Creates a file, and fails if anything has its name already.
pub(crate) fn create_in(folder: impl AsFd, name: &OsStr, mode: Mode) -> io::Result<File> {
    Ok(rustix::fs::openat(folder, name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | NO_LINK, mode)?.into())
}

pub(crate) fn open_file(path: &Path) -> io::Result<Option<File>> {
    let (folder, name) = open_parent(path)?;
    open_file_in(folder, &name)
}
