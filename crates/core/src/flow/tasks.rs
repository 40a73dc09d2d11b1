//! From a task being started to its end. A task only enqueues turns, and its state follows from theirs.

use countersign_types::{AgentName, Prompt, Provenance, TaskId, unicode::one_line};

use super::Workspace;
use crate::{
    Conversation, Order, TaskState,
    audit::{Entry, Kind},
    conversations::{Origin, Scope, is_token},
    post::Letter,
    step::Step,
    tasks::{Tag, Task, Tasks},
    wording::{self, Runaway},
};

const EXCERPT_CHARS: usize = 200;

impl Workspace {
    pub(super) fn vet_task(&mut self, step: &mut Step, starter: &Origin) -> Result<(), String> {
        if is_token(&starter.conversation.chat) {
            return Err(wording::task_needs_chat());
        }
        self.check_for_runaway(step, starter)
    }

    pub(super) fn start_task(&mut self, step: &mut Step, starter: &Origin, instruction: String) -> String {
        wording::task_started(self.open_task(
            step,
            Origin { routine: None, ..starter.clone() },
            instruction,
            Some(starter),
        ))
    }

    /// Refuses a task that would pass a limit.
    pub(super) fn check_for_runaway(&mut self, step: &mut Step, starter: &Origin) -> Result<(), String> {
        let (limits, agent) = (self.settings.limits, &starter.conversation.agent);
        let runaway = if self.depth_of(starter) >= limits.task_depth {
            Runaway::Depth(limits.task_depth)
        } else if Tasks::offspring(step.records, starter.request) >= limits.tasks_per_request {
            Runaway::PerRequest(limits.tasks_per_request)
        } else if self.tasks.count(&Tag::StartedBy(agent.clone())) >= limits.unfinished_tasks {
            Runaway::Unfinished(limits.unfinished_tasks)
        } else {
            return Ok(());
        };
        if let Some(sponsor) = self.sponsor_of(agent).filter(|_| Tasks::runaway_is_news(step, agent)) {
            self.post.send(step, Letter::new(sponsor.reports, wording::runaway_for_sponsor(agent, runaway)));
        }
        Err(wording::runaway_for_agent(runaway))
    }

    fn depth_of(&self, origin: &Origin) -> usize {
        self.tasks.behind(&origin.conversation).map_or(0, |task| task.depth)
    }

    /// Gives `origin` a conversation of its own. Whatever binds the `starter`, if an agent started it, binds that too.
    pub(super) fn open_task(
        &mut self,
        step: &mut Step,
        mut origin: Origin,
        instruction: String,
        starter: Option<&Origin>,
    ) -> TaskId {
        let id = Tasks::draw_id(step.records);
        origin.conversation.task = Some(id);
        if let Some(starter) = starter {
            origin.request = starter.request;
            Tasks::count_offspring(step, starter.request);
            self.noes.pass_on(step.records, &starter.conversation, &origin.conversation);
            if self.suspects.has(&starter.conversation) {
                self.suspects.mark(step, &origin.conversation, self.settings.timeouts.history);
            }
        }
        let task = Task {
            id,
            origin: origin.clone(),
            excerpt: one_line(&instruction, EXCERPT_CHARS),
            depth: starter.map_or(0, |starter| self.depth_of(starter)) + 1,
            state: TaskState::Queued,
            ending: TaskState::Failed,
            withdrawn: false,
            started_at: step.now,
            ended_at: None,
        };
        Entry { detail: Some(&task.excerpt), ..Entry::about(Kind::TaskStarted, &origin) }.record(step);
        self.tasks.add(step.records, task);
        let provenance = if origin.routine.is_some() { Provenance::Routine } else { Provenance::Task };
        let prompt = Prompt::Message { text: instruction, provenance, attachments: Vec::new() };
        self.conversations.enqueue(step, origin, prompt, None);
        id
    }

    /// Whether the conversation may begin a turn. A task's has to get one of its agent's few places first.
    pub(super) fn takes_place(&mut self, step: &mut Step, conversation: &Conversation) -> bool {
        let Some(id) = conversation.task else { return true };
        let Some(state) = self.tasks.get(id).map(|task| task.state) else {
            self.halt(step, &Scope::Conversation(conversation.clone()), |_| true);
            return false;
        };
        let placed = state == TaskState::Running || self.has_free_place(&conversation.agent);
        self.tasks.set_state(step.records, id, if placed { TaskState::Running } else { TaskState::Queued });
        self.tasks.stir(conversation);
        placed
    }

    fn has_free_place(&self, agent: &AgentName) -> bool {
        self.tasks.count(&Tag::State(agent.clone(), TaskState::Running)) < self.settings.limits.running_tasks
    }

    /// Brings each task that an event has touched up to date, and hands on the places that came free.
    pub(super) fn settle_tasks(&mut self, step: &mut Step) {
        while let Some(task) = self.tasks.next_stirred() {
            match self.activity(&task.origin.conversation).filter(|_| task.ending != TaskState::Cancelled) {
                Some(state) => self.tasks.set_state(step.records, task.id, state),
                None => self.end_task(step, &task),
            }
            let next = self.tasks.tagged(&Tag::State(task.agent().clone(), TaskState::Queued)).next();
            if let Some(next) = next.filter(|_| self.has_free_place(task.agent())) {
                self.advance(step, &next.origin.conversation.clone());
            }
        }
    }

    fn activity(&self, conversation: &Conversation) -> Option<TaskState> {
        if self.conversations.running_in(conversation).is_some() {
            Some(TaskState::Running)
        } else if self.conversations.queued(conversation) > 0 {
            Some(TaskState::Queued)
        } else {
            let asks = self.questions.count_in(Scope::Conversation(conversation.clone())) > 0
                || self.accounts.sign_ins_of(conversation).next().is_some();
            (asks || self.writes_under_way(conversation).next().is_some()).then_some(TaskState::WaitingForApproval)
        }
    }

    /// Nobody can speak in its conversation again, so all that was kept for that goes.
    fn end_task(&mut self, step: &mut Step, task: &Task) {
        let conversation = &task.origin.conversation;
        self.tasks.end(step, task);
        self.call_off(step, &Scope::Conversation(conversation.clone()), |_| true);
        self.forget(step, conversation);
        self.suspects.clear(step.records, conversation);
        step.orders.push(Order::Forget(conversation.clone()));
        Entry { detail: Some(task.ending.into()), ..Entry::about(Kind::TaskEnded, &task.origin) }.record(step);
        if let Some(routine) = &task.origin.routine {
            self.routine_ran(step, routine, task.ending);
        }
    }

    /// Lets a closed question of an ended task be raised afresh. Returns `false` if its task cannot go on.
    pub(super) fn reopen_task(&mut self, step: &mut Step, origin: &Origin) -> bool {
        let Some(id) = origin.conversation.task.filter(|&id| self.tasks.get(id).is_none()) else { return true };
        let overlaps = origin.routine.as_ref().is_some_and(|routine| self.tasks.run_of(routine).is_some());
        let reopened = !overlaps && self.tasks.reopen(step.records, &origin.conversation.agent, id);
        if reopened {
            Entry { detail: Some("reopened"), ..Entry::about(Kind::TaskStarted, origin) }.record(step);
        }
        reopened
    }
}
