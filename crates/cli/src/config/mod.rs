//! From workspace files, or from the environment alone, to everything that a gateway is made from.

mod agents;
mod apps;
mod channels;
mod kinds;
mod models;
mod people;
mod program;
mod review;
mod routines;
mod schema;
mod secret;
mod source;
mod survey;
mod tokens;
mod usual_agent;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use countersign_channel::Channel;
use countersign_core::{Limits, Settings, Timeouts, Timezone};
use countersign_gateway::Folders;
use countersign_tools::AppSettings;
use countersign_types::ChannelName;
use etcetera::BaseStrategy;
use indexmap::IndexMap;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, de::IgnoredAny};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue, ValueDeserializer},
};

pub(crate) use self::{
    agents::AgentConfig,
    kinds::Surroundings,
    schema::schema,
    source::Source,
    survey::{Recipe, Survey, load},
    usual_agent::{ModelChoice, UsualAgent},
};
use self::{models::Models, people::PersonEntry, routines::RoutineEntry, secret::Keyring, source::Mistake};
use crate::{platforms::KINDS, stores};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// One workspace's file, or a folder with one file for each
    #[arg(long, env = "COUNTERSIGN_CONFIG", value_name = "PATH")]
    config: Option<PathBuf>,
    /// Where the stores and the agents' own folders are kept [default: the user's data folder]
    #[arg(long, env = "COUNTERSIGN_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Keep the records in PostgreSQL, which several nodes can share, as in postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = stores::VARIABLE, value_name = "URL", hide_env_values = true)]
    #[expect(clippy::doc_markdown, reason = "this is the flag's help")]
    pub(crate) database_url: Option<SecretString>,
    #[command(flatten)]
    pub(crate) agent: UsualAgent,
}

impl Options {
    pub(crate) fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let usual = || etcetera::choose_base_strategy().map(|folders| folders.data_dir().join("countersign"));
        let chosen =
            self.data_dir.clone().map_or_else(usual, Ok).context("there is no home folder: give --data-dir")?;
        Ok(countersign_tools::resolve(&std::path::absolute(chosen)?))
    }

    /// The workspace that `--config` names, if it names just one.
    pub(crate) fn workspace(&self) -> Option<&str> {
        self.config.as_ref().filter(|path| !path.is_dir())?.file_stem()?.to_str()
    }

    /// One workspace's configuration, if there is any for it.
    pub(crate) fn load_one(&self, workspace: &str) -> anyhow::Result<Option<WorkspaceConfig>> {
        let mut sources = self.sources()?;
        sources.retain(|source| source.workspace() == workspace);
        Ok(load(&sources, &self.data_dir()?)?.pop())
    }

    /// Empty if there is no file, and no platform's variable is set.
    pub(crate) fn sources(&self) -> anyhow::Result<Vec<Source>> {
        let Some(path) = &self.config else { return Ok(from_environment(&self.agent).into_iter().collect()) };
        if !path.is_dir() {
            return Ok(vec![Source::read(path, path)?]);
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut files: Vec<_> = entries
            .with_context(|| format!("{} cannot be read", path.display()))?
            .iter()
            .map(fs::DirEntry::path)
            .collect();
        let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        files.retain(|file| {
            !is_hidden(file) && file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
        });
        files.sort();
        ensure!(!files.is_empty(), "{} holds no .toml file", path.display());
        let mut names = HashSet::new();
        if let Some(twin) = files.iter().find(|file| !names.insert(file.to_string_lossy().to_lowercase())) {
            bail!("{} differs from another file only in case: rename one of them", twin.display());
        }
        files.iter().map(|file| Ok(Source::read(file, path)?)).collect()
    }
}

/// A workspace with the web chat, and each platform whose usual variables are set. Half of a pair is reported like any missing secret.
fn from_environment(agent: &UsualAgent) -> Option<Source> {
    let wanted = KINDS.iter().filter(|kind| kind.variables.iter().any(|(_, variable)| env::var_os(variable).is_some()));
    let channels = wanted.flat_map(|kind| {
        let secrets = kind.variables.iter().map(|(key, variable)| format!("{key}.env = \"{variable}\"\n"));
        std::iter::once(format!("[channels.{0}]\nkind = \"{0}\"\n", kind.name)).chain(secrets)
    });
    let channels: String = channels.collect();
    (!channels.is_empty()).then(|| Source::built_in(agent.toml() + "channels.web.kind = 'web'\n" + &channels))
}

/// A table of things that the admin names, in the file's order.
type Named<T> = IndexMap<Spanned<String>, T>;

/// What every part of a file is read with.
struct Reading<'a> {
    source: &'a Source,
    folders: &'a Folders,
    keyring: &'a mut Keyring,
    models: Models,
}

/// A section whose tables are read key by key, because their keys depend on their kind or hold secrets.
fn tables<'i>(document: &mut DeTable<'i>, section: &str) -> Result<Vec<(Spanned<String>, DeTable<'i>)>, Mistake> {
    let Some(DeValue::Table(entries)) = document.remove(section).map(Spanned::into_inner) else {
        return Ok(Vec::new());
    };
    let table = |(name, entry): (Spanned<DeString>, Spanned<DeValue<'i>>)| match entry.into_inner() {
        _ if !is_name(name.get_ref()) => Err(Mistake::at(&name, "this cannot be a name", NAME_RULE)),
        DeValue::Table(keys) => Ok((Spanned::new(name.span(), name.into_inner().into()), keys)),
        _ => Err(Mistake::at(
            &name,
            "this key belongs to nothing",
            format!("put it under a heading such as [{section}.NAME]"),
        )),
    };
    entries.into_iter().map(table).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    #[schemars(with = "String")]
    timezone: Timezone,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, PersonEntry>")]
    people: Named<PersonEntry>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, schema::Channel>")]
    channels: Named<IgnoredAny>,
    #[serde(default, rename = "models")]
    #[schemars(with = "BTreeMap<String, models::ModelEntry>")]
    _models: Named<IgnoredAny>,
    #[serde(default)]
    #[expect(dead_code, reason = "the section is known here, and read key by key")]
    #[schemars(with = "BTreeMap<String, apps::AppEntry>")]
    apps: Named<IgnoredAny>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, schema::Agent>")]
    agents: Named<IgnoredAny>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, RoutineEntry>")]
    routines: Named<RoutineEntry>,
    #[serde(default)]
    timeouts: Timeouts,
    #[serde(default)]
    limits: Limits,
}

pub(crate) struct WorkspaceConfig {
    pub(crate) name: String,
    pub(crate) settings: Settings,
    pub(crate) channels: HashMap<ChannelName, Arc<dyn Channel>>,
    pub(crate) agents: Vec<AgentConfig>,
    pub(crate) apps: Vec<AppSettings>,
    pub(crate) folders: Folders,
    pub(crate) secrets: Vec<SecretString>,
}

fn read(source: &Source, data_dir: &Path, keyring: &mut Keyring) -> Result<WorkspaceConfig, Mistake> {
    let mut document = source.parse()?;
    let file = File::deserialize(toml::de::Deserializer::from(document.clone()))?;
    if let Some(name) = file.people.keys().find(|name| !is_name(name.get_ref())) {
        return Err(Mistake::at(name, "this cannot be a name", NAME_RULE));
    }
    if file.channels.is_empty() {
        return Err(Mistake::in_file(
            "there is no channel",
            "add a table such as [channels.telegram], with `kind` and `token`",
        ));
    }
    if file.agents.is_empty() {
        return Err(Mistake::in_file(
            "there is no agent",
            "add a table such as [agents.ops], with kind = \"commands\"",
        ));
    }

    check_limits(document.get_ref())?;

    let folders = Folders(data_dir.join(source.workspace()));
    let models = Models::read(tables(document.get_mut(), "models")?, source, keyring)?;
    let mut reading = Reading { source, folders: &folders, keyring, models };
    let agent_names: Vec<_> = file.agents.keys().map(|name| name.get_ref().as_str()).collect();
    let channels = channels::read(tables(document.get_mut(), "channels")?, &file.limits, &agent_names, &mut reading)?;
    let mut settings = Settings {
        people: people::read(&file.people, &channels)?,
        channels: channels.iter().map(|(name, channel)| (name.clone(), channel.settings.clone())).collect(),
        agents: Vec::new(),
        routines: BTreeMap::new(),
        timezone: file.timezone,
        timeouts: file.timeouts,
        limits: file.limits,
        public_url: String::new(),
    };
    let apps =
        tables(document.get_mut(), "apps")?.into_iter().map(|(name, keys)| apps::read(&name, keys, &mut reading));
    let apps = apps.collect::<Result<Vec<_>, _>>()?;
    let mut agents = Vec::new();
    for (name, keys) in tables(document.get_mut(), "agents")? {
        let reports_to = keys.get("reports_to").cloned();
        let (decisions, agent) = agents::read(&name, keys, &file.people, &settings, &apps, &mut reading)?;
        if let Some((written, chat)) = reports_to.zip(decisions.reports_to.as_ref()) {
            channels::check_room(&written, chat, &channels)?;
        }
        settings.agents.push(decisions);
        agents.push(agent);
    }
    routines::read(file.routines, &channels, &mut settings)?;
    let channels = channels.into_iter().map(|(name, configured)| (name, configured.channel)).collect();
    Ok(WorkspaceConfig {
        name: source.workspace().into(),
        settings,
        channels,
        agents,
        apps,
        folders,
        secrets: keyring.take_values(),
    })
}

/// Zero is often meant as "no limit", and would let nothing through.
fn check_limits(document: &DeTable) -> Result<(), Mistake> {
    let sane = ByteSize(1)..=ByteSize::tib(1);
    for value in
        document.get("limits").and_then(|limits| limits.get_ref().as_table()).into_iter().flat_map(DeTable::values)
    {
        // A count reads as that many bytes.
        if ByteSize::deserialize(ValueDeserializer::from(value.clone())).is_ok_and(|limit| !sane.contains(&limit)) {
            return Err(Mistake::at(value, "a limit cannot be zero or endless", "give a real one, or remove the line"));
        }
    }
    Ok(())
}

pub(crate) const NAME_RULE: &str = "use up to 32 letters, digits, `-`, `_` and `.`, starting with a letter or a digit";

/// Names end up in routes, folders, commands and buttons.
pub(crate) fn is_name(name: &str) -> bool {
    name.len() <= 32
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
