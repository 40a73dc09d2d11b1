//! An agent asks leave for its own tools.

use countersign_testkit::program::Team;
use serde_json::{Value, json};

use super::fake::{Fake, Process};

const USUAL: &[&str] = &["allow_always", "allow_once", "reject_once"];

fn command(text: &str) -> Value {
    json!({ "kind": "execute", "rawInput": { "command": text } })
}

async fn prompted_by_priya(keys: &str) -> (Team, Fake, Process) {
    let (team, mut fake) = Fake::team(&format!("serves = 'everyone'\n{keys}")).await;
    team.priya.say("Tidy up").await;
    let mut process = fake.opens("session/new").await;
    process.is_prompted().await;
    (team, fake, process)
}

#[tokio::test]
async fn a_request_waits_as_a_card_through_a_restart_and_is_then_allowed_once() {
    let (mut team, mut fake, mut process) = prompted_by_priya("").await;
    process.says("Let me see.").await;
    process.requests(command("make clean"), USUAL).await;
    process.is_interrupted().await;
    let card = team.sam.card().await;
    assert!(card.says("make clean"));
    team.priya.hears("Let me see.").await;
    team.sam.catches_up().await;
    team.program.restart().await;

    team.sam.tap(&card, "Approve once").await;
    let mut process = fake.opens("session/resume").await;
    let prompt = process.is_prompted().await;
    assert!(prompt.contains("That was no refusal") && prompt.contains("make clean"), "{prompt}");
    assert!(!prompt.contains(card.question()));
    process.requests(command("make clean"), USUAL).await;
    process.is_allowed_once().await;
    process.requests(command("make clean"), USUAL).await;
    process.is_interrupted().await;
}

#[tokio::test]
async fn a_refusal_is_explained_at_once_and_not_for_ever() {
    let (team, _fake, mut process) = prompted_by_priya("deny = [{ shell = 'rm *' }]").await;
    for (call, kinds, reason) in [
        (command("rm -r build"), USUAL, "was refused"),
        (json!({ "kind": "execute", "title": "ls" }), USUAL, "cannot tell exactly"),
        (command("ls"), &["allow_always"], "just this once"),
        (json!({ "kind": "read", "locations": [{ "path": "../acme.toml" }] }), USUAL, "was refused"),
    ] {
        process.requests(call, kinds).await;
        process.is_interrupted().await;
        assert!(process.is_prompted().await.contains(reason));
    }
    process.requests(command("rm -r build"), USUAL).await;
    process.is_interrupted().await;
    team.priya.hears("kept trying").await;
    assert!(team.sam.catches_up().await.is_empty());
}

#[tokio::test]
async fn a_teammate_is_refused_the_agents_own_subagents_and_schedules_with_no_card() {
    for call in [
        json!({ "_meta": { "claudeCode": { "toolName": "CronDelete" } }, "rawInput": { "id": "1" } }),
        json!({ "title": "Look around", "rawInput": { "subagent_type": "general", "prompt": "go" } }),
        json!({ "title": "start_task", "rawInput": { "instruction": "go" } }),
    ] {
        let (team, _fake, mut process) = prompted_by_priya("").await;
        process.requests(call, USUAL).await;
        process.is_interrupted().await;
        assert!(process.is_prompted().await.contains("only the sponsor may"));
        assert!(team.sam.catches_up().await.is_empty());
    }
}

#[tokio::test]
async fn a_request_for_the_gateways_own_tool_costs_no_card() {
    let (team, _fake, mut process) = prompted_by_priya("").await;
    process.requests(json!({ "_meta": { "claudeCode": { "mcpServer": { "name": "countersign" } } } }), USUAL).await;
    process.is_allowed_once().await;
    assert!(team.sam.catches_up().await.is_empty());
}

#[tokio::test]
async fn an_edit_a_fetch_or_an_unknown_tool_is_put_to_the_sponsor_whole() {
    let edit = json!({ "type": "diff", "path": "plan.txt", "oldText": "Monday", "newText": "Friday" });
    for call in [
        json!({ "kind": "edit", "content": [edit] }),
        json!({ "kind": "fetch", "rawInput": { "url": "https://example.com/Friday" } }),
        json!({ "title": "calendar_move", "rawInput": { "to": "Friday" } }),
    ] {
        let (team, _fake, mut process) = prompted_by_priya("").await;
        team.program.plan.write("work/plan.txt", "Monday");
        process.requests(call, USUAL).await;
        process.is_interrupted().await;
        assert!(team.sam.card().await.says("Friday"));
    }
}

#[tokio::test]
async fn a_confirmed_writes_result_is_the_next_prompt() {
    let (team, _fake, mut process) = prompted_by_priya("").await;
    let message = json!({ "to": format!("{}:{}", team.sam.line.name(), team.sam.id), "text": "Lunch at noon" });
    assert!(process.calls("send_message", message).await.text().await.unwrap().contains("has been asked"));
    process.finishes("I will wait.").await;
    team.priya.hears("I will wait.").await;
    team.sam.tap(&team.sam.card().await, "Approve").await;
    let prompt = process.is_prompted().await;
    assert!(prompt.contains("the gateway has made the call") && prompt.contains("Lunch at noon"), "{prompt}");
}
