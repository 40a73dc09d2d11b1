//! What one command may do with which paths.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use countersign_types::{Clearance, Zone};

use super::Level;
use crate::{layout::View, names, neighbours::News, paths::Resolved};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rights {
    Hidden,
    ReadOnly,
    /// As in a terminal.
    Open,
}

#[derive(Debug, Default)]
pub(crate) struct Policy {
    /// By resolved path, so that a folder comes before what it holds. Each differs from the rule that it lies under.
    rules: BTreeMap<PathBuf, Rights>,
    protectable: BTreeSet<PathBuf>,
    unprotected: BTreeSet<PathBuf>,
    news: Option<News>,
}

impl Policy {
    pub(crate) fn new(view: View<'_>, clearance: Clearance, level: &Level) -> Self {
        let news = view.layout.neighbours.news();
        let mut wanted: BTreeMap<_, _> = news.borrow().keys().map(|path| (path.clone(), Rights::Hidden)).collect();
        let mut protectable = BTreeSet::new();
        for (place, zone) in &view.layout.places {
            let rights = match zone {
                Zone::Shared => continue,
                Zone::Folder => Rights::Open,
                Zone::Notes if clearance.notes => Rights::Open,
                Zone::Instructions if clearance.sponsor => Rights::Open,
                Zone::Instructions => Rights::ReadOnly,
                _ => Rights::Hidden,
            };
            let path = Resolved::of(place).path;
            // A link that is put in the place of an open path must not open what it leads to.
            if rights == Rights::Hidden || path == *place {
                wanted.insert(path, rights);
            }
            if matches!(zone, Zone::Instructions | Zone::Notes) {
                protectable.extend(last_link(place));
            }
        }
        wanted.insert(view.attachments.into(), Rights::ReadOnly);
        let mut policy = Self::from_rules(wanted);

        for name in names::INSTRUCTIONS {
            protectable.insert(view.layout.folder.join(name));
            let target = view.layout.start().join(name).path;
            protectable.extend((policy.rights(&target) == Rights::Open).then_some(target));
        }
        if !clearance.sponsor {
            for path in &protectable {
                policy.protect(path, level, &view.layout.folder);
            }
        }
        if clearance.read_only {
            let rules = policy.rules.into_iter().map(|(path, rights)| (path, rights.min(Rights::ReadOnly)));
            policy = Self {
                unprotected: policy.unprotected,
                ..Self::from_rules(rules.chain([("/".into(), Rights::ReadOnly)]))
            };
        }
        (policy.protectable, policy.news) = (protectable, Some(news));
        policy
    }

    pub(super) fn from_rules(rules: impl IntoIterator<Item = (PathBuf, Rights)>) -> Self {
        let mut policy = Self::default();
        for (path, rights) in BTreeMap::from_iter(rules) {
            if policy.rights(&path) != rights {
                policy.rules.insert(path, rights);
            }
        }
        policy
    }

    /// Nothing may be written, and then the network is closed too.
    pub(super) fn only_reads(&self) -> bool {
        self.rights("/".as_ref()) == Rights::ReadOnly
    }

    /// Calls what starts the command, under the part of this policy that a process inherits.
    pub(crate) fn launch<T: Send>(&self, start: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        #[cfg(target_os = "linux")]
        if self.only_reads() {
            return super::offline::run(start);
        }
        start()
    }

    /// Opens a folder that would otherwise be hidden, unless it is a link.
    pub(crate) fn open(&mut self, folder: &Path) {
        let closed = last_link(folder).filter(|path| !path.is_symlink() && self.rights(path) != Rights::Open);
        self.rules.extend(closed.map(|path| (path, Rights::Open)));
    }

    /// Lets a resolved folder be read, and not written.
    pub(crate) fn show(&mut self, folder: &Path) {
        if self.rights(folder) != Rights::ReadOnly {
            self.rules.insert(folder.into(), Rights::ReadOnly);
        }
    }

    /// Has the sandbox keep `path` unchanged where it can, and notes the path where it cannot.
    fn protect(&mut self, path: &Path, level: &Level, folder: &Path) {
        let can_hold = match level {
            // A mount needs something other than a link to cover.
            Level::Bubblewrap(_) => path.symlink_metadata().is_ok_and(|found| !found.is_symlink()),
            // A rule here would stop the command from creating any file in its own folder.
            #[cfg(target_os = "linux")]
            Level::Landlock => !path.starts_with(folder) || self.rights(path) == Rights::Hidden,
            Level::Seatbelt => true,
            Level::Off => false,
        };
        if can_hold {
            if self.rights(path) == Rights::Open {
                self.rules.insert(path.into(), Rights::ReadOnly);
            }
        } else if *level == Level::Off || path.parent().is_some_and(|parent| self.rights(parent) == Rights::Open) {
            if self.rules.get(path) == Some(&Rights::ReadOnly) {
                self.rules.remove(path);
            }
            self.unprotected.insert(path.into());
        }
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = (&Path, Rights)> {
        self.rules.iter().map(|(path, rights)| (path.as_path(), *rights))
    }

    pub(super) fn rights(&self, path: &Path) -> Rights {
        path.ancestors().find_map(|above| self.rules.get(above).copied()).unwrap_or(Rights::Open)
    }

    /// The open folders above a restricted path. Renaming one would carry that path out from under its rule.
    pub(super) fn enclosing_folders(&self) -> BTreeSet<&Path> {
        let restricted = self.rules().filter(|(_, rights)| *rights != Rights::Open);
        let above = restricted.flat_map(|(path, _)| path.ancestors().skip(1));
        above.filter(|folder| self.rights(folder) == Rights::Open).collect()
    }

    pub(crate) fn covered(&self) -> Covered {
        let restricted = self.rules().filter(|(_, rights)| *rights != Rights::Open);
        Covered { files: restricted.map(|(path, _)| (path.into(), inode(path))).collect(), news: self.news.clone() }
    }

    /// The instructions and notes, which only the sponsor may change.
    pub(crate) fn protectable(&self) -> &BTreeSet<PathBuf> {
        &self.protectable
    }

    /// Those of them that the sandbox cannot keep this speaker from changing.
    pub(crate) fn unprotected(&self) -> &BTreeSet<PathBuf> {
        &self.unprotected
    }
}

/// The restricted files as they were at one moment. A mount covers a file, and not the next one to take its name.
#[derive(Debug)]
pub(crate) struct Covered {
    files: Vec<(PathBuf, Option<u64>)>,
    news: Option<News>,
}

impl Covered {
    pub(crate) fn has_changed(&self) -> bool {
        self.news.as_ref().is_some_and(|news| news.has_changed().unwrap_or_default())
            || self.files.iter().any(|(path, was)| inode(path) != *was)
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|found| found.ino())
}

/// A path with every link resolved but its last component.
fn last_link(path: &Path) -> Option<PathBuf> {
    Some(Resolved::of(path.parent()?).path.join(path.file_name()?))
}
