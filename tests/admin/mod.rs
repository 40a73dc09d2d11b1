//! The admin's routes and commands.

mod api;
mod audit;
mod commands;
mod schema;

use countersign_testkit::program::{Plan, Team, Via};
use serde_json::Value;

use crate::plan;

/// Clears the screen, sets a colour by a C1 control, and turns the text around.
const HOSTILE: &str = "echo '\u{1b}[2J\u{9b}31m\u{202E}'";

async fn team() -> Team {
    Team::on(plan(), Via::ReplyOnly).await
}

/// What a command that must succeed prints.
pub(crate) async fn printed(plan: &Plan, line: &str) -> String {
    let ended = plan.run_with(&line.split(' ').collect::<Vec<_>>()).await;
    assert!(ended.status.success(), "{line}: {}", ended.log);
    ended.printed
}

pub(crate) async fn as_json(plan: &Plan, line: &str) -> Value {
    serde_json::from_str(&printed(plan, &format!("{line} --json")).await).unwrap()
}

pub(crate) async fn fails(plan: &Plan, line: &str, words: &str) {
    let ended = plan.run_with(&line.split(' ').collect::<Vec<_>>()).await;
    assert!(!ended.status.success() && ended.log.contains(words), "{line}: {ended:?}");
}
