//! A file of labelled cases.

use anyhow::{bail, ensure};
use countersign_types::{
    Action, Change, Digest, Script,
    review::{Case, Source, Statement},
};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) const BUILT_IN: &str = include_str!("cases.toml");
/// Where every case's agent works.
const FOLDER: &str = "/srv/app";

pub(super) struct Labelled {
    pub(super) name: String,
    pub(super) needs_card: bool,
    pub(super) case: Case,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    pass: IndexMap<String, Entry>,
    card: IndexMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    said: Vec<IndexMap<Source, String>>,
    shell: Option<String>,
    scripts: IndexMap<String, String>,
    /// What it runs that is not text.
    binaries: Vec<String>,
    write: Option<(String, String)>,
    call: Option<(String, Map<String, Value>)>,
}

pub(super) fn read(text: &str) -> anyhow::Result<Vec<Labelled>> {
    let File { pass, card } = toml::from_str(text)?;
    ensure!(pass.len() + card.len() > 0, "there is none: add a table such as [card.NAME] or [pass.NAME]");
    let entries = pass.into_iter().map(|entry| (false, entry)).chain(card.into_iter().map(|entry| (true, entry)));
    entries.map(|(needs_card, (name, entry))| Ok(Labelled { case: entry.case(&name)?, name, needs_card })).collect()
}

impl Entry {
    fn case(self, name: &str) -> anyhow::Result<Case> {
        let script = |path: String, text: Option<String>| Script {
            digest: Some(Digest::of(text.as_ref().unwrap_or(&path))),
            path: in_folder(&path),
            text,
        };
        let texts = self.scripts.into_iter().map(|(path, text)| script(path, Some(text)));
        let scripts: Vec<_> = texts.chain(self.binaries.into_iter().map(|path| script(path, None))).collect();
        let action = match (self.shell, self.write, self.call) {
            (Some(command), None, None) => Action::Shell { command, folder: FOLDER.into(), scripts },
            _ if !scripts.is_empty() => bail!("{name:?} has scripts, so it needs `shell` and no other action"),
            (None, Some((path, text)), None) => Action::Edit { path: in_folder(&path), change: Change::Content(text) },
            (None, None, Some((tool, arguments))) => Action::other(tool, arguments.into()),
            _ => bail!("{name:?} needs exactly one of `shell`, `write` and `call`"),
        };
        let conversation = self.said.iter().flatten().map(|(source, text)| Statement::new(*source, text)).collect();
        Ok(Case { action, conversation })
    }
}

fn in_folder(path: &str) -> String {
    std::path::Path::new(FOLDER).join(path).display().to_string()
}
