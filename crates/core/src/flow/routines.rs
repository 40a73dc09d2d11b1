//! Running routines when their slots come, and keeping them in step with the file.

use std::{sync::Arc, time::Duration};

use countersign_types::{Identity, Outgoing, Place, RoutineName, TaskId};
use jiff::Timestamp;

use super::Workspace;
use crate::{
    BadRoutine, Conversation, TaskState,
    audit::{Entry, Kind},
    conversations::Origin,
    people::Sponsor,
    post::Letter,
    routines::{Routine, free_name},
    settings::days,
    step::Step,
    wording,
};

/// A slot is a minute long, so a restart that is quicker than that loses none.
const SLOT: Duration = Duration::from_mins(1);
/// A time further back than this, when the file first has it, is likelier a mistake than a plan.
const OLDEST_CAUGHT_UP: Duration = days(1);
/// Keeps a commit small, so that thousands of routines with one slot hold up no message.
const STARTS_AT_ONCE: usize = 100;
const BETWEEN_STARTS: Duration = Duration::from_millis(10);

pub(super) fn record(step: &mut Step, event: Kind, routine: &Routine, by: Option<&Identity>, detail: Option<&str>) {
    Entry { agent: Some(&routine.plan.agent), routine: Some(&routine.name), by, detail, ..Entry::new(event) }
        .record(step);
}

impl Workspace {
    pub(super) fn next_slot(&self) -> Option<Timestamp> {
        self.routines.next_deadline().map(|slot| slot.max(self.routines_rest_until))
    }

    pub(super) fn run_due_routines(&mut self, step: &mut Step) {
        for _ in 0..STARTS_AT_ONCE {
            let Some(routine) = self.routines.take_due(step.records, step.now) else {
                self.routines_rest_until = Timestamp::MIN;
                return;
            };
            self.spend_slot(step, routine);
        }
        self.routines_rest_until = step.after(BETWEEN_STARTS);
    }

    /// The slot is spent in the commit that starts the run, whatever comes of that.
    fn spend_slot(&mut self, step: &mut Step, mut routine: Routine) {
        let sponsor = self.sponsor_of(&routine.plan.agent);
        if sponsor.zip(routine.author.as_ref()).is_some_and(|(sponsor, author)| sponsor.person.id != *author) {
            return self.suspend_routine(step, routine, "it was saved by the agent's earlier sponsor");
        }
        let schedule = routine.plan.schedule.clone();
        if schedule.once().is_some() {
            routine.next = self.run_routine(step, &routine, None).is_err().then(|| step.after(SLOT));
            if routine.next.is_none() && routine.author.is_some() {
                return record(step, Kind::RoutineRemoved, &routine, None, Some("its one time has come"));
            }
        } else {
            let slot = routine.next.unwrap_or(step.now);
            let missed = step.distance_to(slot) >= SLOT;
            let skipped = if missed {
                Some("the gateway was not running")
            } else if self.pauses.holds(&routine.plan.agent) {
                Some("its agent was paused")
            } else {
                self.run_routine(step, &routine, None).err().map(|bad| match bad {
                    BadRoutine::Running(_) => "its last run had not ended",
                    _ => "it had no agent or no sponsor",
                })
            };
            if skipped.is_some() {
                record(step, Kind::RoutineSkipped, &routine, None, skipped);
            }
            let spent_until = if missed { step.before(SLOT) } else { step.now };
            routine.next = schedule.slots_after(spent_until).next();
        }
        self.routines.put(step.records, routine);
    }

    /// Starts a run, as the sponsor. `starter` is the request of an agent that asked for it.
    pub(super) fn run_routine(
        &mut self,
        step: &mut Step,
        routine: &Routine,
        starter: Option<&Origin>,
    ) -> Result<TaskId, BadRoutine> {
        self.check_not_running(&routine.name)?;
        let plan = &routine.plan;
        let Sponsor { person, reports } = self.sponsor_of(&plan.agent).ok_or(BadRoutine::Missing)?;
        // Since it was saved, a room may have been taken off its channel, or an account unlinked.
        let chosen = plan.chat.clone().and_then(|chat| {
            let is_there = |identity: &Identity| match &chat.place {
                Place::Direct(user) => identity.channel == chat.channel && identity.user == *user,
                Place::Room(_) => identity.channel == chat.channel,
            };
            let identity = self.people.identities_of(&person.id).into_iter().find(is_there)?;
            Some((self.post.moves.first(chat), identity)).filter(|(chat, _)| self.serves(chat))
        });
        let (chat, identity) = chosen.unwrap_or_else(|| (reports.chat.clone(), reports.identity()));
        let origin = Origin {
            request: step.new_request(),
            conversation: Conversation { agent: plan.agent.clone(), chat, person: person.id, task: None },
            identity,
            name: person.name,
            chat_name: None,
            message: None,
            routine: Some(routine.name.clone()),
        };
        Ok(self.open_task(step, origin, plan.instruction.clone(), starter))
    }

    pub(super) fn check_not_running(&self, name: &RoutineName) -> Result<(), BadRoutine> {
        self.tasks.run_of(name).map_or(Ok(()), |task| Err(BadRoutine::Running(task)))
    }

    pub(super) fn routine_ran(&mut self, step: &mut Step, name: &RoutineName, ending: TaskState) {
        let Some(mut routine) = self.routines.get(name).cloned() else { return };
        routine.failures = match ending {
            TaskState::Failed => routine.failures + 1,
            TaskState::Completed if routine.failures > 0 => 0,
            _ => return,
        };
        if routine.failures >= self.settings.limits.routine_failures && !routine.paused {
            let why = wording::kept_failing(routine.failures);
            self.suspend_routine(step, routine, &why);
        } else {
            self.routines.put(step.records, routine);
        }
    }

    /// Pauses a routine that nobody asked to have paused.
    pub(super) fn suspend_routine(&mut self, step: &mut Step, routine: Routine, why: &str) {
        record(step, Kind::RoutinePaused, &routine, None, Some(why));
        self.tell_routines_sponsor(step, &routine, wording::routine_suspended(&routine.name, why));
        self.routines.put(step.records, Routine { paused: true, ..routine });
    }

    fn tell_routines_sponsor(&mut self, step: &mut Step, routine: &Routine, news: impl Into<Outgoing>) {
        if let Some(sponsor) = self.sponsor_of(&routine.plan.agent) {
            self.post.send(step, Letter::new(sponsor.reports, news));
        }
    }

    /// The slots that pass during a pause are not made up for, but a single time is.
    pub(super) fn set_routine_paused(
        &mut self,
        step: &mut Step,
        mut routine: Routine,
        paused: bool,
        by: &Identity,
    ) -> Routine {
        if routine.paused != paused {
            record(step, if paused { Kind::RoutinePaused } else { Kind::RoutineResumed }, &routine, Some(by), None);
            (routine.paused, routine.failures) = (paused, 0);
            if routine.plan.schedule.once().is_none() {
                routine.next = routine.plan.schedule.slots_after(step.now).next();
            }
            self.routines.put(step.records, routine.clone());
        }
        routine
    }

    pub(super) fn keep_routine(&mut self, step: &mut Step, routine: Routine, by: Option<&Identity>) {
        record(step, Kind::RoutineSaved, &routine, by, Some(&wording::routine_summary(&routine.plan)));
        self.routines.put(step.records, routine);
    }

    /// A routine that the file still has keeps its pause and, unless its schedule changed, its next slot.
    pub(super) fn adopt_routines_in_file(&mut self, step: &mut Step) {
        let settings = Arc::clone(&self.settings);
        let has_left = |routine: &&Routine| routine.author.is_none() && !settings.routines.contains_key(&routine.name);
        for routine in self.routines.all().filter(has_left).cloned().collect::<Vec<_>>() {
            self.routines.take(step.records, &routine.name);
            record(step, Kind::RoutineRemoved, &routine, None, Some("it has left the file"));
        }
        for (name, plan) in &settings.routines {
            let stored = self.routines.get(name);
            if stored.is_some_and(|stored| stored.author.is_none() && stored.plan == *plan) {
                continue;
            }
            let mut routine = Routine::new(name.clone(), plan.clone(), None, step.now);
            match stored.cloned() {
                Some(from_chat) if from_chat.author.is_some() => self.make_way(step, from_chat),
                Some(earlier) if earlier.plan.schedule == plan.schedule => {
                    self.keep_routine(step, Routine { plan: routine.plan, ..earlier }, None);
                    continue;
                }
                earlier => routine.paused = earlier.is_some_and(|earlier| earlier.paused),
            }
            match plan.schedule.once() {
                Some(time) if time < step.before(OLDEST_CAUGHT_UP) => {
                    self.tell_routines_sponsor(step, &routine, wording::routine_too_late(&routine));
                }
                time => routine.next = time.or(routine.next),
            }
            self.keep_routine(step, routine, None);
        }
    }

    /// Renames a routine from chat, whose name the file has taken.
    fn make_way(&mut self, step: &mut Step, routine: Routine) {
        let is_taken =
            |name: &RoutineName| self.routines.get(name).is_some() || self.settings.routines.contains_key(name);
        let name = free_name(routine.name.as_str(), is_taken);
        self.tell_routines_sponsor(step, &routine, wording::routine_renamed(&routine.name, &name));
        self.keep_routine(step, Routine { name, ..routine }, None);
    }
}
