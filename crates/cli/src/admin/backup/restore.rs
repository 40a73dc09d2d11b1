//! `countersign restore`. Everything that can refuse it comes before the first change.

use std::{
    fmt::Write,
    fs::{self, DirBuilder},
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
};

use anyhow::{Context, bail, ensure};
use countersign_gateway::{
    Folders,
    backup::{Cursor, Restoration},
};
use countersign_store::{Store, StoreError};
use countersign_types::unicode::escape_hidden;
use serde::{Serialize, de::IgnoredAny};

use super::{
    dated, dump,
    manifest::{Manifest, RECORDS, part_of},
    pack::Draft,
    placing,
    unpack::{self, Item},
};
use crate::{
    admin::{
        link::{Link, unusable},
        target::Target,
    },
    config::is_name,
    places::Places,
    remote::block_on,
    stores::Stores,
};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The archive that `backup` wrote
    file: PathBuf,
    /// Replace what is there, after saving it in the data folder
    #[arg(long)]
    replace: bool,
    /// Leave the agents' folders and all other files as they are, as when only the store changes
    #[arg(long)]
    records_only: bool,
}

#[derive(Serialize)]
struct Report {
    manifest: Manifest,
    /// Where the files went.
    places: Places,
    /// Where what was replaced is kept.
    kept: Vec<PathBuf>,
    links_left_out: Vec<String>,
}

impl Options {
    pub(in crate::admin) fn run(&self, target: &Target) -> anyhow::Result<()> {
        let refused = || format!("{} cannot be restored, and nothing was changed", self.file.display());
        let manifest = unpack::read(&self.file, "Checking", |_| Ok(())).with_context(refused)?;
        let workspace = target.wanted().unwrap_or(&manifest.workspace).to_owned();
        ensure!(is_name(&workspace), "{workspace:?} cannot be a workspace's name: give another with --workspace");
        let folders = Folders(target.config.data_dir()?.join(&workspace));
        let places = self.places(target, &workspace, &folders, &manifest).with_context(refused)?;
        places.keep_out(&self.file)?;

        let mut kept = Vec::new();
        let store = self.open(target, &workspace, &folders, &mut kept).with_context(refused)?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folders.0)?;
        if let Some(taken) = occupant(&*store, &places)? {
            ensure!(self.replace, "{taken}, and nothing was changed: give --replace, which keeps a copy");
            let copy = folders.0.join(dated("replaced", ".tar.gz"));
            let saved =
                Draft::new(&copy, |to| dump(&*store, to)).and_then(|draft| draft.pack(&folders, places.clone()));
            saved.with_context(refused)?;
            kept.push(copy);
        }
        let unfinished =
            "the restore is unfinished, and the workspace will not run until it is repeated with --replace";
        let links_left_out = self.write(store, &folders, &places, &manifest).context(unfinished)?;
        target.screen().show(&Report { manifest, places, kept, links_left_out }, |report| report.describe(&workspace))
    }

    /// Where the files go: where the configuration says, or else in the data folder.
    fn places(
        &self,
        target: &Target,
        workspace: &str,
        folders: &Folders,
        manifest: &Manifest,
    ) -> anyhow::Result<Places> {
        let mut places = Places::of(folders, &[]);
        if self.records_only {
            places.0.clear();
            return Ok(places);
        }
        let configured = target.config.load_one(workspace)?.map(|config| Places::of(folders, &config.agents));
        let earlier = Folders(manifest.folder.clone());
        for part in manifest.checksums.keys().filter(|part| *part != RECORDS) {
            let Some(usual) = Places::usual(folders, part) else { bail!("it has an unknown part, {part:?}") };
            ensure!(
                configured.is_some() || manifest.places.0.get(part) == Places::usual(&earlier, part).as_ref(),
                "its part {part} was not in the data folder: give --config, which says where that goes"
            );
            let chosen = configured.as_ref().and_then(|configured| configured.0.get(part)).cloned();
            places.0.insert(part.clone(), chosen.unwrap_or(usual));
        }
        Ok(places)
    }

    /// Nothing can serve the workspace for as long as the store is open.
    fn open(
        &self,
        target: &Target,
        workspace: &str,
        folders: &Folders,
        kept: &mut Vec<PathBuf>,
    ) -> anyhow::Result<Box<dyn Store>> {
        // A gateway that uses another store holds no lock on this one, and still works in the same folders.
        if let Some(gateway) = target.gateway()? {
            let health = block_on(Link::over_http(gateway, workspace.into()).get::<Serving>("health", [("", ""); 0]));
            ensure!(health.is_err(), "the workspace {workspace} is being served: stop the gateway first");
        }
        let stores = Stores::new(&target.config)?;
        let is_replaceable = self.replace && stores.database.is_none();
        let opened =
            stores.open(workspace).and_then(|store| if is_replaceable { read_through(store) } else { Ok(store) });
        let opened = match opened {
            Err(StoreError::Damaged(_)) if is_replaceable => {
                let aside = folders.0.join(dated("damaged-store", ""));
                fs::rename(folders.store(), &aside)?;
                kept.push(aside);
                // Or an interruption would leave an empty store, which would be served.
                drop(Restoration::begin(stores.open(workspace)?)?);
                stores.open(workspace)
            }
            Err(StoreError::Damaged(_)) => bail!("the store is damaged: give --replace, which keeps its folder"),
            opened => opened,
        };
        opened.with_context(|| unusable(workspace))
    }

    /// Returns the links that were left out.
    fn write(
        &self,
        store: Box<dyn Store>,
        folders: &Folders,
        places: &Places,
        manifest: &Manifest,
    ) -> anyhow::Result<Vec<String>> {
        let mut restoration = Restoration::begin(store)?;
        for place in places.0.values() {
            placing::clear(place).with_context(|| format!("{} cannot be emptied", place.display()))?;
        }
        let (earlier, spool, mut left_out) = (Folders(manifest.folder.clone()).spool(), folders.spool(), Vec::new());
        let read = unpack::read(&self.file, "Restoring", |item| match item {
            Item::Record(change) => Ok(restoration.apply(change, [&earlier, &spool])?),
            Item::File(packed) => {
                let Some(place) = places.0.get(&part_of(packed.path)) else { return Ok(()) };
                let name = escape_hidden(&packed.path.to_string_lossy());
                if !placing::put(place, packed).with_context(|| format!("{name} cannot be written"))? {
                    left_out.push(name);
                }
                Ok(())
            }
        })?;
        ensure!(read.checksums == manifest.checksums, "the archive has changed meanwhile");
        if !self.records_only {
            places.leave_note(folders)?;
        }
        restoration.finish(manifest.taken_at)?;
        Ok(left_out)
    }
}

/// Only a workspace that is being served answers with its channels.
#[derive(serde::Deserialize)]
struct Serving {
    #[serde(rename = "channels")]
    _channels: IgnoredAny,
}

fn read_through(store: Box<dyn Store>) -> Result<Box<dyn Store>, StoreError> {
    let mut cursor = Cursor::default();
    while cursor.read(&*store)?.is_some() {}
    Ok(store)
}

/// What a restore would overwrite, if anything.
fn occupant(store: &dyn Store, places: &Places) -> anyhow::Result<Option<String>> {
    if Cursor::default().read(store)?.is_some_and(|page| !page.is_empty()) {
        return Ok(Some("the workspace has records already".into()));
    }
    for place in places.0.values() {
        if placing::holds_anything(place).with_context(|| format!("{} cannot be read", place.display()))? {
            return Ok(Some(format!("{} is not empty", place.display())));
        }
    }
    Ok(None)
}

impl Report {
    fn describe(&self, workspace: &str) -> String {
        let mut text = format!("Restored {workspace} from a backup. {}\n", self.manifest.describe());
        for (part, place) in self.places.0.iter().filter(|(part, _)| self.manifest.checksums.contains_key(*part)) {
            writeln!(text, "{part} is in {}.", place.display()).ok();
        }
        for link in &self.links_left_out {
            writeln!(text, "The link {link} leads outside its folder, and was left out.").ok();
        }
        for kept in &self.kept {
            writeln!(text, "What was replaced is in {}, until you remove it.", kept.display()).ok();
        }
        text + "At the next start, work that was under way is dropped and waiting cards are sent again."
    }
}
