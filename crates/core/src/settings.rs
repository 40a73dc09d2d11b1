//! What a workspace's file says, as far as it bears on decisions. It holds no secret.

use std::{collections::BTreeMap, time::Duration};

use bytesize::ByteSize;
use countersign_types::{AgentName, ChannelName, Chat, Identity, PersonId, RoomId, RoutineName, written::Size};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{Allowances, DenyPattern, Role, RoutineSettings, Timezone};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub people: BTreeMap<PersonId, PersonSettings>,
    pub channels: BTreeMap<ChannelName, ChannelSettings>,
    /// The first is a new chat's agent, and its sponsor keeps the door.
    pub agents: Vec<AgentSettings>,
    pub routines: BTreeMap<RoutineName, RoutineSettings>,
    /// For the times that people type and read.
    pub timezone: Timezone,
    pub timeouts: Timeouts,
    pub limits: Limits,
    /// Where browsers reach this workspace's routes. The process gives it, not the file.
    #[serde(skip)]
    pub public_url: String,
}

impl Settings {
    pub fn agent(&self, name: &AgentName) -> Option<&AgentSettings> {
        self.agents.iter().find(|agent| agent.name == *name)
    }

    /// Finds an agent by its name as someone typed it.
    pub(crate) fn agent_called(&self, typed: &str) -> Option<&AgentSettings> {
        let loosely = || self.agents.iter().find(|agent| agent.name.as_str().eq_ignore_ascii_case(typed));
        self.agents.iter().find(|agent| agent.name.as_str() == typed).or_else(loosely)
    }

    /// The agents that a channel serves. The first is a new chat's.
    pub(crate) fn agents_on(&self, channel: &ChannelName) -> impl Iterator<Item = &AgentSettings> + use<'_> {
        let listed = self.channel(channel).agents.as_ref();
        let all = self.agents.iter().filter(move |_| listed.is_none());
        listed.into_iter().flatten().filter_map(|name| self.agent(name)).chain(all)
    }

    /// A channel that has left the file can do nothing, but what is owed there stays queued for its return.
    pub(crate) fn channel(&self, name: &ChannelName) -> &ChannelSettings {
        static GONE: ChannelSettings = ChannelSettings::new(true, false, false);
        self.channels.get(name).unwrap_or(&GONE)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PersonSettings {
    pub name: String,
    pub role: Role,
    pub identities: Vec<Identity>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChannelSettings {
    /// The bot can write first.
    pub pushes: bool,
    pub edits: bool,
    /// A sender's id can be believed.
    pub vouches: bool,
    pub members_are: Option<Role>,
    /// The only agents that it serves.
    pub agents: Option<Vec<AgentName>>,
    /// The only rooms that it serves, besides reports chats.
    pub rooms: Option<Vec<RoomId>>,
}

impl ChannelSettings {
    pub const fn new(pushes: bool, edits: bool, vouches: bool) -> Self {
        Self { pushes, edits, vouches, members_are: None, agents: None, rooms: None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AgentSettings {
    pub name: AgentName,
    /// With none, whoever pairs.
    pub sponsor: Option<PersonId>,
    pub reports_to: Option<Chat>,
    /// A name that ends in `*` stands for all that start that way.
    pub tools: Vec<String>,
    pub review: Review,
    pub caps: TokenCaps,
    /// It uses a model: it takes queued messages together, reads the room, and may go on after raising a question.
    pub converses: bool,
    pub allow: Allowances,
    pub deny: Vec<DenyPattern>,
}

impl AgentSettings {
    pub fn has_tool(&self, tool: &str) -> bool {
        self.tools.iter().any(|given| given.strip_suffix('*').map_or(given == tool, |start| tool.starts_with(start)))
    }
}

/// What happens to the sponsor's own open-ended actions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    #[default]
    Ask,
    /// A model rates each, and only some get a card.
    Model,
    Off,
}

/// The most model tokens in one day, by UTC.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenCaps {
    pub agent: Option<u64>,
    pub person: Option<u64>,
    pub review: Option<u64>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    /// From when a question is shown until it expires.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub question: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub permission_grant: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub review_grant: Duration,
    /// How long a sign-in link works, and then how long the sign-in may take.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub sign_in: Duration,
    /// How long a card or a message may fail to go out before it is dropped.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub delivery: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub held: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub command: Duration,
    /// How long a request's response waits for its turn.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub response: Duration,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub audit: Duration,
    /// How long a turn stays in its conversation's history.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub history: Duration,
}

pub(crate) const fn days(count: u64) -> Duration {
    Duration::from_hours(24 * count)
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            question: days(1),
            permission_grant: Duration::from_mins(15),
            review_grant: days(1),
            sign_in: Duration::from_mins(15),
            delivery: days(7),
            held: days(30),
            command: Duration::from_mins(10),
            response: Duration::from_secs(30),
            audit: days(400),
            history: days(90),
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[schemars(with = "Size")]
    pub body: ByteSize,
    #[schemars(with = "Size")]
    pub action: ByteSize,
    #[schemars(with = "Size")]
    pub attachment: ByteSize,
    #[schemars(with = "Size")]
    pub output: ByteSize,
    pub waiting_questions: usize,
    pub questions_per_turn: usize,
    pub notices_per_hour: usize,
    pub queued_messages: usize,
    pub held_messages: usize,
    pub calls_per_turn: usize,
    pub running_commands: usize,
    pub created_agents: usize,
    pub running_tasks: usize,
    pub unfinished_tasks: usize,
    pub tasks_per_request: usize,
    pub task_depth: usize,
    pub routine_failures: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body: ByteSize::mib(1),
            action: ByteSize::kib(256),
            attachment: ByteSize::mib(25),
            output: ByteSize::mib(1),
            waiting_questions: 10,
            questions_per_turn: 5,
            notices_per_hour: 20,
            queued_messages: 100,
            held_messages: 1000,
            calls_per_turn: 100,
            running_commands: 64,
            created_agents: 20,
            running_tasks: 3,
            unfinished_tasks: 100,
            tasks_per_request: 20,
            task_depth: 3,
            routine_failures: 5,
        }
    }
}

/// Reads `90s`, `15 minutes` or `2H`. Capitals are lowered first, so that `15M` is not fifteen months.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.to_lowercase()).ok().filter(is_sane)
}

fn is_sane(duration: &Duration) -> bool {
    !duration.is_zero() && *duration <= days(36_500)
}

/// Reads a duration in a workspace's file, or in the store's copy of the settings.
pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Typed(String),
        Stored(Duration),
    }
    let read = |written| match written {
        Written::Typed(text) => parse_duration(&text),
        Written::Stored(duration) => Some(duration).filter(is_sane),
    };
    Written::deserialize(deserializer)
        .ok()
        .and_then(read)
        .ok_or_else(|| D::Error::custom(r#"expected a duration above zero, such as "90s", "15m", "24h" or "7d""#))
}
