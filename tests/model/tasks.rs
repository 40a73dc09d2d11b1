//! Tasks and routines that the model starts.

use countersign_testkit::{
    eventually,
    model::{Api, ScriptedModel},
    program::{Team, Via},
};
use serde_json::json;

use super::{exchange, obedient, order, shell, start};
use crate::plan;

on!(a_task_that_waits_on_a_card_outlives_a_kill_and_reports_in_its_room:
    telegram TelegramPolling, discord Discord, slack SlackSocket, callback Callback);

fn task(instruction: &str) -> String {
    order("start_task", json!({ "instruction": instruction }))
}

async fn a_task_that_waits_on_a_card_outlives_a_kill_and_reports_in_its_room(via: Via) {
    let model = ScriptedModel::start(obedient);
    let mut team = Team::with_model(plan(), via, &model, Api::Chat).await;
    let in_room = team.sam.at(&team.sam.line.room("deploys", &[&team.sam, &team.priya]));
    in_room.say(&task(&shell(Team::COUNTED))).await;
    // A turn that the kill cut short would start again, which is another story.
    let waits =
        async || exchange(&team.sam, "!tasks", "unfinished task").await.says("waiting for approval").then_some(());
    eventually(waits).await.expect("the task waits");
    let card = in_room.card().await;
    assert!(card.says("t1"), "{card}");

    team.program.kill().await;
    team.program.restart().await;
    in_room.tap(&card, "Approve once").await;
    assert!(in_room.hears(Team::OUTPUT).await.says("t1"));
    assert_eq!(team.runs(), 1);
    assert_eq!(team.program.audit("event=task_ended").await[0]["detail"], "completed");
}

#[tokio::test]
async fn a_teammate_is_refused_every_tool_for_tasks_and_routines_with_no_card() {
    let (team, _model) =
        start(plan().toml("routines.disks = { schedule = '0 9 29 2 *', instruction = 'go' }"), Api::Chat).await;
    let name = json!({ "name": "disks" });
    for call in [
        task("go"),
        order("save_routine", json!({ "name": "mine", "instruction": "go", "schedule": "@daily" })),
        order("list_routines", json!({})),
        order("run_routine", name.clone()),
        order("remove_routine", name.clone()),
        order("ask_primary", json!({ "question": "May I?", "tool": "run_routine", "args": name })),
    ] {
        exchange(&team.priya, &call, "only the sponsor may").await;
    }
    assert!(team.sam.catches_up().await.is_empty());
}

#[tokio::test]
async fn a_routine_is_saved_once_its_instruction_and_next_runs_are_confirmed() {
    let (team, _model) = start(plan().toml("timezone = 'Asia/Tokyo'"), Api::Chat).await;
    let routine = |schedule| {
        order("save_routine", json!({ "name": "launch", "instruction": "press the button", "schedule": schedule }))
    };
    exchange(&team.sam, &routine("whenever"), "cannot read that as a schedule").await;
    team.sam.say(&routine("2999-01-07 09:00")).await;
    let card = team.sam.card().await;
    assert!(["press the button", "7 Jan 2999, 09:00", "Asia/Tokyo"].iter().all(|words| card.says(words)), "{card}");

    team.sam.tap(&card, "Approve").await;
    team.sam.hears("is saved").await;
    assert!(exchange(&team.sam, "/routines run launch", "now is its time").await.says("press the button"));
}
