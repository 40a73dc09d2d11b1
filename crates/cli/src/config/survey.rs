//! Reads every workspace's file, and checks them against each other. It changes nothing on disk.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound,
    path::{Path, PathBuf},
};

use anyhow::ensure;
use countersign_tools::{Neighbours, resolve};
use secrecy::{ExposeSecret, SecretString};

use super::{
    Source, WorkspaceConfig,
    agents::AgentConfig,
    read,
    secret::Keyring,
    source::{ConfigError, Mistake},
    tokens,
};

/// A file that has been found good, with its secrets as they were then. The workspace can be made from it at any time.
pub(crate) struct Recipe {
    source: Source,
    data_dir: PathBuf,
    territories: Vec<PathBuf>,
    /// With links resolved. Kubernetes updates a volume by pointing its links at new files, and removes the old ones.
    instructions: Vec<PathBuf>,
    pub(crate) secrets: Vec<SecretString>,
}

impl Recipe {
    pub(crate) fn follow(&self, neighbours: &Neighbours) -> anyhow::Result<WorkspaceConfig> {
        let mut config = read_alone(&self.source, &self.data_dir, &mut Keyring::default())?;
        ensure!(
            config.territories() == self.territories,
            "a link on the way to an agent's folder has changed since the file was checked: reload"
        );
        for agent in &mut config.agents {
            agent.grounds.neighbours = neighbours.clone();
        }
        Ok(config)
    }
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|recipe| recipe.secrets.iter().map(ExposeSecret::expose_secret));
        self.source.text() == other.source.text()
            && (&self.territories, &self.instructions) == (&other.territories, &other.instructions)
            && ours.eq(theirs)
    }
}

pub(crate) struct Survey {
    pub(crate) workspaces: BTreeMap<String, Result<Recipe, String>>,
    gateway: Vec<PathBuf>,
    territories: Vec<PathBuf>,
}

impl Survey {
    pub(crate) fn of(sources: Vec<Source>, data_dir: &Path) -> Self {
        let configs = read_all(&sources, data_dir);
        let mut gateway: Vec<_> = sources.iter().flat_map(Source::paths).chain([data_dir]).map(PathBuf::from).collect();
        let own: Vec<_> = gateway.iter().take(2).map(|path| resolve(path)).chain([data_dir.into()]).collect();
        let (mut workspaces, mut territories) = (BTreeMap::new(), Vec::new());
        for (source, config) in sources.into_iter().zip(configs) {
            gateway.extend(source.secret_files());
            match &config {
                Ok(config) => territories.extend(config.territories()),
                // What a bad file names is hidden too, unless it is a slip such as `folder = "/"`.
                Err(_) => territories.extend(
                    source.named_paths().into_iter().filter(|path| !own.iter().any(|own| own.starts_with(path))),
                ),
            }
            let name = source.workspace().into();
            let recipe = config.map_err(|error| error.to_string()).map(|config| Recipe {
                source,
                data_dir: data_dir.into(),
                territories: config.territories(),
                instructions: config.agents.iter().filter_map(|agent| agent.grounds.instructions.clone()).collect(),
                secrets: config.secrets,
            });
            workspaces.insert(name, recipe);
        }
        if workspaces.len() > 1 {
            // Or one workspace's sponsor could rewrite what another's agent is told.
            territories.extend(workspaces.values().flatten().flat_map(|recipe| recipe.instructions.clone()));
        }
        Self { workspaces, gateway, territories }
    }

    /// Keeps each workspace's files from the others' agents.
    pub(crate) fn fence(&self, neighbours: &Neighbours) {
        neighbours.hide(self.gateway.iter().cloned(), self.territories.iter().cloned());
    }
}

/// Every workspace, or else the first mistake.
pub(crate) fn load(sources: &[Source], data_dir: &Path) -> Result<Vec<WorkspaceConfig>, ConfigError> {
    read_all(sources, data_dir).into_iter().collect()
}

fn read_all(sources: &[Source], data_dir: &Path) -> Vec<Result<WorkspaceConfig, ConfigError>> {
    let mut keyring = Keyring::default();
    let configs: Vec<_> = sources.iter().map(|source| read_alone(source, data_dir, &mut keyring)).collect();
    let mut claims = Claims::default();
    for (source, config) in sources.iter().zip(&configs) {
        claims.add(source, config.as_ref().ok(), data_dir);
    }
    let checked = sources.iter().zip(configs).map(|(source, config)| {
        let config = config?;
        tokens::check(&config, &claims.secrets, data_dir)
            .and_then(|()| config.agents.iter().try_for_each(|agent| claims.check(&config.name, agent, &keyring)))
            .map_err(|mistake| source.locate(mistake))?;
        Ok(config)
    });
    checked.collect()
}

/// Reads one workspace, and keeps its agents from its own files and from each other.
fn read_alone(source: &Source, data_dir: &Path, keyring: &mut Keyring) -> Result<WorkspaceConfig, ConfigError> {
    let config = read(source, data_dir, keyring).inspect_err(|_| drop(keyring.take_values()));
    let mut config = config.map_err(|mistake| source.locate(mistake))?;
    let gateway: Vec<_> = source.paths().chain([data_dir]).map(PathBuf::from).chain(source.secret_files()).collect();
    let territories: Vec<_> = config.agents.iter().map(AgentConfig::territory).collect();
    for (own, agent) in config.agents.iter_mut().enumerate() {
        let others = territories.iter().enumerate().filter(|&(index, _)| index != own).flat_map(|(_, paths)| paths);
        agent.fence_in(&gateway, others.cloned().collect()).map_err(|mistake| source.locate(mistake))?;
    }
    Ok(config)
}

impl WorkspaceConfig {
    fn territories(&self) -> Vec<PathBuf> {
        self.agents.iter().flat_map(AgentConfig::territory).collect()
    }
}

/// Whose everything is, indexed so that checking a workspace does not take longer the more there are.
#[derive(Default)]
struct Claims<'a> {
    paths: BTreeMap<PathBuf, Vec<&'a str>>,
    /// How often each is used.
    secrets: HashMap<String, usize>,
}

impl<'a> Claims<'a> {
    fn add(&mut self, source: &'a Source, config: Option<&WorkspaceConfig>, data_dir: &Path) {
        let files = source.paths().take(1).map(resolve).chain(source.secret_files());
        let folders = config.into_iter().flat_map(WorkspaceConfig::territories);
        for path in files.chain(folders).chain([data_dir.join(source.workspace())]) {
            self.paths.entry(path).or_default().push(source.workspace());
        }
        for secret in config.into_iter().flat_map(|config| &config.secrets) {
            *self.secrets.entry(secret.expose_secret().into()).or_default() += 1;
        }
    }

    fn check(&self, workspace: &str, agent: &AgentConfig, keyring: &Keyring) -> Result<(), Mistake> {
        let folder = agent.grounds.folder.as_path();
        let within = self.paths.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        let around = folder.ancestors().filter_map(|above| self.paths.get_key_value(above));
        let mut near = within.take_while(|(path, _)| path.starts_with(folder)).chain(around);
        if let Some((path, other)) =
            near.find_map(|(path, owners)| Some((path, owners.iter().find(|&&owner| owner != workspace)?)))
        {
            return Err(agent.misplaced(format!("this folder overlaps {}, which is {other}'s", path.display())));
        }
        agent.check_variables(keyring)
    }
}
