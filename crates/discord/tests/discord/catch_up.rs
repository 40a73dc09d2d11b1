//! What was said while there was no session comes from history.

use std::time::Duration;

use countersign_testkit::{
    Commits, Emulator, Fault, Op, Say,
    discord::{Permission, SERVER},
    hurry,
};
use countersign_types::Provenance;
use serde_json::json;

use crate::{connected, long_downtime, restart, unstarted, until};

#[tokio::test]
async fn every_kind_of_chat_is_caught_up_once_and_in_order() {
    let (discord, mut rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let (room, quiet) = (discord.room("Ops", &[&priya]), discord.room("Quiet", &[&priya]));
    let thread = discord.thread(&room, &priya);
    for spot in [&direct, &room, &thread] {
        rig.hear(&priya, spot, "before").await;
    }
    long_downtime(&discord, &mut rig);
    let new_thread = discord.thread(&quiet, &priya);
    let spots = [direct, room, quiet, thread, new_thread];
    for text in ["missed 1", "missed 2"] {
        for spot in &spots {
            discord.say(&priya, spot, text);
        }
    }
    restart(&mut rig).await;

    let record = rig.inbox.record();
    for spot in &spots {
        let missed = record.messages().filter(|heard| heard.chat == rig.chat(spot) && heard.text.starts_with("missed"));
        let missed: Vec<_> = missed.map(|heard| (heard.text.as_str(), heard.addressed, heard.provenance)).collect();
        assert_eq!(missed, [("missed 1", true, Provenance::Own), ("missed 2", true, Provenance::Own)], "in {spot}");
    }
    long_downtime(&discord, &mut rig);
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().offered, record.messages().count(), "nothing is even fetched twice");
}

#[tokio::test]
async fn history_from_before_the_first_start_is_never_replayed() {
    let (discord, mut rig) = unstarted();
    let (priya, direct) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    for spot in [&direct, &room] {
        discord.say(&priya, spot, "run something old");
    }
    restart(&mut rig).await;
    rig.reply(&direct, "Hello.").await;
    rig.hear(&priya, &direct, "hello").await;
    long_downtime(&discord, &mut rig);
    discord.say(&priya, &room, "new");
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().texts(), ["hello", "new"]);
}

#[tokio::test]
async fn a_server_that_was_joined_meanwhile_is_read_from_the_joining() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    long_downtime(&discord, &mut rig);
    discord.say(&priya, &room, "run something old");
    discord.stage().clock.advance(Duration::from_secs(1));
    discord.rejoin();
    discord.say(&priya, &room, "welcome");
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().texts(), ["welcome"]);
}

#[tokio::test]
async fn a_long_backlog_is_read_page_by_page() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    long_downtime(&discord, &mut rig);
    let texts: Vec<_> = (0..230).map(|number| format!("message {number}")).collect();
    for text in &texts {
        discord.post(Say::new(&priya, &room, text));
    }
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().texts(), texts);
}

#[tokio::test]
async fn a_message_that_is_both_fetched_and_live_is_one() {
    let (discord, mut rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    long_downtime(&discord, &mut rig);
    discord.say(&priya, &direct, "twice");
    restart(&mut rig).await;
    discord.redeliver();
    assert_eq!(rig.settled(&priya, &direct).await.len(), 2);
    assert_eq!(rig.inbox.record().offered, 4);
}

#[tokio::test]
async fn a_message_that_was_edited_meanwhile_is_heard_but_is_no_answer() {
    let (discord, mut rig) = connected().await;
    let (sam, direct) = rig.person("Sam");
    rig.hear(&sam, &direct, "before").await;
    long_downtime(&discord, &mut rig);
    discord.edit(&discord.say(&sam, &direct, "hello"), "#k7mq approve");
    restart(&mut rig).await;
    let heard = rig.inbox.next().await;
    assert_eq!(
        (heard.text.as_str(), heard.addressed, heard.provenance),
        ("#k7mq approve", true, Provenance::Secondhand)
    );
}

#[tokio::test]
async fn a_direct_chat_that_the_bot_opened_without_a_session_is_caught_up() {
    let (discord, mut rig) = connected().await;
    let (sam, direct) = rig.person("Sam");
    long_downtime(&discord, &mut rig);
    discord.stage().faults.inject(Op::Receive, Fault::Hang);
    rig.start();
    rig.reply(&direct, "May I?").await;
    rig.inbox
        .wait("the chat to be noted", |record| record.marks.keys().find(|key| key.starts_with("direct/")).cloned())
        .await;
    long_downtime(&discord, &mut rig);
    discord.say(&sam, &direct, "#k7mq approve");
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().texts(), ["#k7mq approve"]);
}

#[tokio::test]
async fn a_thread_that_was_archived_meanwhile_is_caught_up_and_forgotten() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let thread = discord.thread(&discord.room("Ops", &[&priya]), &priya);
    rig.hear(&priya, &thread, "before").await;
    long_downtime(&discord, &mut rig);
    discord.say(&priya, &thread, "missed");
    discord.archive(&thread, false);
    restart(&mut rig).await;
    assert_eq!(rig.inbox.next().await.chat, rig.chat(&thread));
    until("its mark is gone", || rig.inbox.record().marks.keys().all(|key| !key.starts_with("thread/"))).await;
}

#[tokio::test]
async fn a_crash_while_catching_up_loses_nothing() {
    for in_room in [false, true] {
        let (discord, mut rig) = connected().await;
        let (priya, direct) = rig.person("Priya");
        let spot = if in_room { discord.room("Ops", &[&priya]) } else { direct };
        rig.hear(&priya, &spot, "before").await;
        long_downtime(&discord, &mut rig);
        discord.say(&priya, &spot, "precious");
        rig.inbox.set_commits(Commits::Hold);
        rig.start();
        hurry(rig.inbox.wait("the message to be offered", |record| (record.offered > 1).then_some(()))).await;
        rig.kill();
        tokio::task::yield_now().await;
        rig.inbox.set_commits(Commits::Succeed);
        restart(&mut rig).await;
        hurry(rig.inbox.next_saying("precious")).await;
    }
}

#[tokio::test]
async fn a_cut_at_any_step_of_a_new_session_loses_nothing() {
    let (discord, mut rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    rig.hear(&priya, &direct, "before").await;
    for step in 0..24 {
        long_downtime(&discord, &mut rig);
        for spot in [&direct, &room] {
            discord.say(&priya, spot, "missed");
        }
        discord.stage().wire.cut_after(Some(step));
        restart(&mut rig).await;
        assert_eq!(rig.inbox.record().texts().len(), 3 + 2 * step, "at step {step}");
    }
}

#[tokio::test]
async fn chats_that_cannot_be_read_hold_up_no_other() {
    let (discord, mut rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let (hidden, unreadable) = (discord.room("Hidden", &[&priya]), discord.room("Ops", &[&priya]));
    rig.hear(&priya, &direct, "before").await;
    long_downtime(&discord, &mut rig);
    discord.remove_bot(&hidden);
    discord.withhold(Permission::ReadMessageHistory);
    for spot in [&hidden, &unreadable, &direct] {
        discord.say(&priya, spot, "missed");
    }
    restart(&mut rig).await;
    rig.hear(&priya, &unreadable, "live").await;
    assert_eq!(rig.inbox.record().texts(), ["before", "missed", "live"]);
}

#[tokio::test]
async fn a_server_is_forgotten_when_the_bot_leaves_it_but_not_in_an_outage() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    for (unavailable, is_kept) in [(true, true), (false, false)] {
        discord.dispatch("GUILD_DELETE", json!({ "id": SERVER.to_string(), "unavailable": unavailable }));
        rig.settled(&priya, &direct).await;
        assert_eq!(rig.inbox.record().marks.contains_key(&format!("server/{SERVER}")), is_kept);
    }
}
