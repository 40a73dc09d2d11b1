//! Leave that stands until it is revoked or expires.

use std::{fmt, time::Duration};

use countersign_types::{Action, AgentName, Described, Digest, PersonId, ToolCall, unicode::one_line};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Pattern, pattern::Stem, uses::Uses};
use crate::{
    AgentSettings, Records, Role,
    people::Person,
    questions::Proposal,
    step::Step,
    table::{Live, Name, Row, Table},
};

const LAST_RULE: Table<(), u32> = Table::new(Name::LastRule);
const EXCERPT_CHARS: usize = 200;

/// Written `r7` for a rule made in chat, and `f2` for the second of an agent's in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum RuleId {
    File(usize),
    Chat(u32),
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(number) => write!(f, "f{number}"),
            Self::Chat(number) => write!(f, "r{number}"),
        }
    }
}

impl From<RuleId> for String {
    fn from(id: RuleId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RuleId {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.strip_prefix(['f', 'F']) {
            Some(number) => number.parse().map(Self::File),
            None => text.trim_start_matches(['r', 'R']).parse().map(Self::Chat),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    Person(PersonId),
    Role(Role),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cover {
    /// One action, exactly. The excerpt is for listings.
    Action {
        digest: Digest,
        excerpt: String,
    },
    Path {
        tool: String,
        path: String,
    },
    Pattern(Pattern),
}

impl Cover {
    /// What `always` covers.
    pub(crate) fn literal(proposal: &Proposal) -> Vec<Self> {
        match paths_of(&proposal.action) {
            None => vec![Self::Action {
                digest: proposal.digest,
                excerpt: one_line(&proposal.action.quote(), EXCERPT_CHARS),
            }],
            Some((tool, paths)) => {
                paths.iter().map(|path| Self::Path { tool: tool.into(), path: path.clone() }).collect()
            }
        }
    }

    fn key(&self) -> Key {
        match self {
            Self::Action { digest, .. } => Key::Action(*digest),
            Self::Path { tool, path } => Key::Path(tool.clone(), path.clone()),
            Self::Pattern(pattern) => Key::Stem(pattern.stem()),
        }
    }
}

/// The tool and the paths of an action that is covered path by path. All ways to change a file count as one tool.
fn paths_of(action: &Action) -> Option<(&str, &[String])> {
    match action {
        Action::Edit { path, .. } => Some((ToolCall::WRITE_FILE, std::slice::from_ref(path))),
        Action::Paths { tool, paths } if !paths.is_empty() => Some((tool, paths)),
        _ => None,
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub(crate) id: RuleId,
    pub(crate) agent: AgentName,
    pub(crate) who: Who,
    pub(crate) cover: Cover,
    pub(crate) expires_at: Option<Timestamp>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Action(Digest),
    Path(String, String),
    Stem(Stem),
}

impl Row for Rule {
    const TABLE: Name = Name::Rules;
    type Id = RuleId;
    type Tag = (AgentName, Who, Key);

    fn id(&self) -> RuleId {
        self.id
    }

    fn tags(&self) -> Vec<Self::Tag> {
        vec![(self.agent.clone(), self.who.clone(), self.cover.key())]
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.expires_at
    }
}

pub(crate) struct Rules {
    /// Those made in chat.
    made: Live<Rule>,
    pub(crate) uses: Uses,
}

impl Rules {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self { made: Live::load(records), uses: Uses::load(records) }
    }

    pub(crate) fn covering(
        &self,
        agent: &AgentSettings,
        speaker: &Person,
        described: &Described,
        digest: Digest,
    ) -> Option<RuleId> {
        let whos = [Who::Person(speaker.id.clone()), Who::Role(speaker.role)];
        let under = |key: Key| {
            whos.iter().flat_map(move |who| self.made.tagged(&(agent.name.clone(), who.clone(), key.clone())))
        };
        let by_path = || {
            let (tool, paths) = paths_of(&described.action)?;
            let each = paths.iter().map(|path| under(Key::Path(tool.into(), path.clone())).next());
            each.collect::<Option<Vec<_>>>()?.first().map(|rule| rule.id)
        };
        let by_pattern = || {
            let runs_no_script = matches!(&described.action, Action::Shell { scripts, .. } if scripts.is_empty());
            let words = described.shell.as_ref()?.simple.as_ref().filter(|_| runs_no_script)?;
            let in_file = agent.allow.covering(&whos, words);
            let fits = |rule: &&Rule| matches!(&rule.cover, Cover::Pattern(pattern) if pattern.matches(words));
            let from_chat = Stem::all_of(words).flat_map(|stem| under(Key::Stem(stem))).find(fits);
            in_file.map(|index| RuleId::File(index + 1)).or(from_chat.map(|rule| rule.id))
        };
        under(Key::Action(digest)).next().map(|rule| rule.id).or_else(by_path).or_else(by_pattern)
    }

    /// Notes that the rule `id` let `action` through, with those for its other paths if it has any.
    pub(crate) fn note_use(
        &mut self,
        step: &mut Step,
        agent: &AgentSettings,
        id: RuleId,
        action: &Action,
        life: Duration,
    ) {
        let rule = if let RuleId::File(number) = id { in_file(agent, number) } else { self.get(id).cloned() };
        let Some(rule) = rule else { return };
        self.uses.note(step, &rule, life);
        let Some((tool, paths)) = paths_of(action) else { return };
        for path in paths {
            for other in self.made.tagged(&(agent.name.clone(), rule.who.clone(), Key::Path(tool.into(), path.clone())))
            {
                self.uses.note(step, other, life);
            }
        }
    }

    /// An agent's rules: the file's, and then those from chat.
    pub(crate) fn of(&self, agent: &AgentSettings) -> Vec<Rule> {
        (1..)
            .map_while(|number| in_file(agent, number))
            .chain(self.made.all().filter(|rule| rule.agent == agent.name).cloned())
            .collect()
    }

    /// A rule that says the same is replaced and keeps its id, so that one revocation is enough.
    pub(crate) fn add(
        &mut self,
        records: &mut dyn Records,
        agent: &AgentName,
        who: Who,
        cover: Cover,
        expires_at: Option<Timestamp>,
    ) -> Rule {
        let twin = self.made.tagged(&(agent.clone(), who.clone(), cover.key())).find(|rule| rule.cover == cover);
        let id = twin.map_or_else(|| next_id(records), |rule| rule.id);
        let rule = Rule { id, agent: agent.clone(), who, cover, expires_at };
        self.made.put(records, rule.clone());
        rule
    }

    pub(crate) fn get(&self, id: RuleId) -> Option<&Rule> {
        self.made.get(&id)
    }

    pub(crate) fn take(&mut self, records: &mut dyn Records, id: RuleId) -> Option<Rule> {
        self.made.take(records, &id)
    }

    pub(crate) fn take_due(&mut self, step: &mut Step) -> Option<Rule> {
        self.made.take_due(step.records, step.now)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.made.next_deadline()
    }
}

fn in_file(agent: &AgentSettings, number: usize) -> Option<Rule> {
    let (who, pattern) = agent.allow.all().get(number.checked_sub(1)?)?.clone();
    let cover = Cover::Pattern(pattern);
    Some(Rule { id: RuleId::File(number), agent: agent.name.clone(), who, cover, expires_at: None })
}

fn next_id(records: &mut dyn Records) -> RuleId {
    let number = LAST_RULE.get(records, &()).unwrap_or(0) + 1;
    LAST_RULE.put(records, &(), &number);
    RuleId::Chat(number)
}
