//! What people and agents are told about tasks.

use countersign_types::{AgentName, Content, Outgoing, TaskId, Text, Tone, spelled, unicode::one_line};
use jiff::Timestamp;

use super::{EXCERPT_CHARS, button, counted, notice};
use crate::{TaskState, conversations::Origin, tasks::Task};

/// The limit that one more task would pass.
#[derive(Clone, Copy)]
pub(crate) enum Runaway {
    Depth(usize),
    PerRequest(usize),
    Unfinished(usize),
}

impl Runaway {
    fn limit(self) -> String {
        match self {
            Self::Depth(limit) => format!("{} of tasks starting tasks", counted(limit, "level")),
            Self::PerRequest(limit) => format!("{} from one request", counted(limit, "task")),
            Self::Unfinished(limit) => format!("{} at once", counted(limit, "unfinished task")),
        }
    }
}

pub(crate) fn runaway_for_agent(runaway: Runaway) -> String {
    format!("Nothing was started: the limit is {}. Do the work here, or say what is left undone.", runaway.limit())
}

pub(crate) fn runaway_for_sponsor(agent: &AgentName, runaway: Runaway) -> Text {
    notice(format!("{agent} was kept from starting another task, because the limit is {}. ", runaway.limit()))
        .code("/tasks")
        .plain(" shows what is under way. I will not say this again for a day.")
}

pub(crate) fn task_needs_chat() -> String {
    "A task reports to the chat that started it, and a call made with the agent's token has none.".into()
}

pub(crate) fn task_started(id: TaskId) -> String {
    format!("Task {id} has been started, and will report in this chat. Do not wait for it.")
}

/// Which task, or which routine's run, a request belongs to.
pub(crate) fn errand(origin: &Origin) -> Option<(&'static str, String)> {
    let task = origin.conversation.task?;
    Some(origin.routine.as_ref().map_or_else(|| ("Task", task.to_string()), |name| ("Routine", name.to_string())))
}

/// A task speaks when nobody has just asked, so it says which it is.
pub(crate) fn from_task(origin: &Origin, message: Outgoing) -> Outgoing {
    let Some((kind, name)) = errand(origin) else { return message };
    let content = match message.content {
        Content::Markdown(markdown) => Content::Markdown(format!("{kind} `{name}`:\n\n{markdown}")),
        Content::Notice(text) => Content::Notice(notice(format!("{kind} ")).code(name).plain(": ").then(text)),
        card @ Content::Card(_) => card,
    };
    Outgoing { content, ..message }
}

fn state(state: TaskState) -> String {
    <&str>::from(state).replace('_', " ")
}

fn line(task: &Task, now: Timestamp) -> Text {
    let age = spelled(now.duration_since(task.ended_at.unwrap_or(task.started_at)).unsigned_abs());
    let when = if task.ended_at.is_some() { format!(" {age} ago") } else { format!(", started {age} ago") };
    let line = notice("\n").code(task.id.to_string()).plain(format!(" {}{when}: ", state(task.state)));
    match &task.origin.routine {
        Some(name) => line.plain("the routine ").code(name.as_str()),
        None => line.foreign(one_line(&task.excerpt, EXCERPT_CHARS)),
    }
}

pub(crate) fn tasks(
    agent: &AgentName,
    unfinished: usize,
    oldest: &[&Task],
    ended: &[Task],
    now: Timestamp,
) -> Outgoing {
    let rest =
        if oldest.len() < unfinished { format!(" Here are the oldest {}.", oldest.len()) } else { String::new() };
    let heading = notice(format!("{agent} has {}.{rest}", counted(unfinished, "unfinished task")));
    let text = oldest.iter().copied().chain(ended).fold(heading, |text, task| text.then(line(task, now)));
    let cancel =
        |task: &&Task| button(&format!("Cancel {}", task.id), format!("/tasks cancel {}", task.id), Tone::Danger);
    Outgoing::from(text).with_buttons(oldest.iter().map(cancel))
}

pub(crate) fn task_cancelled(id: TaskId) -> Text {
    notice("Task ").code(id.to_string()).plain(" is cancelled.")
}

pub(crate) fn task_called_off() -> Text {
    notice("This has been cancelled.")
}

pub(crate) fn no_task_to_cancel(id: TaskId, ended: Option<TaskState>) -> Text {
    match ended {
        Some(ended) => notice("Task ").code(id.to_string()).plain(format!(" has already ended: {}.", state(ended))),
        None => notice("You have no task ").code(id.to_string()).plain(". ").code("/tasks").plain(" lists yours."),
    }
}

pub(crate) fn no_unfinished_task(id: TaskId) -> Text {
    notice("There is no unfinished task ").code(id.to_string()).plain(".")
}

pub(crate) fn task_cannot_go_on() -> Text {
    notice("That cannot be asked again: its task ended too long ago, or its routine has a newer run under way.")
}
