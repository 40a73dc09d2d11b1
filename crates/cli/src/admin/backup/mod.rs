//! `countersign backup`, and the way back.

mod manifest;
mod pack;
mod placing;
pub(super) mod restore;
mod unpack;

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use countersign_gateway::{
    Folders,
    backup::{Cursor, LAST_LINE, lines},
};
use countersign_store::Store;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use self::pack::Draft;
use super::{
    link::unusable,
    target::{Reached, Target},
};
use crate::{places::Places, remote::block_on};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The archive to write, which must not exist [default: WORKSPACE-TIME.tar.gz]
    file: Option<PathBuf>,
}

impl Options {
    pub(super) fn run(&self, target: &Target) -> anyhow::Result<()> {
        let (workspace, reached) = target.reach()?;
        let folders = Folders(target.config.data_dir()?.join(&workspace));
        let places = Places::noted(&folders)?;
        let path = self.file.clone().unwrap_or_else(|| dated(&workspace, ".tar.gz"));
        ensure!(!path.exists(), "{} exists already: name a new file", path.display());
        places.keep_out(&path)?;
        let draft = Draft::new(&path, |records| match &reached {
            Reached::Running(link) => block_on(link.download("records", records)),
            Reached::Stopped(stores) => dump(&*stores.open(&workspace).with_context(|| unusable(&workspace))?, records),
        })?;
        draft.survey.check()?;
        let manifest = draft.pack(&folders, places)?;
        target.screen().show(&manifest, |manifest| format!("Wrote {}.\n{}", path.display(), manifest.describe()))
    }
}

fn dated(stem: &str, ending: &str) -> PathBuf {
    format!("{stem}-{}{ending}", Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")).into()
}

fn dump(store: &dyn Store, to: &mut impl Write) -> anyhow::Result<()> {
    let mut cursor = Cursor::default();
    while let Some(page) = cursor.read(store)? {
        to.write_all(lines(&page).as_bytes())?;
    }
    Ok(to.write_all(LAST_LINE.as_bytes())?)
}

/// It shows only on a terminal.
fn progress(doing: &'static str, bytes: Option<u64>) -> anyhow::Result<ProgressBar> {
    let shape = if bytes.is_some() { "{msg} {wide_bar} {bytes} of {total_bytes}" } else { "{spinner} {msg} {bytes}" };
    let bar = bytes.map_or_else(ProgressBar::new_spinner, ProgressBar::new);
    Ok(bar.with_style(ProgressStyle::with_template(shape)?).with_message(doing).with_finish(ProgressFinish::AndClear))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the name of what is at `path` durable.
fn sync_name(path: &Path) -> anyhow::Result<()> {
    File::open(folder_of(path))?.sync_all().with_context(|| format!("{} cannot be synced", path.display()))
}
