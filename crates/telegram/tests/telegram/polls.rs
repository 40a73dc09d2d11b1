//! Offsets, conflicts and taps under long polling.

use std::{sync::Arc, time::Duration};

use countersign_telegram::Telegram;
use countersign_testkit::{
    Commits, Emulator, Fault, Op, Rig, conformance::samples::open_card, hurry, patiently, telegram::TelegramEmulator,
};
use tokio::time::sleep;

use crate::{connected, idle};

#[tokio::test]
async fn each_batch_is_one_commit_and_keeps_its_order() {
    let (telegram, mut rig) = idle(TelegramEmulator::polling);
    let (priya, direct) = rig.person("Priya");
    let texts: Vec<_> = (0..250).map(|number| number.to_string()).collect();
    for text in &texts {
        telegram.say(&priya, &direct, text);
    }
    rig.start();
    telegram.confirmed().await;
    let record = rig.inbox.record();
    assert_eq!(record.texts(), texts);
    assert_eq!((record.commits, record.offered), (3, 250));
}

#[tokio::test]
async fn ids_may_start_lower_after_a_quiet_week() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    telegram.confirmed().await;
    hurry(sleep(Duration::from_mins(1))).await;
    telegram.pass_a_quiet_week();
    // The update must be waiting when the next poll begins, which is when an old offset would delete it.
    telegram.stage().wire.cut();
    rig.inbox.retrying().await;
    hurry(rig.hear(&priya, &direct, "after")).await;
}

#[tokio::test]
async fn what_an_earlier_program_left_is_replaced_and_its_backlog_kept() {
    let (telegram, mut rig) = idle(TelegramEmulator::polling);
    let (sam, direct) = rig.person("Sam");
    telegram.leave_settings(Some("https://old.example/hook"), &["message"]);
    telegram.say(&sam, &direct, "waiting");
    rig.start();
    assert_eq!(rig.inbox.next().await.text, "waiting");

    rig.sent(&rig.delivery(&direct, open_card("Priya", "df -h"))).await;
    telegram.tap(&sam, &telegram.screen().next_card(&direct).await, "Deny");
    assert_eq!(rig.inbox.next().await.text, "#k7mq no");
}

#[tokio::test]
async fn a_webhook_set_by_a_live_program_is_reported_and_left_alone() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    telegram.leave_settings(Some("https://other.example/hook"), &[]);
    hurry(sleep(Duration::from_mins(1))).await;
    let reason = rig.inbox.retrying().await;
    assert!(reason.contains("another program") && reason.contains("webhook is active"), "{reason}");

    telegram.leave_settings(None, &[]);
    hurry(rig.inbox.connected()).await;
}

#[tokio::test]
async fn a_second_poller_is_reported_with_what_to_do() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let rival = Rig::connected::<Telegram>(Arc::clone(&rig.emulator)).await;
    let reason = rig.inbox.retrying().await;
    assert!(reason.contains("Stop it") && reason.contains("terminated by other getUpdates"), "{reason}");

    drop(rival);
    let (priya, direct) = rig.person("Priya");
    hurry(rig.hear(&priya, &direct, "alone again")).await;
    rig.inbox.connected().await;
    telegram.confirmed().await;
}

/// A client that slept on each error, as teloxide's does, would outlast the test's patience.
#[tokio::test]
async fn a_server_error_is_reported_without_a_pause() {
    let fail_often = async {
        for _ in 0..7 {
            let (telegram, mut rig) = idle(TelegramEmulator::polling);
            telegram.stage().faults.inject(Op::Receive, Fault::ServerError);
            rig.start();
            assert!(rig.inbox.retrying().await.contains("no proper answer"));
        }
    };
    assert_eq!(patiently(fail_often).await, Some(()));
}

#[tokio::test]
async fn a_store_that_cannot_write_is_reported() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (priya, direct) = rig.person("Priya");
    rig.inbox.set_commits(Commits::Fail);
    telegram.say(&priya, &direct, "hello");
    assert_eq!(rig.inbox.retrying().await, "the store cannot be written just now");
}

#[tokio::test]
async fn taps_are_answered_and_a_stuck_answer_delays_nothing() {
    for mode in [TelegramEmulator::polling, TelegramEmulator::webhook] {
        let (telegram, rig) = connected(mode).await;
        let (sam, direct) = rig.person("Sam");
        rig.sent(&rig.delivery(&direct, open_card("Priya", "df -h"))).await;
        let card = telegram.screen().next_card(&direct).await;
        telegram.tap(&sam, &card, "Deny");
        telegram.taps_answered().await;

        telegram.stage().faults.inject(Op::AnswerTap, Fault::Hang);
        telegram.tap(&sam, &card, "Approve once");
        telegram.stage().faults.struck().await;
        // Well short of the deadline that would end the stuck call.
        let hearing = tokio::time::timeout(Duration::from_secs(20), rig.hear(&sam, &direct, "next"));
        hurry(hearing).await.unwrap();
        assert_eq!(rig.inbox.record().texts(), ["#k7mq no", "#k7mq approve", "next"]);
    }
}

#[tokio::test]
async fn after_downtime_what_telegram_still_keeps_arrives() {
    let (telegram, mut rig) = connected(TelegramEmulator::polling).await;
    let (sam, direct) = rig.person("Sam");
    rig.sent(&rig.delivery(&direct, open_card("Priya", "df -h"))).await;
    let card = telegram.screen().next_card(&direct).await;
    rig.kill();

    telegram.say(&sam, &direct, "a day old");
    telegram.stage().clock.advance(Duration::from_hours(24));
    telegram.tap(&sam, &card, "Deny");
    telegram.say(&sam, &direct, "minutes old");
    telegram.stage().clock.advance(Duration::from_secs(150));
    telegram.tap(&sam, &card, "Approve once");
    rig.start();
    telegram.confirmed().await;
    assert_eq!(rig.inbox.record().texts(), ["minutes old", "#k7mq approve"]);
}
