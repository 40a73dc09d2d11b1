//! Tasks and routines as their admin sees them, a page at a time, and what the admin can do to them.

use std::cmp::Reverse;

use countersign_types::{AgentName, Identity, RoutineName, TaskId, Text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{View, Workspace, turns::to_asker};
use crate::{
    BadRoutine, TaskState,
    admin::Someone,
    routines::{Routine, read_name},
    step::Step,
    tasks::{Tag, Task, Tasks},
    wording,
};

const PAGE: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TaskFilter {
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentName>,
    /// Those that ended in the last week, newest first, in place of the unfinished ones, oldest first.
    pub ended: bool,
    /// The `next` of the page before.
    #[param(value_type = Option<String>, pattern = "^[#tT]*[+]?[0-9]{1,19}$")]
    pub after: Option<TaskId>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskPage {
    /// At most 100.
    pub tasks: Vec<TaskView>,
    /// How many are unfinished in all.
    pub unfinished: usize,
    #[schema(value_type = Option<String>)]
    pub next: Option<TaskId>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskView {
    #[schema(value_type = String)]
    pub id: TaskId,
    /// Finds its trail in the audit log.
    pub request: String,
    #[schema(value_type = String)]
    pub agent: AgentName,
    pub starter: Someone,
    pub chat: String,
    /// The routine that it is a run of.
    #[schema(value_type = Option<String>)]
    pub routine: Option<RoutineName>,
    /// The start of its instruction, on one line.
    pub summary: String,
    pub state: TaskState,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RoutineFilter {
    #[param(value_type = Option<String>)]
    pub agent: Option<AgentName>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    pub after: Option<RoutineName>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RoutinePage {
    /// At most 100, by name.
    pub routines: Vec<RoutineView>,
    pub total: usize,
    #[schema(value_type = Option<String>)]
    pub next: Option<RoutineName>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RoutineView {
    #[schema(value_type = String)]
    pub name: RoutineName,
    #[schema(value_type = String)]
    pub agent: AgentName,
    pub instruction: String,
    /// In words, with its zone.
    pub schedule: String,
    /// Where it reports, if not to the reports chat.
    pub chat: Option<String>,
    pub in_file: bool,
    pub paused: bool,
    /// How many runs in a row have failed.
    pub failures: usize,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_run: Option<Timestamp>,
    /// Its run that has yet to end.
    #[schema(value_type = Option<String>)]
    pub task: Option<TaskId>,
}

impl From<Task> for TaskView {
    fn from(Task { id, origin, excerpt, state, started_at, ended_at, .. }: Task) -> Self {
        let conversation = origin.conversation;
        Self {
            id,
            request: origin.request.into(),
            agent: conversation.agent,
            starter: Someone { person: conversation.person, name: origin.name, identity: origin.identity },
            chat: conversation.chat.to_string(),
            routine: origin.routine,
            summary: excerpt,
            state,
            started_at,
            ended_at,
        }
    }
}

/// Cuts `rows` to a page, and returns its last row if there were more.
fn cut<T>(rows: &mut Vec<T>) -> Option<&T> {
    let more = rows.len() > PAGE;
    rows.truncate(PAGE);
    rows.last().filter(|_| more)
}

impl View<'_> {
    pub fn tasks(&mut self, TaskFilter { agent, ended, after }: &TaskFilter) -> TaskPage {
        let (all, tag) = (self.workspace.tasks.unfinished(), agent.clone().map(Tag::Agent));
        let mut tasks: Vec<Task> = if *ended {
            let names = self.workspace.settings.agents.iter().map(|settings| &settings.name);
            let names = names.filter(|name| agent.as_ref().is_none_or(|agent| agent == *name));
            let mut tasks: Vec<_> =
                names.flat_map(|name| Tasks::ended_before(self.step.records, name, *after, PAGE + 1)).collect();
            tasks.sort_by_key(|task| Reverse(task.id));
            tasks
        } else {
            all.page(tag.as_ref(), after.as_ref(), PAGE + 1).into_iter().cloned().collect()
        };
        let next = cut(&mut tasks).map(|last| last.id);
        TaskPage { tasks: tasks.into_iter().map(TaskView::from).collect(), unfinished: all.total(tag.as_ref()), next }
    }

    pub fn routines(&self, RoutineFilter { agent, after }: &RoutineFilter) -> RoutinePage {
        let view = |Routine { name, plan, author, next, paused, failures }: &Routine| RoutineView {
            name: name.clone(),
            agent: plan.agent.clone(),
            instruction: plan.instruction.clone(),
            schedule: plan.schedule.to_string(),
            chat: plan.chat.as_ref().map(ToString::to_string),
            in_file: author.is_none(),
            paused: *paused,
            failures: *failures,
            next_run: next.filter(|_| !paused),
            task: self.workspace.tasks.run_of(name),
        };
        let all = &self.workspace.routines;
        let mut routines = all.page(agent.as_ref(), after.as_ref(), PAGE + 1);
        let next = cut(&mut routines).map(|last| last.name.clone());
        RoutinePage { routines: routines.into_iter().map(view).collect(), total: all.total(agent.as_ref()), next }
    }
}

impl Workspace {
    pub(super) fn cancel_task_as_admin(&mut self, step: &mut Step, id: TaskId, admin: &Identity) -> Result<Text, Text> {
        let task = self.tasks.get(id).cloned().ok_or_else(|| wording::no_unfinished_task(id))?;
        self.cancel_task(step, &task, admin);
        self.post.send(step, to_asker(&task.origin, wording::task_called_off()));
        Ok(wording::task_cancelled(id))
    }

    pub(super) fn pause_routine_as_admin(
        &mut self,
        step: &mut Step,
        name: &str,
        paused: bool,
        admin: &Identity,
    ) -> Result<Text, Text> {
        let routine = read_name(name).ok().and_then(|name| self.routines.get(&name)).cloned();
        let routine = routine.ok_or_else(|| BadRoutine::Missing.to_string())?;
        Ok(wording::routine_stands(&self.set_routine_paused(step, routine, paused, admin)))
    }
}
