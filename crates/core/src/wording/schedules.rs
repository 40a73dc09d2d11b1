//! Schedules as people read them, and what is wrong with one or with its routine.

use std::fmt;

use bytesize::ByteSize;

use super::local_time;
use crate::{
    BadRoutine, BadSchedule, Schedule,
    routines::{INSTRUCTION_BYTES, NAME_BYTES},
    schedule::Times,
};

impl Schedule {
    /// As it could be given again, without its zone.
    pub(crate) fn written(&self) -> String {
        match &self.times {
            Times::Cron(pattern) => pattern.clone(),
            Times::Once(moment) => self.zone.to_datetime(*moment).strftime("%F %R").to_string(),
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = match self.once() {
            Some(moment) => format!("Once, on {}", local_time(self.zone.to_datetime(moment))),
            None => self.times.cron().map(|cron| cron.describe()).unwrap_or_default(),
        };
        write!(f, "{} ({})", times.trim_end_matches('.'), self.zone)
    }
}

impl fmt::Display for BadSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable => {
                r#"I cannot read that as a schedule. Write it like "every weekday at 9", "every 15 minutes", the five fields of cron as in "0 9 * * 1-5", or "2030-01-07 09:00" for a single time."#
            }
            Self::UnknownZone => r#"I know no such time zone. Write it like "Europe/Berlin" or "America/New_York"."#,
            Self::WhichHalf(hour) => return write!(f, r#"Do you mean "{hour}am" or "{hour}pm"? Write it in one of those ways."#),
            Self::Uneven => {
                r#"An interval has to go evenly into an hour or a day, as "every 20 minutes" does, and times have to share their minutes, as "at 9:30 and 17:30" do."#
            }
            Self::Never => r#"That day never comes. For a month's last day, write "0 9 L * *"."#,
            Self::Moment(bad) => return bad.fmt(f),
        })
    }
}

impl fmt::Display for BadRoutine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name => write!(f, r#"A routine's name is up to {NAME_BYTES} letters, digits and dashes, such as "disk-check"."#),
            Self::NameTaken => f.write_str("Another agent has a routine of that name. Choose another."),
            Self::Instruction => write!(f, "A routine needs an instruction, of at most {}.", ByteSize(INSTRUCTION_BYTES as u64)),
            Self::NoCommand => f.write_str(r#"This agent has no model, so its instruction has to be a command, such as "run df -h"."#),
            Self::Schedule(bad) => bad.fmt(f),
            Self::Relative(meant) => write!(
                f,
                r#"A single time has to be written in full. That one is "{}" in {}: call again with that."#,
                meant.written(),
                meant.zone
            ),
            Self::Unsplit => write!(
                f,
                r#"{} Then put a comma and what to do, as in "/routines add every weekday at 9, check the disks"."#,
                BadSchedule::Unreadable
            ),
            Self::Chat => f.write_str("A routine reports to a direct chat of the sponsor's, or to a room that the bot serves on a channel that they use, written as channel:id."),
            Self::Missing => f.write_str("There is no routine of that name. The list of routines has their names."),
            Self::InFile => f.write_str("That routine is in the workspace file, so only the admin can change or remove it. The sponsor can pause it."),
            Self::Paused => f.write_str("That routine is paused, so only the sponsor can run it, with the /routines command."),
            Self::Running(task) => write!(f, "That routine's last run has not ended. It is task {task}."),
        }
    }
}

impl From<BadRoutine> for String {
    fn from(bad: BadRoutine) -> Self {
        bad.to_string()
    }
}
