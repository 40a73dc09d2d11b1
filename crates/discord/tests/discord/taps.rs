//! A tap is acknowledged once it is stored, and waits for nothing else.

use std::{sync::Arc, time::Duration};

use countersign_testkit::{
    Commits, Emulator, Fault, Op, Rig, Seen, Spot, conformance::samples::open_card, discord::DiscordEmulator, hurry,
};
use countersign_types::{MenuItem, UserId};

use crate::{connected, pass, restart, until};

/// A card in a room, and someone who can tap it.
async fn carded() -> (Arc<DiscordEmulator>, Rig, UserId, Seen) {
    let (discord, rig) = connected().await;
    let (sam, _) = rig.person("Sam");
    let room = discord.room("Ops", &[&sam]);
    rig.sent(&rig.delivery(&room, open_card("Priya", "df -h"))).await;
    let card = discord.screen().next_card(&room).await;
    rig.settled(&sam, &room).await;
    (discord, rig, sam, card)
}

#[tokio::test]
async fn a_tap_is_acknowledged_in_time() {
    let (discord, rig, sam, card) = carded().await;
    discord.tap(&sam, &card, "Deny");
    assert_eq!(rig.inbox.next().await.chat_name.as_deref(), Some("Ops"));
    until("it is acknowledged", || discord.tally().acknowledged_taps == 1).await;
}

#[tokio::test]
async fn a_tap_is_not_acknowledged_before_it_is_stored_and_counts_however_late() {
    let (discord, rig, sam, card) = carded().await;
    rig.inbox.set_commits(Commits::Fail);
    discord.tap(&sam, &card, "Deny");
    rig.inbox.retrying().await;
    pass(Duration::from_secs(4)).await;
    rig.inbox.set_commits(Commits::Succeed);
    hurry(rig.inbox.next_saying("#k7mq no")).await;
    assert_eq!(discord.tally().acknowledged_taps, 0);
}

#[tokio::test]
async fn a_tap_that_was_not_stored_is_replayed_after_a_crash() {
    let (discord, mut rig, sam, card) = carded().await;
    let offered = rig.inbox.record().offered;
    rig.inbox.set_commits(Commits::Hold);
    discord.tap(&sam, &card, "Deny");
    rig.inbox.wait("the tap to be offered", |record| (record.offered > offered).then_some(())).await;
    rig.kill();
    tokio::task::yield_now().await;
    rig.inbox.set_commits(Commits::Succeed);
    restart(&mut rig).await;
    rig.inbox.next_saying("#k7mq no").await;
}

#[tokio::test]
async fn a_slow_acknowledgement_delays_nothing() {
    let (discord, rig, sam, card) = carded().await;
    discord.stage().faults.inject(Op::AnswerTap, Fault::Hang);
    discord.tap(&sam, &card, "Deny");
    discord.stage().faults.struck().await;
    discord.tap(&sam, &card, "Approve once");
    rig.hear(&sam, &Spot::direct(&sam), "hello").await;
    assert_eq!(rig.inbox.record().texts()[1..], ["#k7mq no", "#k7mq approve", "hello"]);
    until("the second is acknowledged", || discord.tally().acknowledged_taps == 1).await;
}

#[tokio::test]
async fn a_tap_overtakes_a_message_whose_look_up_is_slow() {
    let (discord, mut rig, sam, card) = carded().await;
    restart(&mut rig).await;
    discord.stage().faults.inject(Op::Other, Fault::Hang);
    discord.say(&sam, &card.handle.spot, "slow");
    discord.stage().faults.struck().await;
    discord.tap(&sam, &card, "Deny");
    until("it is acknowledged", || discord.tally().acknowledged_taps == 1).await;
    hurry(rig.inbox.next_saying("slow")).await;
    assert_eq!(rig.inbox.record().texts()[1..], ["#k7mq no", "slow"]);
}

#[tokio::test]
async fn a_command_from_the_menu_is_the_message_that_it_stands_for() {
    let (discord, rig, sam, card) = carded().await;
    let item = |name, arguments| MenuItem { name, arguments, purpose: "does something".into() };
    rig.channel().set_menu(&[item("status", ""), item("allow", "WHO PATTERN")]).await;
    for (spot, name, arguments, text) in [
        (&card.handle.spot, "status", None, "/status"),
        (&Spot::direct(&sam), "allow", Some("priya  df *"), "/allow priya  df *"),
    ] {
        discord.pick_command(&sam, spot, name, arguments);
        let heard = rig.inbox.next_saying(text).await;
        assert!(heard.addressed && heard.chat == rig.chat(spot) && heard.sender.id == sam, "{heard:?}");
    }
    until("both are acknowledged", || discord.tally().acknowledged_taps == 2).await;
}
