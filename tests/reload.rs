//! Reading the file again while serving, and draining.

use std::{fs, os::unix::fs::symlink};

use countersign_testkit::{
    model::{Answer, Api, ScriptedModel},
    program::{Line, Team, Via},
};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{SLOW, plan};

on_every_channel!(a_reload_lets_a_turn_finish_and_loses_no_message_or_card);

async fn patient(via: Via) -> Team {
    Team::on(plan().env("COUNTERSIGN_GRACE", "1h"), via).await
}

fn edit(team: &Team, more: &str) {
    team.program.plan.write("acme.toml", team.program.plan.text() + more);
}

async fn draining(team: &Team) {
    team.program.health_when(|health| health["workspaces"]["acme"]["state"] == "draining").await;
}

async fn reloads(team: &Team) -> Vec<Value> {
    team.program.audit("event=reloaded").await.into_iter().map(|record| record["detail"].clone()).collect()
}

async fn a_reload_lets_a_turn_finish_and_loses_no_message_or_card(via: Via) {
    let team = patient(via).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.say(&format!("run {SLOW}; echo $((6 * 7))done")).await;
    team.wait_for_file("started").await;

    edit(&team, "agents.ops.deny = [{ shell = 'uname *' }]");
    team.program.signal(Signal::HUP);
    draining(&team).await;
    tokio::join!(team.priya.say("run uname -a"), async { team.program.plan.write("work/go", "") });
    team.program.logs("reloaded").await;
    team.sam.hears("42done").await;
    team.priya.hears("the admin has denied").await;

    team.sam.answer(&card, "approve").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!((team.runs(), reloads(&team).await), (1, vec!["changed".into()]));
}

#[tokio::test]
async fn a_rotated_secret_takes_effect_and_is_scrubbed() {
    let plan = plan().toml("channels.hook = { kind = 'webhook', secret.file = 'key', sender = 'eve' }");
    plan.write("key", "the-first-secret");
    let team = Team::on(plan, Via::ReplyOnly).await;
    team.program.plan.write("key", "the-second-secret");
    assert_eq!(team.program.reload().await.printed, "Changed: acme\n");

    for (secret, status) in [("the-first-secret", 401), ("the-second-secret", 200)] {
        assert_eq!(team.program.hook("hook", secret).post(&json!({ "wait_s": 0 })).await.status, status);
    }
    team.sam.say("run printf 'the-%s-secret ' first second").await;
    team.sam.hears("[gateway secret] [gateway secret]").await;
    assert_eq!(reloads(&team).await, ["changed"]);
}

#[tokio::test]
async fn instructions_whose_link_leads_to_a_new_file_are_a_change() {
    let plan = plan().toml("agents.ops.instructions = 'brief'");
    let link = plan.path("brief");
    for version in ["first", "second"] {
        plan.write(version, "Be brief.");
    }
    symlink("first", &link).unwrap();
    let team = Team::on(plan, Via::ReplyOnly).await;
    fs::remove_file(&link).unwrap();
    symlink("second", &link).unwrap();
    assert_eq!(team.program.reload().await.printed, "Changed: acme\n");
}

#[tokio::test]
async fn a_bad_file_leaves_the_old_configuration_running_and_says_why() {
    let team = Team::on(plan(), Via::TelegramPolling).await;
    team.program.plan.write("blocked", "a file, where a folder should be");
    for (more, says) in [
        ("timeouts.questoin = '1h'", "did you mean `question`?"),
        ("agents.two = { kind = 'commands', sponsor = 'sam', folder = 'blocked/work' }", "cannot be prepared"),
    ] {
        edit(&team, more);
        let ended = team.program.reload().await;
        assert!(!ended.status.success(), "{ended:?}");
        assert!(ended.log.contains(says) && ended.log.contains("old configuration runs on"), "{ended:?}");
        team.program.logs(says).await;
        team.sam.say(&format!("run {}", Team::COUNTED)).await;
        team.sam.hears(Team::OUTPUT).await;
    }
    assert_eq!(reloads(&team).await[0], "refused: the file has a mistake");
}

#[tokio::test]
async fn only_the_admin_can_reload() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let route =
        countersign_testkit::program::Hook::new(&format!("{}/v1/reload", team.program.url()), Line::WEBHOOK_SECRET);
    assert_eq!(route.post(&Value::Null).await.status, 401);
}

#[tokio::test]
async fn a_stop_lets_a_turn_finish_and_sends_its_reply() {
    let mut team = patient(Via::TelegramPolling).await;
    team.sam.say(&format!("run {SLOW}; {}", Team::COUNTED)).await;
    team.wait_for_file("started").await;
    team.program.signal(Signal::TERM);
    draining(&team).await;
    assert_eq!(team.program.get("/readyz", None).await.status, 503);
    team.program.plan.write("work/go", "");
    team.sam.hears(Team::OUTPUT).await;
    assert!(team.program.ended().await.status.success());
}

#[tokio::test]
async fn an_asker_whose_turn_outlasts_the_grace_is_told_before_the_exit() {
    let model = ScriptedModel::start(|_| Answer::hang());
    let mut team = Team::with_model(plan(), Via::TelegramPolling, &model, Api::Anthropic).await;
    team.priya.say("hello").await;
    model.request(|_| true).await;
    assert!(team.program.stop().await.status.success());
    team.priya.hears("I will start on it again").await;
}
