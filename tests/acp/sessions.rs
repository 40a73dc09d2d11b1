//! Each conversation has a session, a home and a token of its own.

use std::fs;

use countersign_testkit::{eventually, program::Team};
use serde_json::json;

use super::fake::{Fake, Process};

/// Sam's first turn.
pub(super) async fn greet(team: &Team, fake: &mut Fake) -> Process {
    team.sam.say("The word is quince").await;
    let mut process = fake.opens("session/new").await;
    process.replies("Noted").await;
    team.sam.hears("Noted").await;
    process
}

#[tokio::test]
async fn a_reply_streams_and_the_next_turn_has_the_same_process() {
    let (team, mut fake) = Fake::team("").await;
    let mut process = greet(&team, &mut fake).await;
    team.sam.say("/logout").await;
    assert!(process.is_prompted().await.ends_with("```\n/logout\n```"));
    process.says("Still going ").await;
    let draft = team.sam.hears("Still going").await;
    process.finishes("and done").await;
    assert!(team.sam.line.screen().edited(&draft).await.says("Still going and done"));
}

#[tokio::test]
async fn an_agent_with_its_own_tools_serves_only_its_sponsor() {
    let (team, fake) = Fake::team("").await;
    team.priya.say("Hello").await;
    team.priya.hears("works only for its sponsor").await;
    assert!(fake.processes().is_empty());
}

#[tokio::test]
async fn a_token_carries_its_own_speakers_rights_and_only_during_a_turn() {
    let (team, mut fake) = Fake::team("serves = 'everyone'\nreview = 'off'").await;
    let sams = greet(&team, &mut fake).await;
    team.priya.say("Count").await;
    let mut priyas = fake.opens("session/new").await;
    assert!(!priyas.is_prompted().await.contains("quince"));
    assert_ne!(sams.home(), priyas.home());

    let command = json!({ "command": Team::COUNTED });
    assert_eq!(sams.calls("shell", command.clone()).await.status(), 401);
    assert_eq!(priyas.calls("shell", command.clone()).await.status(), 200);
    priyas.finishes("").await;
    let card = team.sam.card().await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    assert!(priyas.is_prompted().await.contains("make exactly the same call again"));
    assert!(priyas.calls("shell", command).await.text().await.unwrap().contains(Team::OUTPUT));
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_restart_takes_the_session_up_in_the_best_way_that_the_agent_has() {
    let (mut team, mut fake) = Fake::team("").await;
    let mut process = greet(&team, &mut fake).await;
    let (first, saved) = (process.session.clone(), process.home().join("saved"));
    fs::write(&saved, "").unwrap();
    for (method, capabilities) in [
        ("session/resume", json!({ "loadSession": true, "sessionCapabilities": { "resume": {} } })),
        ("session/load", json!({ "loadSession": true })),
        ("session/new", json!({})),
    ] {
        team.sam.catches_up().await;
        team.program.restart().await;
        process.gets_ended().await;
        fake.capabilities = capabilities;
        team.sam.say("Which word?").await;
        process = fake.opens(method).await;
        let is_new = method == "session/new";
        assert_eq!(process.replies(method).await.contains("quince"), is_new);
        assert_eq!(process.session != first, is_new);
        assert_eq!(team.sam.hears(method).await.text, method);
        assert!(saved.exists());
    }
}

#[tokio::test]
async fn a_session_that_the_agent_has_lost_is_replaced_within_the_turn() {
    let (team, mut fake) = Fake::team("idle = '1ms'").await;
    greet(&team, &mut fake).await.gets_ended().await;
    team.sam.say("Which word?").await;
    let mut forgetful = fake.starts().await;
    forgetful.is_asked("session/resume").await;
    forgetful.fails("no such session").await;
    assert!(fake.opens("session/new").await.is_prompted().await.contains("quince"));
}

#[tokio::test]
async fn a_new_conversation_has_nothing_of_the_old_one() {
    let (team, mut fake) = Fake::team("").await;
    let old = greet(&team, &mut fake).await;
    let saved = old.home().join("saved");
    fs::write(&saved, "").unwrap();
    team.sam.say("/new").await;
    team.sam.say("Which word?").await;
    assert!(!fake.opens("session/new").await.is_prompted().await.contains("quince"));
    assert!(!saved.exists());
    old.gets_ended().await;
}

#[tokio::test]
async fn the_tokens_that_an_agent_reports_count_towards_its_cap() {
    let (team, mut fake) = Fake::team("daily_tokens = { agent = 100 }").await;
    let _process = greet(&team, &mut fake).await;
    team.sam.say("More").await;
    team.sam.hears("tokens").await;
}

#[tokio::test]
async fn instructions_are_sent_when_they_change_and_notes_only_for_the_sponsor() {
    let plan = crate::plan();
    plan.write("ops.md", "Be brief");
    plan.write("notes.md", "Sam is moving house");
    let keys = "instructions = 'ops.md'\nnotes = 'notes.md'\nserves = 'everyone'";
    let (team, mut fake) = Fake::team_on(plan, keys).await;
    team.sam.say("One").await;
    let mut sams = fake.opens("session/new").await;
    let prompt = sams.replies("First").await;
    assert!(prompt.contains("Be brief") && prompt.contains("moving house"));
    team.sam.say("Two").await;
    assert!(!sams.replies("Second").await.contains("Be brief"));
    team.program.plan.write("ops.md", "Be kind");
    team.sam.say("Three").await;
    assert!(sams.replies("Third").await.contains("Be kind"));

    team.priya.say("Hello").await;
    let prompt = fake.opens("session/new").await.is_prompted().await;
    assert!(prompt.contains("Be kind") && !prompt.contains("moving house"));
}

#[tokio::test]
async fn a_task_has_a_session_of_its_own_whose_home_goes_when_it_ends() {
    let (team, mut fake) = Fake::team("").await;
    let mut starter = greet(&team, &mut fake).await;
    team.sam.say("Do it later").await;
    starter.is_prompted().await;
    assert_eq!(starter.calls("start_task", json!({ "instruction": "Count the disks" })).await.status(), 200);

    let mut task = fake.opens("session/new").await;
    let prompt = task.is_prompted().await;
    assert!(prompt.contains("Count the disks") && !prompt.contains("quince"), "{prompt}");
    task.finishes("There are three.").await;
    assert!(team.sam.hears("There are three.").await.says("t1"));
    assert!(eventually(async || fs::metadata(task.home()).err()).await.is_some());
    assert!(fs::metadata(starter.home()).is_ok());
}
