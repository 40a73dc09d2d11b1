//! What an agent can do about its routines, and the checks that a sponsor's commands share.

use countersign_types::{AgentName, Chat, Field, Identity, Place, RoomId, RoutineName, ToolCall};

use super::{Workspace, routines::record};
use crate::{
    BadMoment, BadRoutine, BadSchedule, OwnCall, RoutineDraft, RoutineSettings, Schedule,
    audit::Kind,
    conversations::Origin,
    routines::{Routine, read_name},
    step::Step,
    wording,
};

const LISTED: usize = 20;

impl Workspace {
    /// The routine as it would be saved. Its time must mean the same on the card and when that is approved.
    pub(super) fn drafted(&self, step: &Step, origin: &Origin, draft: &RoutineDraft) -> Result<Routine, BadRoutine> {
        let RoutineDraft { name, instruction, schedule, timezone, chat } = draft;
        let zone = given(timezone.as_deref()).map(str::parse).transpose().map_err(|_| BadSchedule::UnknownZone)?;
        let zone = zone.as_ref().unwrap_or(&self.settings.timezone);
        let schedule = Schedule::fixed(schedule, zone).map_err(|_| {
            Schedule::typed(schedule, zone, step.now).map_or_else(BadRoutine::Schedule, BadRoutine::Relative)
        })?;
        let chat = given(chat.as_deref()).map(|chat| self.chat_to_report_in(origin, chat).ok_or(BadRoutine::Chat));
        let agent = origin.conversation.agent.clone();
        let plan = RoutineSettings { agent, instruction: instruction.clone(), schedule, chat: chat.transpose()? };
        self.checked(step, Routine::new(read_name(name)?, plan, Some(origin.conversation.person.clone()), step.now))
    }

    /// What a card says about a routine that is to be saved, removed or run.
    pub(super) fn routine_facts(&self, step: &Step, origin: &Origin, call: &ToolCall) -> Option<Vec<Field>> {
        match OwnCall::read(&call.tool, &call.args).ok()? {
            OwnCall::SaveRoutine(draft) => {
                let routine = self.drafted(step, origin, &draft).ok()?;
                Some(wording::routine_facts(&routine.plan, self.routines.get(&routine.name), step.now))
            }
            OwnCall::RemoveRoutine { name } | OwnCall::RunRoutine { name } => {
                Some(vec![wording::routine_meant(&self.callers_routine(origin, &name).ok()?)])
            }
            _ => None,
        }
    }

    /// Whether those facts would quote a routine that was saved earlier, and perhaps in private.
    pub(super) fn shows_saved_routine(&self, call: &ToolCall) -> bool {
        use OwnCall::{RemoveRoutine, RunRoutine, SaveRoutine};
        let Ok(SaveRoutine(RoutineDraft { name, .. }) | RemoveRoutine { name } | RunRoutine { name }) =
            OwnCall::read(&call.tool, &call.args)
        else {
            return false;
        };
        read_name(&name).is_ok_and(|name| self.routines.get(&name).is_some())
    }

    /// A direct chat of the sponsor's, the chat that they are speaking in, or a room on a channel that they use.
    fn chat_to_report_in(&self, origin: &Origin, written: &str) -> Option<Chat> {
        let (here, named) = (&origin.conversation.chat, written.parse::<Identity>().ok()?);
        let own = self.people.identities_of(&origin.conversation.person);
        if own.iter().all(|identity| identity.channel != named.channel) {
            None
        } else if written == here.to_string() {
            Some(here.clone())
        } else if self.people.find(&named).is_some() {
            own.contains(&named).then(|| named.direct_chat())
        } else {
            let room = Chat { channel: named.channel, place: Place::Room(RoomId::new(named.user)), thread: None };
            Some(self.post.moves.first(room)).filter(|room| self.serves(room))
        }
    }

    pub(super) fn checked(&self, step: &Step, routine: Routine) -> Result<Routine, BadRoutine> {
        let plan = &routine.plan;
        RoutineSettings::check_instruction(
            &plan.instruction,
            self.settings.agent(&plan.agent).ok_or(BadRoutine::Missing)?,
        )?;
        match (self.routines.get(&routine.name), plan.schedule.once()) {
            (Some(namesake), _) if namesake.plan.agent != plan.agent => Err(BadRoutine::NameTaken),
            (Some(Routine { author: None, .. }), _) => Err(BadRoutine::InFile),
            (_, Some(time)) if time <= step.now => {
                Err(BadSchedule::Moment(BadMoment::Past(plan.schedule.zone.to_datetime(time))).into())
            }
            _ => Ok(routine),
        }
    }

    /// The routine of this name, if it belongs to one of these agents.
    pub(super) fn routine_named(&self, name: &str, agents: &[AgentName]) -> Result<Routine, BadRoutine> {
        let routine = read_name(name).ok().and_then(|name| self.routines.get(&name));
        routine.filter(|routine| agents.contains(&routine.plan.agent)).cloned().ok_or(BadRoutine::Missing)
    }

    pub(super) fn callers_routine(&self, origin: &Origin, name: &str) -> Result<Routine, BadRoutine> {
        self.routine_named(name, std::slice::from_ref(&origin.conversation.agent))
    }

    pub(super) fn removable(routine: Routine) -> Result<Routine, BadRoutine> {
        routine.author.is_some().then_some(routine).ok_or(BadRoutine::InFile)
    }

    /// An agent may not undo a pause, nor run what an earlier sponsor saved.
    pub(super) fn runnable(&self, origin: &Origin, name: &str) -> Result<Routine, BadRoutine> {
        let routine = self.callers_routine(origin, name)?;
        self.check_not_running(&routine.name)?;
        let is_foreign = routine.author.as_ref().is_some_and(|author| *author != origin.conversation.person);
        (!routine.paused && !is_foreign).then_some(routine).ok_or(BadRoutine::Paused)
    }

    pub(super) fn save_routine(
        &mut self,
        step: &mut Step,
        origin: &Origin,
        draft: &RoutineDraft,
    ) -> Result<String, String> {
        let routine = self.drafted(step, origin, draft)?;
        let told = wording::routine_saved_for_agent(&routine, step.now);
        self.keep_routine(step, routine, Some(&origin.identity));
        Ok(told)
    }

    pub(super) fn remove_routine(&mut self, step: &mut Step, routine: &Routine, by: &Identity) {
        self.routines.take(step.records, &routine.name);
        record(step, Kind::RoutineRemoved, routine, Some(by), None);
    }

    pub(super) fn list_routines(&self, origin: &Origin, after: Option<&str>) -> String {
        let (agent, after) = (&origin.conversation.agent, after.map(|name| RoutineName::new(name.to_lowercase())));
        let page = self.routines.page(Some(agent), after.as_ref(), LISTED);
        wording::routines_for_agent(self.routines.count(agent), &page)
    }
}

/// Some models fill in every argument, with nothing if they have nothing to say.
fn given(argument: Option<&str>) -> Option<&str> {
    argument.map(str::trim).filter(|text| !text.is_empty())
}
