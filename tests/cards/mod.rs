//! The cards that follow their request into a room, and what approving each of them does.

/// Runs each `async fn(Via)` once on each platform.
macro_rules! on_each_platform {
    ($($case:ident),* $(,)?) => {$(
        on!($case: telegram TelegramPolling, discord Discord, slack SlackSocket);
    )*};
}

mod outcomes;
mod paths;
mod writes;

use std::fs;

use countersign_testkit::{
    model::{Api, ScriptedModel},
    program::{Plan, Team, Via},
};
use serde_json::{Value, json};

use crate::{
    model::{obedient, order},
    plan,
};

/// What the app says to every call.
pub(crate) const RECEIPT: &str = "receipt 42";

/// The agent has the app `desk`, whose tools nobody has classified.
pub(crate) fn with_app() -> Plan {
    let plan = plan();
    plan.write("app.sh", include_str!("app.sh"));
    let command = json!(["sh", plan.path("app.sh"), plan.path("work")]);
    plan.toml(&format!("agents.ops.apps = ['desk']\napps.desk.command = {command}"))
}

async fn start(plan: Plan, via: Via) -> (Team, ScriptedModel) {
    let model = ScriptedModel::start(obedient);
    (Team::with_model(plan, via, &model, Api::Chat).await, model)
}

/// The message that has the model send this text through the app.
fn send(text: &str) -> String {
    order("desk__send", json!({ "to": "board", "text": text }))
}

/// The arguments of each call that has reached the app.
fn calls(team: &Team) -> Vec<Value> {
    let calls = fs::read_to_string(team.program.plan.path("work/calls")).unwrap_or_default();
    calls.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["params"]["arguments"].take()).collect()
}
