//! Background work: the tasks that are unfinished, and the memory of those that have ended.

use std::{collections::BTreeSet, time::Duration};

use countersign_types::{AgentName, RoutineName, TaskId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Records,
    conversations::{Origin, RequestId, Scope},
    settings::days,
    step::Step,
    table::{Aging, Live, Name, Row, Table},
};

const LAST_ID: Table<(), u64> = Table::new(Name::LastTask);
/// Newest first for each agent.
const ENDED: Aging<(AgentName, [u8; 8]), Task> = Aging::new(Name::EndedTasks);
/// How many tasks have come of one request, however indirectly.
const OFFSPRING: Aging<RequestId, usize> = Aging::new(Name::Offspring);
const RUNAWAY_REPORTED: Table<AgentName, Timestamp> = Table::new(Name::Runaways);

const ENDED_LIFE: Duration = days(7);
const OFFSPRING_LIFE: Duration = days(30);
const BETWEEN_RUNAWAY_REPORTS: Duration = days(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    Queued,
    Running,
    WaitingForApproval,
    Completed,
    Failed,
    Cancelled,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(crate) id: TaskId,
    pub(crate) origin: Origin,
    /// The start of its instruction.
    pub(crate) excerpt: String,
    /// One more than that of the task that started it, if any did.
    pub(crate) depth: usize,
    pub(crate) state: TaskState,
    /// Its state once nothing is left to do or to wait for.
    pub(crate) ending: TaskState,
    /// The sponsor has said "wait" in its chat, so its instruction authorizes nothing more.
    pub(crate) withdrawn: bool,
    pub(crate) started_at: Timestamp,
    pub(crate) ended_at: Option<Timestamp>,
}

impl Task {
    pub(crate) fn agent(&self) -> &AgentName {
        &self.origin.conversation.agent
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Tag {
    In(Scope),
    Agent(AgentName),
    State(AgentName, TaskState),
    RunOf(RoutineName),
    /// It is no routine's run.
    StartedBy(AgentName),
}

impl Row for Task {
    const TABLE: Name = Name::Tasks;
    type Id = TaskId;
    type Tag = Tag;

    fn id(&self) -> TaskId {
        self.id
    }

    fn tags(&self) -> Vec<Tag> {
        let agent = || self.agent().clone();
        let cause = self.origin.routine.clone().map_or_else(|| Tag::StartedBy(agent()), Tag::RunOf);
        let scopes = Scope::all_of(&self.origin.conversation).map(Tag::In);
        scopes.into_iter().chain([Tag::Agent(agent()), Tag::State(agent(), self.state), cause]).collect()
    }
}

pub(crate) struct Tasks {
    unfinished: Live<Task>,
    /// Those whose state this event may have changed.
    stirred: BTreeSet<TaskId>,
}

impl Tasks {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        let unfinished = Live::<Task>::load(records);
        Self { stirred: unfinished.all().map(Row::id).collect(), unfinished }
    }

    pub(crate) fn get(&self, id: TaskId) -> Option<&Task> {
        self.unfinished.get(&id)
    }

    pub(crate) fn behind(&self, conversation: &Conversation) -> Option<&Task> {
        self.get(conversation.task?)
    }

    pub(crate) fn is_queued(&self, conversation: &Conversation) -> bool {
        self.behind(conversation).is_some_and(|task| task.state == TaskState::Queued)
    }

    /// Oldest first.
    pub(crate) fn tagged(&self, tag: &Tag) -> impl Iterator<Item = &Task> + use<'_> {
        self.unfinished.tagged(tag)
    }

    pub(crate) fn unfinished(&self) -> &Live<Task> {
        &self.unfinished
    }

    pub(crate) fn count(&self, tag: &Tag) -> usize {
        self.unfinished.count(tag)
    }

    pub(crate) fn run_of(&self, routine: &RoutineName) -> Option<TaskId> {
        self.tagged(&Tag::RunOf(routine.clone())).next().map(Row::id)
    }

    pub(crate) fn draw_id(records: &mut dyn Records) -> TaskId {
        let next = LAST_ID.get(records, &()).unwrap_or(0) + 1;
        LAST_ID.put(records, &(), &next);
        TaskId(next)
    }

    pub(crate) fn add(&mut self, records: &mut dyn Records, task: Task) {
        self.stirred.insert(task.id);
        self.unfinished.put(records, task);
    }

    pub(crate) fn stir(&mut self, conversation: &Conversation) {
        self.stirred.extend(conversation.task);
    }

    pub(crate) fn next_stirred(&mut self) -> Option<Task> {
        std::iter::from_fn(|| self.stirred.pop_first()).find_map(|id| self.unfinished.get(&id).cloned())
    }

    pub(crate) fn set_state(&mut self, records: &mut dyn Records, id: TaskId, state: TaskState) {
        if self.get(id).is_some_and(|task| task.state != state) {
            self.unfinished.update(records, &id, |task| task.state = state);
        }
    }

    /// Notes how the conversation's task, if it has one, is to end. Nothing takes back a cancellation.
    pub(crate) fn foresee(&mut self, records: &mut dyn Records, conversation: &Conversation, ending: TaskState) {
        self.stir(conversation);
        if let Some(&Task { id, .. }) =
            self.behind(conversation).filter(|task| ![ending, TaskState::Cancelled].contains(&task.ending))
        {
            self.unfinished.update(records, &id, |task| task.ending = ending);
        }
    }

    /// Cancels those that `wanted` picks. Returns the origins of those that had no turn running.
    pub(crate) fn cancel_in(
        &mut self,
        records: &mut dyn Records,
        scope: &Scope,
        wanted: impl Fn(&Conversation) -> bool,
    ) -> Vec<Origin> {
        let is_open = |task: &&Task| task.ending != TaskState::Cancelled && wanted(&task.origin.conversation);
        let tasks: Vec<_> = self.tagged(&Tag::In(scope.clone())).filter(is_open).cloned().collect();
        for task in &tasks {
            self.foresee(records, &task.origin.conversation, TaskState::Cancelled);
        }
        tasks.into_iter().filter(|task| task.state != TaskState::Running).map(|task| task.origin).collect()
    }

    pub(crate) fn withdraw_in(&mut self, records: &mut dyn Records, scope: &Scope, agents: &[AgentName]) {
        let is_standing = |task: &&Task| task.origin.routine.is_some() && !task.withdrawn;
        let runs = self.tagged(&Tag::In(scope.clone())).filter(is_standing);
        for id in runs.filter(|task| agents.contains(task.agent())).map(Row::id).collect::<Vec<_>>() {
            self.unfinished.update(records, &id, |task| task.withdrawn = true);
        }
    }

    pub(crate) fn end(&mut self, step: &mut Step, task: &Task) {
        self.unfinished.take(step.records, &task.id);
        let ended = Task { state: task.ending, ended_at: Some(step.now), ..task.clone() };
        ENDED.keep(step, &ended_key(task.agent(), task.id), &ended, ENDED_LIFE);
    }

    /// Makes an ended task unfinished again. Returns `false` if it is no longer remembered.
    pub(crate) fn reopen(&mut self, records: &mut dyn Records, agent: &AgentName, id: TaskId) -> bool {
        let Some(ended) = Self::ended(records, agent, id) else { return false };
        ENDED.remove(records, &ended_key(agent, id));
        let (state, ending) = (TaskState::WaitingForApproval, TaskState::Failed);
        self.add(records, Task { state, ending, ended_at: None, ..ended });
        true
    }

    pub(crate) fn ended(records: &mut dyn Records, agent: &AgentName, id: TaskId) -> Option<Task> {
        ENDED.get(records, &ended_key(agent, id))
    }

    /// Those older than `before`, newest first.
    pub(crate) fn ended_before(
        records: &mut dyn Records,
        agent: &AgentName,
        before: Option<TaskId>,
        limit: usize,
    ) -> Vec<Task> {
        ENDED.next_under(records, agent, &ended_key(agent, before.unwrap_or(TaskId(u64::MAX))), limit)
    }

    pub(crate) fn offspring(records: &mut dyn Records, request: RequestId) -> usize {
        OFFSPRING.get(records, &request).unwrap_or(0)
    }

    pub(crate) fn count_offspring(step: &mut Step, request: RequestId) {
        let count = Self::offspring(step.records, request) + 1;
        OFFSPRING.keep(step, &request, &count, OFFSPRING_LIFE);
    }

    /// Whether the sponsor has yet to hear of a runaway today, which they are now taken to.
    pub(crate) fn runaway_is_news(step: &mut Step, agent: &AgentName) -> bool {
        let reported = RUNAWAY_REPORTED.get(step.records, agent);
        let is_news = reported.is_none_or(|reported| step.distance_to(reported) >= BETWEEN_RUNAWAY_REPORTS);
        if is_news {
            RUNAWAY_REPORTED.put(step.records, agent, &step.now);
        }
        is_news
    }

    pub(crate) fn forget_agent(records: &mut dyn Records, agent: &AgentName) {
        RUNAWAY_REPORTED.remove(records, agent);
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        ENDED.prune(step) | OFFSPRING.prune(step)
    }
}

fn ended_key(agent: &AgentName, id: TaskId) -> (AgentName, [u8; 8]) {
    (agent.clone(), (u64::MAX - id.0).to_be_bytes())
}
