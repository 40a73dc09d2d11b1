//! The usual cast: Sam sponsors the agent `ops`, and Priya is a teammate.

use std::fs;

use super::{Line, Person, Plan, Program, Via};
use crate::{
    Seen, eventually,
    model::{Api, ScriptedModel},
};

#[derive(Debug)]
pub struct Team {
    pub program: Program,
    pub sam: Person,
    pub priya: Person,
}

impl Team {
    /// A command that [`Team::runs`] counts.
    pub const COUNTED: &str = "echo run >> tally && echo counted $((6 * 7))";
    /// What it prints, which its text does not hold.
    pub const OUTPUT: &str = "counted 42";

    /// Starts the program, with both people on one channel.
    pub async fn on(plan: Plan, via: Via) -> Self {
        let line = Line::open(via);
        Self::across(plan, &line, &line).await
    }

    pub async fn across(plan: Plan, sponsors: &Line, askers: &Line) -> Self {
        let (sam, priya) = (sponsors.person("Sam"), askers.person("Priya"));
        Self { program: plan.sponsor(&sam).person(&priya).serve().await, sam, priya }
    }

    /// Like `on`, with `ops` a `model` agent. No model reviews unless the plan says so.
    pub async fn with_model(plan: Plan, via: Via, model: &ScriptedModel, api: Api) -> Self {
        const AGENT: &str = "agents.ops.kind = 'model'\nagents.ops.model = 'main'\n\
                             agents.ops.sponsor = 'sam'\nagents.ops.folder = 'work'";
        let line = Line::open(via);
        let (sam, priya) = (line.person("Sam"), line.person("Priya"));
        let review = if plan.sets("agents.ops.review") { "" } else { "agents.ops.review = 'ask'" };
        let plan = plan.person(&sam).person(&priya).toml(AGENT).toml(review).toml(&model.toml(api));
        Self { program: plan.serve().await, sam, priya }
    }

    /// Priya asks for a command, and hears that Sam has been asked. Returns Sam's card.
    pub async fn ask(&self, command: &str) -> Seen {
        self.ask_as(&self.priya, command).await
    }

    pub async fn ask_as(&self, asker: &Person, command: &str) -> Seen {
        asker.say(&format!("run {command}")).await;
        asker.hears("I have asked").await;
        self.sam.reads(|seen| seen.button("Approve once").is_some()).await
    }

    /// Waits until a command has made this file in the agent's folder.
    pub async fn wait_for_file(&self, name: &str) {
        let path = self.program.plan.path("work").join(name);
        eventually(async || path.exists().then_some(())).await.unwrap_or_else(|| panic!("nothing made {name}"));
    }

    /// How many lines commands have added to the file `tally`.
    pub fn runs(&self) -> usize {
        fs::read_to_string(self.program.plan.path("work/tally")).map_or(0, |tally| tally.lines().count())
    }
}
