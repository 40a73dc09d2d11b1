//! Asking in a room or a thread.

use std::sync::Arc;

use countersign_testkit::{
    Say,
    program::{Line, Team, Via},
    slack::SlackEmulator,
    telegram::TelegramEmulator,
};

use crate::plan;

on_every_channel!(the_result_goes_back_to_the_room_and_the_card_stays_out_of_it);
on_every_platform!(the_result_goes_back_to_the_thread_after_a_restart, chatter_starts_nothing);

async fn the_result_goes_back_to_the_room_and_the_card_stays_out_of_it(via: Via) {
    let team = Team::on(plan(), via).await;
    let in_room = team.priya.at(&team.priya.line.room("deploys", &[&team.sam, &team.priya]));
    let card = team.ask_as(&in_room, Team::COUNTED).await;
    assert!(card.says("the room") && card.says(in_room.spot.id()), "{card}");
    team.sam.tap(&card, "Approve once").await;
    in_room.hears(Team::OUTPUT).await;

    assert_eq!(team.runs(), 1);
    assert!(in_room.catches_up().await.iter().all(|seen| !seen.says(card.question())));
    assert!(team.priya.catches_up().await.is_empty());
}

async fn the_result_goes_back_to_the_thread_after_a_restart(via: Via) {
    let mut team = Team::on(plan(), via).await;
    let line = team.priya.line.clone();
    let room = line.room("deploys", &[&team.sam, &team.priya]);
    let in_thread = team.priya.at(&line.emulator().unwrap().thread(&room, &team.sam.id));
    let card = team.ask_as(&in_thread, Team::COUNTED).await;
    team.program.restart().await;

    team.sam.answer(&card, "approve").await;
    in_thread.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    assert!(line.screen().messages(&room).is_empty());
}

async fn chatter_starts_nothing(via: Via) {
    let team = Team::on(plan(), via).await;
    let line = &team.sam.line;
    let eve = line.person("Eve");
    let room = line.room("general", &[&team.sam, &team.priya, &eve]);
    for person in [&team.sam, &team.priya, &eve] {
        line.emulator().unwrap().post(Say::new(&person.id, &room, format!("run {}", Team::COUNTED)));
    }
    assert!(team.priya.at(&room).catches_up().await.is_empty());
    assert!(team.sam.catches_up().await.is_empty());
    assert!(team.program.audit("event=decided").await.is_empty());
}

#[tokio::test]
async fn a_question_follows_a_telegram_group_to_its_new_id() {
    for announced in [true, false] {
        let telegram = Arc::new(TelegramEmulator::polling());
        let line = Line::emulated("telegram", telegram.clone());
        let team = Team::across(plan(), &line, &line).await;
        let group = telegram.basic_group("ops", &[&team.sam.id, &team.priya.id]);
        let card = team.ask_as(&team.priya.at(&group), Team::COUNTED).await;
        team.ask_as(&team.priya.at(&group), "echo other >> tally").await;

        let in_supergroup = team.priya.at(&telegram.migrate(&group, announced));
        team.sam.tap(&card, "Approve once").await;
        in_supergroup.hears(Team::OUTPUT).await;
        in_supergroup.say("stop").await;
        assert_eq!(in_supergroup.reads(|_| true).await.text, "Stopped.");
        assert_eq!(team.runs(), 1);
    }
}

#[tokio::test]
async fn a_question_follows_a_slack_channel_to_its_new_id() {
    let slack = Arc::new(SlackEmulator::socket_mode());
    let line = Line::emulated("slack", slack.clone());
    let team = Team::across(plan(), &line, &line).await;
    let room = line.room("ops", &[&team.sam, &team.priya]);
    let card = team.ask_as(&team.priya.at(&room), Team::COUNTED).await;

    let in_shared = team.priya.at(&slack.change_id(&room));
    team.sam.tap(&card, "Approve once").await;
    in_shared.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
}
