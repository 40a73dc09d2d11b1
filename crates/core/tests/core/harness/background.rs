//! Tasks and routines, as an agent calls for them and as the file has them.

use countersign_core::{RoutineSettings, Schedule};
use countersign_types::{Action, Described, Effect, Prompt, Provenance, ToolCall};
use serde_json::{Value, json};

use super::{ADA, Call, Message, Setup, Team, Turn, from};

fn own(tool: &str, effect: Effect, args: Value) -> Call {
    let described = Described { delegates: true, ..Described::new(Action::other(tool, args.clone()), effect) };
    Call { made: ToolCall { tool: tool.into(), args }, described, reason: None }
}

pub(crate) fn start_task(instruction: &str) -> Call {
    own("start_task", Effect::Own, json!({ "instruction": instruction }))
}

/// Saves `disks`, with whatever `changes` has in place of the usual arguments.
pub(crate) fn save_routine(changes: &Value) -> Call {
    let mut args = json!({ "name": "disks", "instruction": "check the disks", "schedule": "30 9 * * 1-5" });
    args.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    own("save_routine", Effect::Visible, args)
}

pub(crate) fn list_routines() -> Call {
    own("list_routines", Effect::Read, json!({}))
}

pub(crate) fn remove_routine(name: &str) -> Call {
    own("remove_routine", Effect::Visible, json!({ "name": name }))
}

pub(crate) fn run_routine(name: &str) -> Call {
    own("run_routine", Effect::Open, json!({ "name": name }))
}

impl Setup {
    /// The first agent uses a model, and has the tools for tasks and routines.
    pub(crate) fn delegating(mut self) -> Self {
        let tools = ["start_task", "save_routine", "list_routines", "remove_routine", "run_routine"];
        self.0.agents[0].tools.extend(tools.map(String::from));
        self.conversing()
    }

    /// Gives `ops` a routine in the file.
    pub(crate) fn routine(mut self, name: &str, schedule: &str, instruction: &str) -> Self {
        let schedule = Schedule::fixed(schedule, &self.0.timezone).unwrap();
        let routine = RoutineSettings { agent: "ops".into(), instruction: instruction.into(), schedule, chat: None };
        self.0.routines.insert(name.into(), routine);
        self
    }
}

impl Turn {
    #[track_caller]
    pub(crate) fn instruction(&self) -> (Provenance, &str) {
        let [Prompt::Message { provenance, text, .. }] = self.0.prompts.as_slice() else { panic!("{self:#?}") };
        (*provenance, text)
    }
}

impl Team {
    /// Ada has a task started in her direct chat. Returns its first turn, and leaves no mail unread.
    #[track_caller]
    pub(crate) fn task(&mut self, instruction: &str) -> Turn {
        self.task_for(from(ADA, "please"), instruction)
    }

    #[track_caller]
    pub(crate) fn task_for(&mut self, message: Message, instruction: &str) -> Turn {
        self.attempt_for(message, &start_task(instruction)).is_told("has been started");
        self.all_mail();
        self.turn()
    }

    /// Each task's last state, in the order in which they ended.
    pub(crate) fn endings(&mut self) -> Vec<String> {
        self.recorded("task_ended").column("detail").into_iter().map(String::from).collect()
    }
}
