//! Puts an archive's files in their places.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, symlink},
    path::{Component, Path},
    time::{Duration, SystemTime},
};

use tar::EntryType;

use super::{folder_of, sync_name, unpack::Packed};

/// Folders with nothing but folders in them, such as a first start leaves, hold nothing.
pub(super) fn holds_anything(place: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(place) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Ok(metadata) if metadata.is_dir() => {
            fs::read_dir(place)?.try_fold(false, |found, entry| Ok(found || holds_anything(&entry?.path())?))
        }
        other => other.map(|_| true),
    }
}

/// A folder itself stays, since it may be a mount point.
pub(super) fn clear(place: &Path) -> io::Result<()> {
    if !place.is_dir() {
        return if place.exists() { fs::remove_file(place) } else { Ok(()) };
    }
    fs::read_dir(place)?.try_for_each(|entry| {
        let entry = entry?;
        if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }
    })
}

/// Overwrites nothing. Returns `false` for a link that is left out, because it leads outside `place`.
pub(super) fn put(place: &Path, packed: Packed) -> anyhow::Result<bool> {
    let Packed { path, header, link, contents } = packed;
    let depth = path.iter().count() - 1;
    let to = path.iter().skip(1).fold(place.to_owned(), |to, name| to.join(name));
    let mode = header.mode()? & 0o777;
    if depth == 0 {
        DirBuilder::new().recursive(true).mode(0o700).create(folder_of(place))?;
    }
    match header.entry_type() {
        EntryType::Directory => DirBuilder::new().recursive(depth == 0).mode(mode | 0o700).create(&to)?,
        EntryType::Symlink if stays_within(link, depth - 1) => symlink(link, &to)?,
        EntryType::Symlink => return Ok(false),
        _ => {
            let mut file = File::options().write(true).create_new(true).mode(mode).open(&to)?;
            io::copy(contents, &mut file)?;
            let modified = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(header.mtime()?));
            modified.map_or(Ok(()), |modified| file.set_modified(modified))?;
            file.sync_all()?;
        }
    }
    sync_name(&to).map(|()| true)
}

/// It may climb only at its start, since after another link `..` could be anywhere.
fn stays_within(link: &Path, folders_above: usize) -> bool {
    let steps = || link.components().filter(|step| *step != Component::CurDir);
    let climbs = steps().take_while(|step| *step == Component::ParentDir).count();
    climbs <= folders_above && steps().skip(climbs).all(|step| matches!(step, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_may_not_leave_its_place() {
        for (link, stays) in [("a/b", true), ("./../a", true), ("../../a", false), ("/a", false), ("up/../a", false)] {
            assert_eq!(stays_within(link.as_ref(), 1), stays, "{link}");
        }
    }
}
