//! What a sponsor can say about routines.

use countersign_types::{
    Outgoing, RoutineName, Text,
    typed::{first_word, trim, unwrap_code},
};

use super::{
    Workspace,
    inbound::{Heard, reply},
};
use crate::{
    BadRoutine, BadSchedule, RoutineSettings, Schedule,
    routines::{Routine, free_name, read_name},
    schedule,
    step::Step,
    wording,
};

/// Each gets a button.
const LISTED: usize = 10;

impl Workspace {
    pub(super) fn obey_routines(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Option<Text> {
        let (verb, rest) = first_word(arguments);
        let named = self.routine_named(unwrap_code(rest), &self.sponsored_by(&heard.person.id));
        let by = &heard.person.identity;
        let response: Result<Outgoing, BadRoutine> = match verb.to_lowercase().as_str() {
            "" | "list" | "after" => return self.list_own_routines(step, heard, rest),
            "add" if !self.people.sponsors(&heard.person.id, heard.agent) => return Some(wording::sponsors_only()),
            "add" => self.add_routine(step, heard, rest),
            "show" => match named {
                Ok(routine) => return self.show_routine(step, heard, &routine),
                Err(bad) => Err(bad),
            },
            "pause" => named.map(|routine| {
                let routine = self.set_routine_paused(step, routine, true, by);
                wording::routine_paused(&routine.name, self.tasks.run_of(&routine.name))
            }),
            "resume" => named.map(|routine| self.resume_routine(step, heard, routine).into()),
            "run" => named
                .and_then(|routine| self.run_routine(step, &routine, None))
                .map(|id| wording::routine_started(id).into()),
            "remove" | "delete" => named.and_then(Self::removable).map(|routine| {
                self.remove_routine(step, &routine, by);
                wording::routine_removed(&routine.name, self.tasks.run_of(&routine.name)).into()
            }),
            _ => return Some(wording::routines_usage()),
        };
        let response = response.unwrap_or_else(|bad| wording::notice(bad.to_string()).into());
        self.post.send(step, reply(heard.message, response));
        None
    }

    fn list_own_routines(&mut self, step: &mut Step, heard: &Heard, after: &str) -> Option<Text> {
        let after = read_name(after).ok();
        self.report_on_each_agent(step, heard, |workspace, _, agent| {
            let mut page = workspace.routines.page(Some(&agent.name), after.as_ref(), LISTED + 1);
            let more = page.len() > LISTED;
            page.truncate(LISTED);
            wording::routines(&agent.name, workspace.routines.count(&agent.name), &page, more)
        })
    }

    fn show_routine(&mut self, step: &mut Step, heard: &Heard, routine: &Routine) -> Option<Text> {
        let sponsor = self.sponsor_of(&routine.plan.agent)?;
        self.report(step, heard, &sponsor, wording::routine_in_full(routine, step.now))
    }

    /// Whoever resumes a routine that an earlier sponsor saved makes it their own.
    fn resume_routine(&mut self, step: &mut Step, heard: &Heard, mut routine: Routine) -> Text {
        if let Some(author) = routine.author.as_mut().filter(|author| **author != heard.person.id) {
            // It would have been paused at its next slot.
            (*author, routine.paused) = (heard.person.id.clone(), true);
        }
        wording::routine_stands(&self.set_routine_paused(step, routine, false, &heard.person.identity))
    }

    /// Reads `[NAME:] [here] SCHEDULE, INSTRUCTION`. These are the sponsor's own words, so they need no confirming.
    fn add_routine(&mut self, step: &mut Step, heard: &Heard, text: &str) -> Result<Outgoing, BadRoutine> {
        let (name, text) = match first_word(text) {
            (label, rest) if label.ends_with(':') => (Some(read_name(label.trim_end_matches(':'))?), rest),
            _ => (None, text),
        };
        let (chat, text) = match first_word(text) {
            (word, rest) if word.eq_ignore_ascii_case("here") => (Some(heard.message.chat.clone()), rest),
            _ => (None, text),
        };
        let (schedule, instruction) = self.split_off_schedule(step, text)?;
        let is_taken = |name: &RoutineName| self.routines.get(name).is_some();
        let name = name.unwrap_or_else(|| free_name(instruction, is_taken));
        let replaces = is_taken(&name);
        let plan = RoutineSettings { agent: heard.agent.name.clone(), instruction: instruction.into(), schedule, chat };
        let routine = self.checked(step, Routine::new(name, plan, Some(heard.person.id.clone()), step.now))?;
        let response = wording::routine_saved(&routine, replaces, step.now);
        self.keep_routine(step, routine, Some(&heard.person.identity));
        Ok(response)
    }

    /// A schedule may hold commas too, so it is the longest start that makes any sense as one.
    fn split_off_schedule<'a>(&self, step: &Step, text: &'a str) -> Result<(Schedule, &'a str), BadRoutine> {
        let cuts = text.match_indices([',', '\n', '，']).take_while(|&(place, _)| place <= schedule::MOST_BYTES);
        for (place, mark) in cuts.collect::<Vec<_>>().into_iter().rev() {
            let (when, rest) = text.split_at(place);
            match Schedule::typed(when, &self.settings.timezone, step.now) {
                Err(BadSchedule::Unreadable) => {}
                read => return Ok((read?, trim(rest.trim_start_matches(mark)))),
            }
        }
        Err(BadRoutine::Unsplit)
    }
}
