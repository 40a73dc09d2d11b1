//! `kill -9` at the moments that matter, and what the next start makes of it.

use std::{os::unix::process::ExitStatusExt, sync::Arc, time::Duration};

use countersign_testkit::{
    discord::DiscordEmulator,
    eventually,
    program::{Line, Team, Via},
};

use super::{NOT_RUN_AGAIN, errand::Errand};
use crate::plan;

on_every_channel!(a_card_that_outlives_a_kill_runs_its_command_once, a_card_that_expired_meanwhile_is_closed);
on_every_platform!(messages_written_meanwhile_are_handled_once, a_command_that_kills_the_gateway_causes_no_loop);

async fn a_card_that_outlives_a_kill_runs_its_command_once(via: Via) {
    let mut team = Team::on(plan(), via).await;
    let card = team.ask(Team::COUNTED).await;
    // The first reply leaves after the card has been sent, and the second after that has been stored.
    team.sam.catches_up().await;
    team.sam.catches_up().await;
    team.program.restart().await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert!(team.sam.sees_closed(&card).await.says("Approved"));

    team.program.restart().await;
    team.sam.answer(&card, "approve").await;
    team.sam.hears("already").await;
    assert_eq!((team.runs(), team.program.audit("event=granted").await.len()), (1, 1));
}

async fn a_card_that_expired_meanwhile_is_closed(via: Via) {
    const LIFE: Duration = Duration::from_millis(400);
    let mut team = Team::on(plan().toml(&format!("timeouts.question = '{LIFE:?}'")), via).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.catches_up().await;
    team.program.kill().await;
    // The program goes by the wall clock, which a test cannot move.
    tokio::time::sleep(LIFE).await;
    team.program.restart().await;

    team.priya.hears("did not answer in time").await;
    let is_closed = async || team.sam.catches_up().await.into_iter().find(|seen| seen.says("Expired"));
    assert!(eventually(is_closed).await.expect("the card stays open").button("Approve once").is_none());
    team.sam.tap(&card, "Approve once").await;
    team.sam.hears("already").await;
    assert_eq!((team.runs(), team.program.audit("event=granted").await.len()), (0, 0));
}

async fn messages_written_meanwhile_are_handled_once(via: Via) {
    write_during_downtime(&Line::open(via), || ()).await;
}

#[tokio::test]
async fn messages_that_outlast_a_discord_session_are_handled_once() {
    let discord = Arc::new(DiscordEmulator::start());
    write_during_downtime(&Line::emulated("discord", discord.clone()), || discord.expire_sessions()).await;
}

async fn write_during_downtime(line: &Line, once_down: impl Fn()) {
    let mut team = Team::across(plan(), line, line).await;
    let chats = [team.sam.clone(), team.sam.at(&line.room("ops", &[&team.sam]))];
    team.sam.catches_up().await;
    team.program.kill().await;
    once_down();
    let errands: Vec<_> = (0..4).map(|number| Errand::new(number, &chats[number % 2])).collect();
    for errand in &errands {
        errand.say().await;
    }

    // The second start reads the same history again, where the platform keeps one.
    for number in [4, 6] {
        team.program.restart().await;
        let later = [Errand::new(number, &chats[0]), Errand::new(number + 1, &chats[1])];
        for errand in &later {
            errand.say().await;
        }
        for errand in errands.iter().chain(&later) {
            assert!(errand.is_output(&errand.outcome().await));
            assert_eq!(errand.runs(&team), 1);
        }
    }
}

async fn a_command_that_kills_the_gateway_causes_no_loop(via: Via) {
    let mut team = Team::on(plan(), via).await;
    let card = team.ask(&format!("echo run >> tally; kill -9 {}", team.program.pid())).await;
    team.sam.tap(&card, "Always allow").await;
    assert_eq!(team.program.ended().await.status.signal(), Some(9));

    team.program.restart().await;
    assert!(team.priya.hears(NOT_RUN_AGAIN).await.says("kill -9"));
    team.priya.catches_up().await;
    assert_eq!((team.runs(), team.program.audit("event=run_started").await.len()), (1, 1));
}

#[tokio::test]
async fn a_second_gateway_on_the_same_store_is_told_why_it_cannot_start() {
    let team = Team::on(plan().on_sled(), Via::TelegramPolling).await;
    let card = team.ask(Team::COUNTED).await;
    let second = team.program.plan.run("serve").await;
    assert_eq!(second.status.code(), Some(1));
    assert!(second.log.contains("is in use by another gateway; stop that one"), "{}", second.log);

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
}
