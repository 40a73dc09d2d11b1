//! What a sponsor can say about tasks.

use countersign_types::{
    Identity, TaskId, Text,
    typed::{first_word, unwrap_code},
};

use super::{Workspace, inbound::Heard, turns::to_asker};
use crate::{
    audit::{Entry, Kind},
    command::Command,
    conversations::Scope,
    step::Step,
    tasks::{Tag, Task, Tasks},
    wording,
};

/// Each gets a button.
const UNFINISHED_LISTED: usize = 10;
const ENDED_LISTED: usize = 5;

impl Workspace {
    pub(super) fn obey_tasks(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Option<Text> {
        let (verb, id) = first_word(arguments);
        match (verb.to_lowercase().as_str(), unwrap_code(id).parse()) {
            ("" | "list", _) => self.report_on_each_agent(step, heard, |workspace, step, agent| {
                let all = Tag::Agent(agent.name.clone());
                let oldest: Vec<_> = workspace.tasks.tagged(&all).take(UNFINISHED_LISTED).collect();
                let ended = Tasks::ended_before(step.records, &agent.name, None, ENDED_LISTED);
                wording::tasks(&agent.name, workspace.tasks.count(&all), &oldest, &ended, step.now)
            }),
            ("cancel" | "stop", Ok(id)) => Some(self.cancel_own_task(step, heard, id)),
            _ => Some(wording::usage(Command::Tasks)),
        }
    }

    fn cancel_own_task(&mut self, step: &mut Step, heard: &Heard, id: TaskId) -> Text {
        let agents = self.sponsored_by(&heard.person.id);
        let Some(task) = self.tasks.get(id).filter(|task| agents.contains(task.agent())).cloned() else {
            let ended = agents.iter().find_map(|agent| Tasks::ended(step.records, agent, id));
            return wording::no_task_to_cancel(id, ended.map(|task| task.state));
        };
        self.cancel_task(step, &task, &heard.person.identity);
        if task.origin.conversation.chat != heard.message.chat {
            self.post.send(step, to_asker(&task.origin, wording::task_called_off()));
        }
        wording::task_cancelled(id)
    }

    pub(super) fn cancel_task(&mut self, step: &mut Step, task: &Task, by: &Identity) {
        Entry { by: Some(by), ..Entry::about(Kind::TaskCancelled, &task.origin) }.record(step);
        self.call_off(step, &Scope::Conversation(task.origin.conversation.clone()), |_| true);
    }
}
