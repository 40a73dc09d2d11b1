//! Processes are limited in number, and ended when they rest too long or misbehave.

use countersign_testkit::program::Team;
use serde_json::json;

use super::{
    fake::{Fake, Process},
    sessions::greet,
};

async fn prompted(keys: &str) -> (Team, Fake, Process) {
    let (team, mut fake) = Fake::team(keys).await;
    team.sam.say("Hello").await;
    let mut process = fake.opens("session/new").await;
    process.is_prompted().await;
    (team, fake, process)
}

async fn the_next_message_works(team: &Team, fake: &mut Fake, method: &str) {
    team.sam.say("Again").await;
    let mut process = fake.opens(method).await;
    process.replies("Here again").await;
    team.sam.hears("Here again").await;
}

#[tokio::test]
async fn a_crash_is_told_plainly() {
    let (team, mut fake, process) = prompted("").await;
    drop(process);
    team.sam.hears("stopped unexpectedly").await;
    the_next_message_works(&team, &mut fake, "session/resume").await;
}

#[tokio::test]
async fn a_missing_program_is_told_plainly_and_named_in_the_log() {
    let team = super::team(crate::plan(), "command = ['no-such-agent']").await;
    team.sam.say("Hello").await;
    team.sam.hears("stopped unexpectedly").await;
    team.program.logs("no-such-agent").await;
}

#[tokio::test]
async fn an_agent_that_hangs_is_ended() {
    let (team, mut fake, process) = prompted("silence = '3s'").await;
    team.sam.hears("said nothing for 3 seconds").await;
    process.gets_ended().await;
    the_next_message_works(&team, &mut fake, "session/resume").await;
}

#[tokio::test]
async fn an_agent_that_floods_its_output_is_ended() {
    let update =
        json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": "a".repeat(9999) } });
    let words =
        json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "sessionId": "s", "update": update } });
    for flood in ["y\n".repeat(9999), "y".repeat(9999), format!("{words}\n")] {
        let (team, mut fake, mut process) = prompted("").await;
        while process.writes(&flood).await {}
        team.sam.hears("you can try again").await;
        process.gets_ended().await;
        the_next_message_works(&team, &mut fake, "session/resume").await;
    }
}

#[tokio::test]
async fn an_error_goes_to_the_log_and_a_session_that_keeps_failing_is_replaced() {
    let (team, mut fake, mut process) = prompted("").await;
    process.fails("account 4711 is overdrawn").await;
    assert!(!team.sam.hears("ran into an error").await.says("4711"));
    team.program.logs("4711").await;

    team.sam.say("Hello?").await;
    let mut process = fake.opens("session/resume").await;
    process.is_prompted().await;
    process.fails("the prompt is too long").await;
    team.sam.hears("ran into an error").await;
    the_next_message_works(&team, &mut fake, "session/new").await;
}

#[tokio::test]
async fn stopping_a_turn_cancels_its_prompt_and_ends_an_agent_that_carries_on() {
    let (team, mut fake, mut process) = prompted("").await;
    team.sam.say("stop").await;
    process.is_asked("session/cancel").await;
    process.gets_ended().await;
    the_next_message_works(&team, &mut fake, "session/resume").await;
}

#[tokio::test]
async fn an_idle_process_is_stopped() {
    let (team, mut fake) = Fake::team("idle = '1ms'").await;
    greet(&team, &mut fake).await.gets_ended().await;
    the_next_message_works(&team, &mut fake, "session/resume").await;
}

#[tokio::test]
async fn past_the_limit_a_turn_waits_for_a_process_to_rest_and_takes_its_place() {
    let (team, mut fake, mut sams) = prompted("processes = 1\nserves = 'everyone'").await;
    team.priya.say("Me too").await;
    team.priya.catches_up().await;
    sams.says("Nearly there ").await;
    team.sam.hears("Nearly there").await;
    assert_eq!(fake.processes().len(), 1);

    sams.finishes("now").await;
    sams.gets_ended().await;
    assert!(fake.opens("session/new").await.is_prompted().await.contains("Me too"));
}

#[tokio::test]
async fn a_process_is_not_reused_once_a_hidden_file_has_been_replaced() {
    let (team, mut fake) = Fake::team("").await;
    let process = greet(&team, &mut fake).await;
    team.program.plan.write("draft", "# Saved by an editor");
    std::fs::rename(team.program.plan.path("draft"), team.program.plan.path("acme.toml")).unwrap();
    the_next_message_works(&team, &mut fake, "session/resume").await;
    process.gets_ended().await;
}
