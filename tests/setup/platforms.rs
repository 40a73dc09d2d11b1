//! Each fault of a platform's set-up is named, with its fix, and looking does no harm.

use std::sync::Arc;

use countersign_testkit::{
    Emulator, Fault, Op,
    discord::{DiscordEmulator, Permission},
    program::{Line, Person, Team, Via},
    slack::SlackEmulator,
    telegram::TelegramEmulator,
};
use serde_json::json;

use super::{Diagnosis, on};
use crate::plan;

on_every_platform!(
    a_running_gateway_is_found_well_and_is_not_disturbed,
    a_revoked_token_is_named_and_not_shown,
    a_sponsor_who_cannot_be_written_to_is_named,
);

async fn a_running_gateway_is_found_well_and_is_not_disturbed(via: Via) {
    let team = Team::on(plan(), via).await;
    let found = Diagnosis::of(&team.program.plan, &[]).await;
    found.has_no_fault();
    found.has("ok", "the gateway is connected");
    found.has("ok", "Sam can be written to");
    assert_eq!(team.sam.line.screen().everything().len(), 0);
    team.ask("df -h").await;
    assert!(!team.program.log().contains("another program"));
}

async fn a_revoked_token_is_named_and_not_shown(via: Via) {
    let line = Line::open(via);
    line.emulator().unwrap().revoke_token();
    let found = Diagnosis::of(&plan().sponsor(&line.person("Sam")), &[]).await;
    let said = found.has("fault", "token");
    assert!(["@BotFather", "Reset Token", "OAuth & Permissions"].iter().any(|fix| said.contains(fix)), "{said}");
    assert!(line.secrets().iter().all(|secret| !format!("{found:?}").contains(secret)));
}

async fn a_sponsor_who_cannot_be_written_to_is_named(via: Via) {
    let line = Line::open(via);
    let sam = line.person("Sam");
    line.emulator().unwrap().block_bot(&sam.id);
    Diagnosis::of(&plan().sponsor(&sam), &[]).await.has("fault", "Sam cannot be written to");
}

#[tokio::test]
async fn a_reports_room_that_the_bot_has_left_is_named() {
    for via in [Via::TelegramPolling, Via::Discord, Via::SlackSocket] {
        let line = Line::open(via);
        let sam = line.person("Sam");
        let room = line.room("approvals", &[&sam]);
        let plan = plan().sponsor(&sam).toml(&format!("agents.ops.reports_to = '{}:{}'", line.name(), room.id()));
        line.emulator().unwrap().remove_bot(&room);
        Diagnosis::of(&plan, &[]).await.has("fault", &format!("cannot be written to at {}:{}", line.name(), room.id()));
    }
}

#[tokio::test]
async fn a_sponsor_who_paired_is_checked_while_the_gateway_is_stopped() {
    let line = Line::open(Via::Discord);
    let (sam, plan) = (line.person("Sam"), plan().channel(&line).toml("agents.ops.kind = 'commands'"));
    Diagnosis::of(&plan, &[]).await.has("warning", "it has no sponsor");
    let mut program = plan.serve().await;
    sam.say(&program.prints("/pair ").await.trim().replace('/', "!")).await;
    sam.hears("sponsor").await;
    program.stop().await;
    line.emulator().unwrap().block_bot(&sam.id);
    Diagnosis::of(&program.plan, &[]).await.has("fault", "allow direct messages");
}

#[tokio::test]
async fn a_platform_that_hangs_is_given_up_on() {
    let (slack, plan) = on(SlackEmulator::socket_mode());
    slack.stage().faults.inject(Op::Other, Fault::Hang);
    let Diagnosis(findings) = Diagnosis::of(&plan, &["--timeout", "1s"]).await;
    let channel = findings.iter().find(|found| found["subject"] == "channel chat").unwrap();
    assert!(channel["message"].as_str().unwrap().starts_with("no answer within 1s"), "{channel}");
}

#[tokio::test]
async fn telegram_is_examined_without_losing_what_waits() {
    let telegram = Arc::new(TelegramEmulator::polling());
    let line = Line::emulated("telegram", telegram.clone());
    let (sam, priya) = (Person::new(&line, telegram.stranger("Sam"), "Sam"), line.person("Priya"));
    let plan = plan().sponsor(&sam).person(&priya);
    priya.say("!whoami").await;
    telegram.set_privacy_mode(true);
    telegram.leave_settings(Some("https://other.example/its-secret-path"), &[]);

    let found = Diagnosis::of(&plan, &[]).await;
    found.has("warning", "/setprivacy");
    found.has("fault", "press Start");
    assert!(!found.has("warning", "updates to other.example").contains("its-secret-path"));
    let _program = plan.serve().await;
    priya.hears("You are ").await;
}

#[tokio::test]
async fn a_rival_poller_is_heard_while_the_gateway_is_stopped() {
    let (telegram, plan) = on(TelegramEmulator::polling());
    Diagnosis::of(&plan, &[]).await.has("ok", "no other program is taking");
    let description = "Conflict: terminated by other getUpdates request";
    telegram.answer_next("getUpdates", json!({ "ok": false, "error_code": 409, "description": description }));
    Diagnosis::of(&plan, &[]).await.has("fault", "another program is taking");
}

#[tokio::test]
async fn a_rival_poller_is_reported_by_the_running_gateway() {
    let (telegram, plan) = on(TelegramEmulator::polling());
    let program = plan.serve().await;
    // A rival's webhook ends every poll, so the state holds still.
    telegram.leave_settings(Some("https://other.example/hook"), &[]);
    program.logs("another program is taking").await;
    Diagnosis::of(&program.plan, &[]).await.has("fault", "keeps retrying: another program is taking");
}

#[tokio::test]
async fn a_webhook_that_telegram_cannot_reach_is_named() {
    let (telegram, plan) = on(TelegramEmulator::webhook());
    let status = json!({ "url": TelegramEmulator::WEBHOOK_URL, "pending_update_count": 2, "last_error_message": "SSL\u{1b}[2J error" });
    telegram.answer_next("getWebhookInfo", json!({ "ok": true, "result": status }));
    Diagnosis::of(&plan, &[]).await.has("fault", "cannot deliver to `webhook_url` (SSL[2J error)");
}

#[tokio::test]
async fn discords_switches_are_read_without_starting_a_session() {
    let (discord, plan) = on(DiscordEmulator::start());
    Diagnosis::of(&plan, &[]).await.has("ok", "Message Content Intent is on");
    discord.set_content_intent(false);
    discord.set_interactions_url("https://other.example/taps");
    discord.withhold(Permission::AttachFiles);
    let found = Diagnosis::of(&plan, &[]).await;
    found.has("warning", "turn on Message Content Intent");
    found.has("fault", "clear Interactions Endpoint URL");
    found.has("warning", "lacks Attach Files");
    assert_eq!(discord.tally().identifies, 0);

    discord.kick_bot();
    assert!(Diagnosis::of(&plan, &[]).await.has("warning", "in no server").ends_with("permissions=274878008320"));
    Diagnosis::of(&plan.toml("channels.chat.members_are = 'guest'"), &[]).await.has("fault", "not in `server`");
}

#[tokio::test]
async fn slacks_scopes_and_app_token_are_checked_without_opening_a_socket() {
    let (slack, plan) = on(SlackEmulator::socket_mode());
    slack.withdraw_scope("groups:history");
    Diagnosis::of(&plan, &[]).await.has("warning", "private channels need groups:history");
    slack.withdraw_scope("chat:write");
    slack.refuse_next("apps.connections.open", "invalid_auth");
    let found = Diagnosis::of(&plan, &[]).await;
    found.has("fault", "cannot work without chat:write");
    found.has("fault", "connections:write");
    assert_eq!(slack.sockets(), (0, 0));
}

#[tokio::test]
async fn a_second_connection_to_slack_is_reported_by_the_running_gateway() {
    let line = Line::open(Via::SlackSocket);
    let sam = line.person("Sam");
    let _rival = plan().sponsor(&sam).serve().await;
    let program = plan().sponsor(&sam).serve().await;
    Diagnosis::of(&program.plan, &[]).await.has("warning", "another program was connected");
}
