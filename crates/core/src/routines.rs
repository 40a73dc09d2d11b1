//! Instructions that run on a schedule, whether the workspace's file has them or a sponsor saved them from chat.

use countersign_types::{
    AgentName, Chat, PersonId, RoutineName, TaskId,
    typed::{order, run_order},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    AgentSettings, BadSchedule, Schedule,
    table::{Live, Name, Row},
};

/// Each is held in memory, and shown whole on a card.
pub(crate) const INSTRUCTION_BYTES: usize = 16 << 10;
/// Leaves room for a command before it, in the smallest button that any platform has.
pub(crate) const NAME_BYTES: usize = 32;
const WORDS_IN_A_NAME: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoutineSettings {
    pub agent: AgentName,
    pub instruction: String,
    pub schedule: Schedule,
    /// Where it reports, if not to the reports chat: a room, or a direct chat of the sponsor's.
    pub chat: Option<Chat>,
}

/// Why a routine cannot be saved, changed or run. Its `Display` says so.
#[derive(Debug, Clone, PartialEq)]
pub enum BadRoutine {
    Name,
    NameTaken,
    Instruction,
    /// The agent has no model to read the instruction.
    NoCommand,
    Schedule(BadSchedule),
    /// A time that depends on when it is read, with what it means now.
    Relative(Schedule),
    /// A command in which no schedule could be told from an instruction.
    Unsplit,
    Chat,
    Missing,
    InFile,
    Paused,
    Running(TaskId),
}

impl From<BadSchedule> for BadRoutine {
    fn from(bad: BadSchedule) -> Self {
        Self::Schedule(bad)
    }
}

impl RoutineSettings {
    pub fn check_instruction(instruction: &str, agent: &AgentSettings) -> Result<(), BadRoutine> {
        if instruction.trim().is_empty() || instruction.len() > INSTRUCTION_BYTES {
            return Err(BadRoutine::Instruction);
        }
        let is_command = || run_order(instruction).or_else(|| order("get", instruction)).is_some();
        (agent.converses || is_command()).then_some(()).ok_or(BadRoutine::NoCommand)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Routine {
    pub(crate) name: RoutineName,
    pub(crate) plan: RoutineSettings,
    /// The sponsor who wrote or confirmed it. The file's routines have none.
    pub(crate) author: Option<PersonId>,
    /// Its first slot that is not yet spent.
    pub(crate) next: Option<Timestamp>,
    pub(crate) paused: bool,
    /// How many runs in a row have failed.
    pub(crate) failures: usize,
}

impl Routine {
    pub(crate) fn new(name: RoutineName, plan: RoutineSettings, author: Option<PersonId>, now: Timestamp) -> Self {
        let next = plan.schedule.slots_after(now).next();
        Self { name, plan, author, next, paused: false, failures: 0 }
    }
}

impl Row for Routine {
    const TABLE: Name = Name::Routines;
    type Id = RoutineName;
    type Tag = AgentName;

    fn id(&self) -> RoutineName {
        self.name.clone()
    }

    fn tags(&self) -> Vec<AgentName> {
        vec![self.plan.agent.clone()]
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.next.filter(|_| !self.paused)
    }
}

pub(crate) type Routines = Live<Routine>;

pub(crate) fn read_name(written: &str) -> Result<RoutineName, BadRoutine> {
    let name = written.trim().to_lowercase();
    let is_name = name.len() <= NAME_BYTES
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    is_name.then(|| RoutineName::new(name)).ok_or(BadRoutine::Name)
}

/// A name made of the first of these words, and of a number if that `is_taken`.
pub(crate) fn free_name(words: &str, is_taken: impl Fn(&RoutineName) -> bool) -> RoutineName {
    const STEM_BYTES: usize = NAME_BYTES - "-999999".len();
    let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem = words.take(WORDS_IN_A_NAME).collect::<Vec<_>>().join("-").to_lowercase();
    let stem = stem.get(..stem.floor_char_boundary(STEM_BYTES)).unwrap_or_default().trim_end_matches('-');
    let stem = read_name(stem).unwrap_or_else(|_| "routine".into());
    let (mut name, mut number) = (stem.clone(), 1);
    while is_taken(&name) {
        number += 1;
        name = RoutineName::new(format_args!("{stem}-{number}"));
    }
    name
}
