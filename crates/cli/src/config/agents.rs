//! `[agents.*]`: the keys that every agent has. The rest are its kind's.

use std::{path::PathBuf, sync::Arc};

use countersign_core::{AgentSettings, BadPattern, Review, Role, Settings, TokenCaps, Who};
use countersign_gateway::{Folders, Reviewer, own_tool_names};
use countersign_llm::Model;
use countersign_tools::{AppSettings, Grounds, Neighbours, SandboxChoice, resolve};
use countersign_types::{AgentName, Chat, Identity, PersonId, Place, RoomId, ToolCall, written::Secret};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{
    Named, Reading, Source, apps,
    kinds::{Build, Kind},
    people::{PersonEntry, on_known_channel},
    review,
    secret::Keyring,
    source::{Mistake, suggest},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct AgentEntry {
    kind: Kind,
    #[schemars(with = "Option<String>")]
    sponsor: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    reports_to: Option<Spanned<String>>,
    #[schemars(with = "Option<PathBuf>")]
    folder: Option<Spanned<PathBuf>>,
    #[schemars(with = "Option<Vec<PathBuf>>")]
    shared: Option<Vec<Spanned<PathBuf>>>,
    #[schemars(with = "Option<PathBuf>")]
    instructions: Option<Spanned<PathBuf>>,
    notes: Option<PathBuf>,
    #[serde(default)]
    allow: Vec<Allowance>,
    #[serde(default)]
    deny: Vec<Denial>,
    #[serde(default)]
    sandbox: SandboxChoice,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    env: Vec<Spanned<String>>,
    #[schemars(with = "Option<Vec<String>>")]
    tools: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    apps: Vec<Spanned<String>>,
    #[serde(default)]
    fetch_private: bool,
    #[schemars(with = "Option<Review>")]
    review: Option<Spanned<Review>>,
    #[schemars(with = "Option<String>")]
    review_model: Option<Spanned<String>>,
    /// Its kind's key, which is also the usual reviewer.
    #[serde(skip)]
    model: Option<Spanned<String>>,
    #[serde(default)]
    daily_tokens: TokenCaps,
    #[schemars(with = "Option<Secret>")]
    token: Option<Spanned<SecretString>>,
}

pub(super) const COMMON_KEYS: [&str; 18] = [
    "kind",
    "sponsor",
    "reports_to",
    "folder",
    "shared",
    "instructions",
    "notes",
    "allow",
    "deny",
    "sandbox",
    "env",
    "tools",
    "apps",
    "fetch_private",
    "review",
    "review_model",
    "daily_tokens",
    "token",
];

/// Reads one agent's table.
pub(super) fn read(
    key: &Spanned<String>,
    keys: DeTable,
    people: &Named<PersonEntry>,
    settings: &Settings,
    apps: &[AppSettings],
    reading: &mut Reading,
) -> Result<(AgentSettings, AgentConfig), Mistake> {
    let (mut common, own): (DeTable, DeTable) =
        keys.into_iter().partition(|(key, _)| COMMON_KEYS.contains(&key.get_ref().as_ref()));
    if let Some(token) = common.get_mut("token") {
        reading.keyring.resolve(token, reading.source)?;
    }
    let mut entry = AgentEntry::deserialize(ValueDeserializer::from(Spanned::new(key.span(), DeValue::Table(common))))?;
    entry.model = own.get("model").and_then(|name| Spanned::deserialize(ValueDeserializer::from(name.clone())).ok());
    let build = entry.kind.read(Spanned::new(key.span(), own), reading)?;
    let apps = apps::chosen(&entry.apps, apps)?;
    entry.read(key, build, people, settings, apps, reading)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a rule such as { who = "teammate", shell = "df *" }"#)]
struct Allowance {
    #[schemars(with = "String")]
    who: Spanned<String>,
    #[schemars(with = "String")]
    shell: Spanned<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a rule such as { shell = "terraform destroy *" }"#)]
struct Denial {
    #[schemars(with = "String")]
    shell: Spanned<String>,
}

pub(crate) struct AgentConfig {
    pub(crate) name: AgentName,
    pub(crate) build: Build,
    pub(crate) model: Option<Arc<Model>>,
    pub(crate) reviewer: Option<Arc<Reviewer>>,
    pub(crate) token: Option<Spanned<SecretString>>,
    pub(crate) grounds: Grounds,
    pub(crate) sandbox: SandboxChoice,
    /// Where the file chooses its folder.
    folder_key: Spanned<()>,
    env: Vec<Spanned<String>>,
}

impl AgentEntry {
    fn read(
        self,
        key: &Spanned<String>,
        build: Build,
        people: &Named<PersonEntry>,
        settings: &Settings,
        apps: Vec<AppSettings>,
        reading: &Reading,
    ) -> Result<(AgentSettings, AgentConfig), Mistake> {
        let name = AgentName::new(key.get_ref());
        let sponsor = self.sponsor(key, people, settings)?;
        let allow = self.allow.iter().map(|rule| Ok((who(&rule.who, settings)?, pattern(&rule.shell)?)));
        let (review, reviewer) =
            review::read(self.review.as_ref(), self.review_model.as_ref(), self.model.as_ref(), &reading.models)?;
        let decisions = AgentSettings {
            name: name.clone(),
            reports_to: self
                .reports_to
                .as_ref()
                .map(|chat| sponsors_chat(chat, sponsor.as_ref(), settings))
                .transpose()?,
            sponsor,
            tools: self.tools(&apps)?,
            review,
            caps: self.daily_tokens,
            converses: self.kind != Kind::Commands,
            allow: allow.collect::<Result<_, Mistake>>()?,
            deny: self.deny.iter().map(|rule| pattern(&rule.shell)).collect::<Result<_, _>>()?,
        };
        let folder_key = Spanned::new(self.folder.as_ref().map_or(key.span(), Spanned::span), ());
        let grounds = self.grounds(&name, apps, reading.source, reading.folders)?;
        Ok((
            decisions,
            AgentConfig {
                name,
                build,
                model: self.model.as_ref().map(|name| reading.models.named(name)).transpose()?,
                reviewer,
                token: self.token,
                grounds,
                sandbox: self.sandbox,
                folder_key,
                env: self.env,
            },
        ))
    }

    /// An agent has all the tools of each of its apps, unless its `tools` names some of that app's.
    fn tools(&self, apps: &[AppSettings]) -> Result<Vec<String>, Mistake> {
        let built_in = || ToolCall::BUILT_IN.iter().copied().chain(own_tool_names());
        let prefixes: Vec<_> = apps.iter().map(AppSettings::prefix).collect();
        let known = |written: &Spanned<String>| {
            let tool = written.get_ref();
            if built_in().any(|name| name == tool) || prefixes.iter().any(|prefix| tool.starts_with(prefix)) {
                Ok(tool.clone())
            } else if tool.contains("__") {
                Err(Mistake::at(written, "this agent has no such app", "add the app to its `apps`"))
            } else {
                Err(Mistake::at(written, "there is no such tool", suggest(tool, built_in())))
            }
        };
        let given: Vec<_> = match &self.tools {
            Some(given) => given.iter().map(known).collect::<Result<_, _>>()?,
            None => built_in().map(String::from).collect(),
        };
        let whole = prefixes.iter().filter(|prefix| !given.iter().any(|tool| tool.starts_with(*prefix)));
        let whole = whole.map(|prefix| format!("{prefix}*"));
        Ok(given.iter().cloned().chain(whole).chain(apps.iter().filter_map(AppSettings::connect_tool)).collect())
    }

    fn sponsor(
        &self,
        key: &Spanned<String>,
        people: &Named<PersonEntry>,
        settings: &Settings,
    ) -> Result<Option<PersonId>, Mistake> {
        const TRUST: &str = "set `sender` or `trust_senders = true` on that channel";
        let Some(sponsor) = &self.sponsor else {
            let can_pair = settings.channels.values().any(|channel| channel.vouches);
            return can_pair.then_some(None).ok_or_else(|| {
                Mistake::at(key, "nobody can pair, since a webhook's caller can claim to be anyone", TRUST)
            });
        };
        let id = person(sponsor, settings, &[])?;
        let Some(entry) = people.get(id.as_str()).filter(|entry| entry.role != Role::Blocked) else {
            return Err(Mistake::at(sponsor, "a sponsor cannot be blocked", "choose another, or change their role"));
        };
        for written in &entry.identities {
            let Identity { channel, .. } = on_known_channel(written, settings.channels.keys())?;
            if settings.channels.get(&channel).is_some_and(|channel| !channel.vouches) {
                return Err(Mistake::at(
                    written,
                    format!("whoever can call `{channel}` could claim to be this sponsor"),
                    TRUST,
                ));
            }
        }
        Ok(Some(id))
    }

    fn grounds(
        &self,
        name: &AgentName,
        apps: Vec<AppSettings>,
        source: &Source,
        folders: &Folders,
    ) -> Result<Grounds, Mistake> {
        let folder = self.folder.as_ref().map_or_else(|| folders.agent(name), |folder| source.path(folder.get_ref()));
        let inside = |written: &Spanned<PathBuf>| {
            if written.get_ref().as_os_str().is_empty() {
                return Err(Mistake::at(
                    written,
                    "this path is empty",
                    r#"name a subfolder, or write "." to share it all"#,
                ));
            }
            let path = Some(resolve(&folder.join(written.get_ref()))).filter(|path| path.starts_with(&folder));
            path.ok_or_else(|| Mistake::at(written, "this is outside the agent's folder", "name something inside it"))
        };
        let shared = match &self.shared {
            Some(shared) => shared.iter().map(inside).collect::<Result<_, _>>()?,
            None => vec![folder.join("shared")],
        };
        if let Some(written) = self.folder.as_ref().filter(|_| folders.is_own(&folder)) {
            return Err(Mistake::at(
                written,
                "this is one of the gateway's own folders",
                "choose one outside the data folder",
            ));
        }
        Ok(Grounds {
            shared,
            instructions: self.instructions.as_ref().map(|written| existing_file(written, source)).transpose()?,
            notes: self.notes.as_deref().map(|path| source.path(path)),
            gateway: Vec::new(),
            other_agents: Vec::new(),
            neighbours: Neighbours::default(),
            env: self.env.iter().map(variable_name).collect::<Result<_, _>>()?,
            apps,
            no_attachments: folders.no_attachments(),
            fetch_private: self.fetch_private,
            folder,
        })
    }
}

impl AgentConfig {
    /// What other agents must not reach.
    pub(crate) fn territory(&self) -> Vec<PathBuf> {
        [&self.grounds.folder].into_iter().chain(&self.grounds.notes).cloned().collect()
    }

    /// Says what is hidden from the agent, and refuses a layout in which that cannot be.
    pub(super) fn fence_in(&mut self, gateway: &[PathBuf], other_agents: Vec<PathBuf>) -> Result<(), Mistake> {
        if let Some(path) =
            gateway.iter().chain(&other_agents).find(|path| resolve(path).starts_with(&self.grounds.folder))
        {
            return Err(self.misplaced(format!("this folder holds {}, which the agent must not reach", path.display())));
        }
        (self.grounds.gateway, self.grounds.other_agents) = (gateway.into(), other_agents);
        Ok(())
    }

    pub(super) fn misplaced(&self, problem: String) -> Mistake {
        Mistake::at(&self.folder_key, problem, r#"give the agent a folder of its own, such as folder = "work""#)
    }

    pub(super) fn check_variables(&self, keyring: &Keyring) -> Result<(), Mistake> {
        if let Some(variable) = self.env.iter().find(|variable| keyring.holds_variable(variable.get_ref())) {
            return Err(Mistake::at(
                variable,
                "this variable holds one of the gateway's own secrets",
                "remove it from the list",
            ));
        }
        Ok(())
    }
}

fn existing_file(written: &Spanned<PathBuf>, source: &Source) -> Result<PathBuf, Mistake> {
    let path = source.path(written.get_ref());
    if path.is_file() {
        return Ok(path);
    }
    Err(Mistake::at(written, format!("there is no file at {}", path.display()), "create it, or correct the path"))
}

/// What is no name may hold a secret, so it is not repeated.
fn variable_name(written: &Spanned<String>) -> Result<String, Mistake> {
    let name = written.get_ref();
    if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(name.clone());
    }
    Err(Mistake::at(written, "this names no variable", "write only its name, and set it where the gateway starts"))
}

fn person(written: &Spanned<String>, settings: &Settings, other_choices: &[&str]) -> Result<PersonId, Mistake> {
    let id = PersonId::new(written.get_ref());
    if settings.people.contains_key(&id) {
        return Ok(id);
    }
    let known = other_choices.iter().copied().chain(settings.people.keys().map(PersonId::as_str));
    Err(Mistake::at(written, format!("there is no [people.{id}]"), suggest(id.as_str(), known)))
}

fn who(written: &Spanned<String>, settings: &Settings) -> Result<Who, Mistake> {
    match written.get_ref().parse() {
        Ok(role @ (Role::Teammate | Role::Guest)) => Ok(Who::Role(role)),
        _ => person(written, settings, &["teammate", "guest"]).map(Who::Person),
    }
}

fn pattern<P: std::str::FromStr<Err = BadPattern>>(written: &Spanned<String>) -> Result<P, Mistake> {
    written
        .get_ref()
        .parse()
        .map_err(|error: BadPattern| Mistake::at(written, "this cannot be a pattern", error.to_string()))
}

/// One of the sponsor's identities stands for their direct chat, and any other id for a room.
pub(super) fn sponsors_chat(
    written: &Spanned<String>,
    sponsor: Option<&PersonId>,
    settings: &Settings,
) -> Result<Chat, Mistake> {
    let named = on_known_channel(written, settings.channels.keys())?;
    let Some(sponsor) = sponsor.and_then(|id| settings.people.get(id)) else {
        return Err(Mistake::at(
            written,
            "the sponsor's chat cannot be chosen before the sponsor",
            "set `sponsor`, or remove this",
        ));
    };
    if sponsor.identities.contains(&named) {
        Ok(named.direct_chat())
    } else if settings.people.values().any(|person| person.identities.contains(&named)) {
        Err(Mistake::at(written, "this is somebody else's direct chat", "name one of the sponsor's identities"))
    } else if sponsor.identities.iter().all(|identity| identity.channel != named.channel) {
        Err(Mistake::at(
            written,
            "the sponsor could not answer there",
            format!("add their identity on `{}`", named.channel),
        ))
    } else {
        Ok(Chat { channel: named.channel, place: Place::Room(RoomId::new(named.user)), thread: None })
    }
}
