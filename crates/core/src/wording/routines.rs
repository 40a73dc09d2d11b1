//! What people and agents are told about routines.

use countersign_types::{AgentName, Button, Field, Outgoing, RoutineName, TaskId, Text, Tone, unicode::one_line};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{EXCERPT_CHARS, button, counted, local_time, notice};
use crate::{RoutineSettings, Schedule, routines::Routine};

const RUNS_SHOWN: usize = 3;

fn act(label: &str, verb: &str, name: &RoutineName, tone: Tone) -> Button {
    button(label, format!("/routines {verb} {name}"), tone)
}

fn the_routine(name: &RoutineName) -> Text {
    notice("The routine ").code(name.as_str())
}

fn clock(schedule: &Schedule, moment: Timestamp) -> String {
    local_time(schedule.zone.to_datetime(moment))
}

fn next_runs(schedule: &Schedule, now: Timestamp) -> String {
    let slots: Vec<_> = schedule.slots_after(now).take(RUNS_SHOWN).map(|slot| clock(schedule, slot)).collect();
    if slots.is_empty() { "none".into() } else { slots.join("; ") }
}

fn standing(routine: &Routine) -> String {
    match routine.next {
        _ if routine.paused => "paused".into(),
        Some(next) => format!("due next on {} ({})", clock(&routine.plan.schedule, next), routine.plan.schedule.zone),
        None => "without a run to come".into(),
    }
}

/// When it runs and where it reports.
fn particulars(plan: &RoutineSettings, now: Timestamp) -> [Field; 3] {
    let chat =
        plan.chat.as_ref().map_or_else(|| notice("the reports chat"), |chat| Text::default().code(chat.to_string()));
    let fields = [
        ("Runs", notice(plan.schedule.to_string())),
        ("Next runs", notice(next_runs(&plan.schedule, now))),
        ("Reports to", chat),
    ];
    fields.map(|(label, value)| Field { label: label.into(), value })
}

fn in_full(opening: Text, plan: &RoutineSettings, now: Timestamp) -> Text {
    let line = |text: Text, Field { label, value }| text.plain(format!("\n{label}: ")).then(value);
    particulars(plan, now).into_iter().fold(opening, line).verbatim(&plan.instruction)
}

/// For the card that confirms it.
pub(crate) fn routine_facts(plan: &RoutineSettings, namesake: Option<&Routine>, now: Timestamp) -> Vec<Field> {
    let field = |label: &str, value| Field { label: label.into(), value };
    let rights = field("Each run", notice("has your rights, and may do what its instruction names without asking."));
    let replaces = namesake.map(|old| field("Replaces", excerpt(old)));
    particulars(plan, now).into_iter().chain([rights]).chain(replaces).collect()
}

pub(crate) fn routine_meant(routine: &Routine) -> Field {
    Field { label: "Its instruction".into(), value: excerpt(routine) }
}

fn excerpt(routine: &Routine) -> Text {
    Text::default().foreign(one_line(&routine.plan.instruction, EXCERPT_CHARS))
}

/// A routine as the audit log has it.
pub(crate) fn routine_summary(RoutineSettings { instruction, schedule, chat, .. }: &RoutineSettings) -> String {
    let chat = chat.as_ref().map(|chat| format!(", reporting to {chat}")).unwrap_or_default();
    format!("{schedule}{chat}: {instruction}")
}

pub(crate) fn routines_usage() -> Text {
    notice("Send ")
        .code("/routines add every weekday at 9, check the disks")
        .plain(" to add one, or ")
        .code("/routines")
        .plain(" and show, pause, resume, run or remove with its name.")
}

pub(crate) fn routines(agent: &AgentName, all: usize, page: &[&Routine], more: bool) -> Outgoing {
    let heading = notice(format!("{agent} has {}.", counted(all, "routine")));
    let heading = if all == 0 { heading.plain(" ").then(routines_usage()) } else { heading };
    let text = page.iter().fold(heading, |text, routine| {
        text.plain("\n").code(routine.name.as_str()).plain(format!(", {}: ", standing(routine))).then(excerpt(routine))
    });
    let show = page.iter().map(|routine| act(routine.name.as_str(), "show", &routine.name, Tone::Neutral));
    let more = page.last().filter(|_| more).map(|last| act("More", "after", &last.name, Tone::Primary));
    Outgoing::from(text).with_buttons(show.chain(more))
}

pub(crate) fn routine_in_full(routine: &Routine, now: Timestamp) -> Outgoing {
    let Routine { name, plan, author, paused, .. } = routine;
    let source = if author.is_some() { "was saved from chat" } else { "is in the workspace file" };
    let opening = the_routine(name).plain(format!(" {source}{}.", if *paused { ", and is paused" } else { "" }));
    let (label, verb) = if *paused { ("Resume", "resume") } else { ("Pause", "pause") };
    let buttons = [act("Run now", "run", name, Tone::Primary), act(label, verb, name, Tone::Neutral)];
    let remove = author.as_ref().map(|_| act("Remove", "remove", name, Tone::Danger));
    Outgoing::from(in_full(opening, plan, now)).with_buttons(buttons.into_iter().chain(remove))
}

pub(crate) fn routine_saved(Routine { name, plan, .. }: &Routine, replaces: bool, now: Timestamp) -> Outgoing {
    let opening = the_routine(name).plain(if replaces { " is changed." } else { " is saved." });
    Outgoing::from(in_full(opening, plan, now)).with_buttons([act("Remove", "remove", name, Tone::Danger)])
}

fn with_run(text: Text, under_way: Option<TaskId>) -> Text {
    under_way.iter().fold(text, |text, id| {
        text.plain(" Its run under way goes on, unless you send ").code(format!("/tasks cancel {id}")).plain(".")
    })
}

pub(crate) fn routine_paused(name: &RoutineName, under_way: Option<TaskId>) -> Outgoing {
    resumable(name, with_run(the_routine(name).plain(" is paused."), under_way))
}

pub(crate) fn routine_suspended(name: &RoutineName, why: &str) -> Outgoing {
    let text = the_routine(name).plain(format!(" has been paused, because {why}. To start it again, send "));
    resumable(name, text.code(format!("/routines resume {name}")).plain("."))
}

fn resumable(name: &RoutineName, text: Text) -> Outgoing {
    Outgoing::from(text).with_buttons([act("Resume", "resume", name, Tone::Neutral)])
}

pub(crate) fn kept_failing(failures: usize) -> String {
    format!("it has met the limit of {} in a row", counted(failures, "failed run"))
}

pub(crate) fn routine_stands(routine: &Routine) -> Text {
    the_routine(&routine.name).plain(format!(" is {}.", standing(routine)))
}

pub(crate) fn routine_removed(name: &RoutineName, under_way: Option<TaskId>) -> Text {
    with_run(the_routine(name).plain(" is removed."), under_way)
}

pub(crate) fn routine_started(id: TaskId) -> Text {
    notice("It has been started, as task ").code(id.to_string()).plain(".")
}

pub(crate) fn routine_too_late(routine: &Routine) -> Text {
    the_routine(&routine.name)
        .plain(format!(
            " in the workspace file is for a time long past, so it has not run: {}. To run it now, send ",
            routine.plan.schedule
        ))
        .code(format!("/routines run {}", routine.name))
        .plain(".")
}

pub(crate) fn routine_renamed(old: &RoutineName, new: &RoutineName) -> Text {
    the_routine(old)
        .plain(" is now called ")
        .code(new.as_str())
        .plain(", because the workspace file has taken its name.")
}

pub(crate) fn routine_saved_for_agent(Routine { name, plan, .. }: &Routine, now: Timestamp) -> String {
    format!("The routine {name} is saved. It runs: {}. Next: {}.", plan.schedule, next_runs(&plan.schedule, now))
}

pub(crate) fn routine_removed_for_agent() -> String {
    "The routine is removed.".into()
}

pub(crate) fn routine_started_for_agent(id: TaskId) -> String {
    format!("The routine has been started, as task {id}, and will report as it always does. Do not wait for it.")
}

pub(crate) fn routines_for_agent(all: usize, page: &[&Routine]) -> String {
    let entry = |routine: &&Routine| {
        let RoutineSettings { instruction, schedule, chat, .. } = &routine.plan;
        json!({
            "name": routine.name,
            "instruction": instruction,
            "schedule": schedule.written(),
            "timezone": schedule.zone,
            "chat": chat.as_ref().map(ToString::to_string),
            "state": standing(routine),
            "in_file": routine.author.is_none(),
        })
    };
    json!({ "count": all, "routines": page.iter().map(entry).collect::<Value>() }).to_string()
}
