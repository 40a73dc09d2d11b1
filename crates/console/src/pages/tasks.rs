//! Background tasks, and the routines that start them on a schedule.

use axum::{Form, extract::Query, response::Response};
use countersign_core::{
    TaskState,
    admin::{Act, RoutineFilter, RoutineView, TaskFilter, TaskView},
};
use countersign_types::{RoutineName, TaskId, unicode::one_line};
use maud::{Markup, html};
use serde::Deserialize;

use super::record::in_words;
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    parts::{act, empty, heading, panel, relative, table, who},
    visit::{Admin, Member},
};

const INSTRUCTION_CHARS: usize = 200;

/// Where each list goes on from.
#[derive(Deserialize)]
pub(crate) struct Onward {
    unfinished: Option<TaskId>,
    ended: Option<TaskId>,
    routines: Option<RoutineName>,
}

#[derive(Deserialize)]
pub(crate) struct Which {
    id: TaskId,
}

#[derive(Deserialize)]
pub(crate) struct Pausing {
    name: String,
    paused: bool,
}

pub(crate) async fn list(Admin(member): Admin, Query(onward): Query<Onward>) -> Result<Page, Trouble> {
    let tasks = |ended, after| TaskFilter { agent: None, ended, after };
    let filters = (
        tasks(false, onward.unfinished),
        tasks(true, onward.ended),
        RoutineFilter { agent: None, after: onward.routines },
    );
    let (unfinished, ended, routines) =
        member.view(move |view| (view.tasks(&filters.0), view.tasks(&filters.1), view.routines(&filters.2))).await?;
    let listing =
        |tasks: &[TaskView]| table(["Task", "State", "For", "Started", ""], tasks.iter().map(|one| task(&member, one)));
    let under_way = html! {
        @if unfinished.tasks.is_empty() { (empty(Icon::Prompt, "No task is under way", "Each run of a routine is a task, and so is work that a sponsor sends to the background.")) }
        @else { (listing(&unfinished.tasks)) (more("unfinished", unfinished.next)) }
    };
    let scheduled = html! {
        @if routines.routines.is_empty() { (empty(Icon::Clock, "There are no routines", html! { "A sponsor makes one by sending " code { "/routines add every day at 9am, run df -h" } "." })) }
        @else {
            (table(["Routine", "Schedule", "Next run", ""], routines.routines.iter().map(|one| routine(&member, one))))
            (more("routines", routines.next))
        }
    };
    let content = html! {
        (heading("Tasks", "Work in the background, and work on a schedule.", &html! {}))
        (panel("Under way", &under_way))
        (panel("Routines", &scheduled))
        @if !ended.tasks.is_empty() { (panel("Ended in the last week", &html! { (listing(&ended.tasks)) (more("ended", ended.next)) })) }
    };
    Frame::new(Section::Tasks, "Tasks").around(&member, &content).await
}

fn more(list: &str, next: Option<impl ToString>) -> Markup {
    html! { @if let Some(next) = next { form.padded { button name=(list) value=(next.to_string()) { "More" } } } }
}

fn task(member: &Member, task: &TaskView) -> (String, [Markup; 5]) {
    let tone = match task.state {
        TaskState::Queued | TaskState::Cancelled => "",
        TaskState::Running => "accent",
        TaskState::WaitingForApproval => "warn",
        TaskState::Completed => "good",
        TaskState::Failed => "bad",
    };
    let what = html! {
        bdi { (task.summary) }
        p.hint {
            (task.id.to_string()) " · " (task.agent.as_str())
            @if let Some(routine) = &task.routine { " · routine " bdi { (routine.as_str()) } }
            " · " a href=(member.href(&format!("audit/requests/{}", task.request))) { "Trail" }
        }
    };
    let cancel = html! { @if task.ended_at.is_none() { (act(&member.href("tasks/cancel"), "Cancel", "id", task.id)) } };
    let state = html! { span.tag.(tone) { (in_words(task.state.into())) } };
    (
        format!("task-{}", task.id),
        [what, state, who(&task.starter.name, &task.starter.identity), relative(task.started_at), cancel],
    )
}

fn routine(member: &Member, routine: &RoutineView) -> (String, [Markup; 4]) {
    let RoutineView { name, agent, instruction, schedule, paused, failures, next_run, .. } = routine;
    let what = html! {
        strong { bdi { (name.as_str()) } } span.hint { " · " (agent.as_str()) }
        p.soft { bdi { (one_line(instruction, INSTRUCTION_CHARS)) } }
    };
    let next = html! {
        @if *paused { span.tag.warn { "Paused" } } @else if let Some(next) = next_run { (relative(*next)) }
        @if *failures > 0 { " " span.tag.bad { (failures) " failed in a row" } }
    };
    let toggle = html! {
        form method="post" action=(member.href("routines")) {
            input type="hidden" name="name" value=(name.as_str());
            button name="paused" value=(!paused) { @if *paused { "Resume" } @else { "Pause" } }
        }
    };
    (format!("routine-{name}"), [what, html! { (schedule) }, next, toggle])
}

pub(crate) async fn cancel(Admin(member): Admin, Form(Which { id }): Form<Which>) -> Result<Response, Trouble> {
    member.act(Act::CancelTask { id }).await?;
    Ok(member.redirect("tasks"))
}

pub(crate) async fn pause(
    Admin(member): Admin,
    Form(Pausing { name, paused }): Form<Pausing>,
) -> Result<Response, Trouble> {
    member.act(Act::PauseRoutine { name, paused }).await?;
    Ok(member.redirect("tasks"))
}
