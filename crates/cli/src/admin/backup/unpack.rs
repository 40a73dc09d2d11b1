//! Reads an archive, and refuses any that `backup` could not have written.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use countersign_core::backup::{Change, Survey, read_line};
use flate2::read::GzDecoder;
use tar::{Archive, EntryType, Header};

use super::{
    manifest::{Checksums, FIRST_ENTRY, MANIFEST, Manifest, RECORDS, VERSION},
    progress,
};

const DAMAGED: &str = "it is damaged, cut short, or not a backup";
const MANIFEST_BYTES: u64 = 16 << 20;

pub(super) enum Item<'a> {
    Record(Change),
    File(Packed<'a>),
}

/// A folder, a file or a link. Whatever holds it came before it, as a folder.
pub(super) struct Packed<'a> {
    pub(super) path: &'a Path,
    pub(super) header: &'a Header,
    pub(super) link: &'a Path,
    pub(super) contents: &'a mut dyn Read,
}

/// Damage may show only at the end, so read it through once before acting on any item.
pub(super) fn read(
    path: &Path,
    doing: &'static str,
    mut take: impl FnMut(Item) -> anyhow::Result<()>,
) -> anyhow::Result<Manifest> {
    let file = File::open(path)?;
    let bar = progress(doing, Some(file.metadata()?.len()))?;
    let mut archive = Archive::new(GzDecoder::new(bar.wrap_read(file)));
    let mut entries = archive.entries()?;
    let mut next = || entries.next().context(DAMAGED)?.context(DAMAGED);
    check_version(next()?)?;

    let (mut checksums, mut survey, mut order) = (Checksums::default(), Survey::default(), Order::default());
    let manifest: Manifest = loop {
        let entry = next()?;
        let (path, header) = (entry.path()?.into_owned(), entry.header().clone());
        if path == Path::new(MANIFEST) {
            break serde_json::from_reader(entry.take(MANIFEST_BYTES)).ok().context(DAMAGED)?;
        }
        let link = entry.link_name()?.unwrap_or_default().into_owned();
        let mut contents = checksums.add(&path, &header, &link, entry);
        if path == Path::new(RECORDS) {
            for line in BufReader::new(contents).lines() {
                let change = read_line(&line.context(DAMAGED)?).context(DAMAGED)?;
                survey.note(&change);
                take(Item::Record(change))?;
            }
        } else {
            order.admit(&path, header.entry_type())?;
            take(Item::File(Packed { path: &path, header: &header, link: &link, contents: &mut contents }))?;
            io::copy(&mut contents, &mut io::sink()).context(DAMAGED)?;
        }
    };
    // gzip's own checksum is at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).context(DAMAGED)?;
    survey.check()?;
    ensure!(checksums.finish() == manifest.checksums && manifest.checksums.contains_key(RECORDS), DAMAGED);
    Ok(manifest)
}

fn check_version(entry: tar::Entry<impl Read>) -> anyhow::Result<()> {
    ensure!(entry.path()? == Path::new(FIRST_ENTRY), DAMAGED);
    let version: u32 = io::read_to_string(entry.take(16)).context(DAMAGED)?.trim().parse().context(DAMAGED)?;
    ensure!(version <= VERSION, "it has version {version}, and this release knows only {VERSION}: upgrade Countersign");
    Ok(())
}

/// Paths come sorted, each inside a folder that came before. So none comes twice, or leads through a link.
#[derive(Default)]
struct Order {
    last: PathBuf,
    folder: PathBuf,
}

impl Order {
    fn admit(&mut self, path: &Path, kind: EntryType) -> anyhow::Result<()> {
        let is_plain = path.components().all(|component| matches!(component, Component::Normal(_)));
        let parent = path.parent().filter(|parent| is_plain && self.folder.starts_with(parent) && self.last < path);
        let parent = parent.context("it holds a path that is out of its place")?;
        self.folder = match kind {
            EntryType::Directory => path.into(),
            EntryType::Regular => parent.into(),
            EntryType::Symlink if parent != Path::new("") => parent.into(),
            _ => bail!("it holds something that is neither a file nor a folder"),
        };
        self.last = path.into();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use EntryType::{Directory, Fifo, Link, Regular, Symlink};

    use super::*;

    #[test]
    fn no_entry_can_be_outside_its_part_or_behind_a_link() {
        let admits = |path: &str, kind| {
            let mut order = Order::default();
            order.admit("spool".as_ref(), Directory).unwrap();
            order.admit("spool/link".as_ref(), Symlink).unwrap();
            order.admit(path.as_ref(), kind).is_ok()
        };
        assert!(admits("spool/more", Regular) && admits("top", Directory));
        for path in ["/top", "../top", "spool/more/../../..", "spool/link/in", "spool/link", "spool/new/in", ""] {
            assert!(!admits(path, Regular) && !admits(path, Directory), "{path}");
        }
        assert!(!admits("top", Symlink) && !admits("spool/more", Link) && !admits("spool/more", Fifo));
    }
}
