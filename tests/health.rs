//! Health, and stopping.

use countersign_testkit::program::{Line, Team, Via};
use serde_json::json;

use crate::plan;

on_every_platform!(a_channel_with_a_bad_token_stops_alone);

#[tokio::test]
async fn only_the_admin_sees_names() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    for (path, body) in [("/healthz", json!({ "alive": true })), ("/readyz", json!({ "ready": true }))] {
        let answer = team.program.get(path, None).await;
        assert_eq!((answer.status, answer.json()), (200, body));
    }
    assert_eq!(team.program.get("/readyz", Some(Line::WEBHOOK_SECRET)).await.status, 401);
    assert_eq!(
        team.program.health().await["workspaces"]["acme"]["channels"],
        json!({ "desk": { "state": "connected" } })
    );
}

async fn a_channel_with_a_bad_token_stops_alone(via: Via) {
    let broken = Line::open(via);
    broken.emulator().unwrap().revoke_token();
    let team = Team::on(plan().channel(&broken), Via::Callback).await;
    let health = team.program.health().await;
    let channel = &health["workspaces"]["acme"]["channels"][broken.name()];
    assert_eq!(channel["state"], "stopped");
    assert!(channel["reason"].as_str().unwrap().contains("token"), "{channel}");
    assert!(team.program.logs("stopped").await.contains(broken.name()));
    assert_eq!(team.program.get("/readyz", None).await.json(), json!({ "ready": true }));

    let card = team.ask(Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
}

#[tokio::test]
async fn an_outage_shows_until_it_is_over() {
    let line = Line::open(Via::TelegramPolling);
    let team = Team::across(plan(), &line, &line).await;
    let pointer = "/workspaces/acme/channels/telegram";
    line.stage().wire.set_down(true);
    let health = team.program.health_when(|health| health.pointer(pointer).unwrap()["state"] == "retrying").await;
    assert!(health.pointer(pointer).unwrap()["reason"].is_string(), "{health}");

    team.sam.say(&format!("run {}", Team::COUNTED)).await;
    line.stage().wire.set_down(false);
    team.sam.hears(Team::OUTPUT).await;
    team.program.connected().await;
}

#[tokio::test]
async fn sigterm_is_a_clean_end_that_keeps_what_waits() {
    let mut team = Team::on(plan(), Via::SlackSocket).await;
    let card = team.ask(Team::COUNTED).await;
    assert!(team.program.stop().await.status.success());
    team.program.restart().await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
}
