//! Sends that go differently on Telegram.

use std::time::Duration;

use countersign_testkit::{
    Emulator, Spot, Style,
    conformance::samples::{action_shown, button, closed_card, open_card},
    hurry,
    telegram::TelegramEmulator,
};
use countersign_types::{Arrival, Delivered, Delivery, Membership, Outgoing, Text};
use futures_util::future::join_all;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{connected, error, idle};

fn moved(from: &Spot, to: &Spot) -> Arrival {
    Arrival::Moved { channel: "team".into(), from: from.id().into(), to: to.id().into() }
}

#[tokio::test]
async fn either_side_of_a_migration_announces_the_move() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let group = telegram.basic_group("Ops", &[&telegram.person("Sam")]);
    let supergroup = telegram.migrate(&group, true);
    telegram.confirmed().await;
    assert_eq!(rig.inbox.record().arrivals, [moved(&group, &supergroup), moved(&group, &supergroup)]);
}

#[tokio::test]
async fn a_send_to_an_old_id_reports_the_move_and_follows_it() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let sam = telegram.person("Sam");
    let group = telegram.basic_group("Ops", &[&sam]);
    let asked = rig.hear(&sam, &group, "run df -h").await;
    let supergroup = telegram.migrate(&group, false);
    // This message has the number that the question had in the old group.
    rig.hear(&sam, &supergroup, "unrelated").await;

    rig.sent(&Delivery { reply_to: asked.id, ..rig.delivery(&group, Text::from("the result")) }).await;
    assert_eq!(telegram.screen().next_saying(&supergroup, "the result").await.reply_to, None);
    rig.inbox.wait("the move", |record| record.arrivals.contains(&moved(&group, &supergroup)).then_some(())).await;
}

#[tokio::test]
async fn a_card_left_in_the_old_group_is_closed_in_the_new_one() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let group = telegram.basic_group("Ops", &[&telegram.person("Sam")]);
    let card = rig.sent(&rig.delivery(&group, open_card("Priya", "df -h"))).await;
    let supergroup = telegram.migrate(&group, true);
    rig.reply(&supergroup, "same number").await;

    let closed = rig.delivery(&supergroup, closed_card("Priya", "df -h"));
    rig.sent(&Delivery { replaces: card.last().cloned(), ..closed }).await;
    let shown = rig.shown(&supergroup);
    assert!(shown[0] == "same number" && shown[1].contains("Approved by"), "{shown:?}");
}

#[tokio::test]
async fn a_reply_is_linked_to_its_message_unless_that_is_refused() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (priya, direct) = rig.person("Priya");
    let posted = telegram.say(&priya, &direct, "run df -h");
    let reply = Delivery { reply_to: rig.inbox.next().await.id, ..rig.delivery(&direct, Text::from("ok")) };
    rig.sent(&reply).await;
    assert_eq!(telegram.screen().next_saying(&direct, "ok").await.reply_to, Some(posted.id));

    telegram.answer_next("sendMessage", error(400, "Bad Request: message to be replied not found"));
    rig.sent(&reply).await;
    assert_eq!(telegram.screen().next_saying(&direct, "ok").await.reply_to, None);
}

#[tokio::test]
async fn a_file_keeps_its_name_and_can_be_a_reply() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (priya, direct) = rig.person("Priya");
    let posted = telegram.say(&priya, &direct, "the report, please");
    let file = Outgoing { files: vec![rig.stored_file("résumé 報告.txt", b"93%")], ..Text::default().into() };
    rig.sent(&Delivery { reply_to: rig.inbox.next().await.id, ..rig.delivery(&direct, file) }).await;
    let seen = telegram.screen().next(&direct, |seen| !seen.files.is_empty()).await;
    assert_eq!((seen.files[0].name.as_str(), &seen.reply_to), ("résumé 報告.txt", &Some(posted.id)));
}

#[tokio::test]
async fn chats_that_cannot_be_written_to_reject_and_nothing_lands_elsewhere() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let sam = telegram.person("Sam");
    let room = telegram.room("Ops", &[&sam]);
    let topic = telegram.thread(&room, &sam);
    telegram.delete_topic(&topic);
    for (spot, why) in [
        (topic, "message thread not found"),
        (room.in_thread("general"), "ids are numbers"),
        (Spot::direct(&telegram.stranger("Lee")), "can't initiate conversation"),
        (Spot::direct(&"@lee".into()), "ids are numbers"),
    ] {
        let delivered = rig.deliver(&rig.delivery(&spot, Text::from("hello"))).await;
        assert!(matches!(&delivered, Delivered::Rejected(reason) if reason.contains(why)), "{delivered:?}");
    }
    assert!(telegram.screen().everything().is_empty());
}

#[tokio::test]
async fn refused_markup_is_sent_again_as_plain_text() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Priya");
    for why in ["can't parse entities: bad offset", "ENTITIES_TOO_LONG", "wrong HTTP URL"] {
        telegram.answer_next("sendMessage", error(400, &format!("Bad Request: {why}")));
        rig.reply(&direct, "**all** done").await;
        assert_eq!(telegram.screen().next_saying(&direct, "all done").await.styled, []);
    }
}

#[tokio::test]
async fn a_refused_link_does_not_cost_the_code_marks_that_keep_a_name_quiet() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Priya");
    telegram.answer_next("sendMessage", error(400, "Bad Request: wrong HTTP URL"));
    rig.reply(&direct, "[see](https://a.example/) `@someone_else`").await;
    let seen = telegram.screen().next_saying(&direct, "@someone_else").await;
    assert_eq!((seen.styled.len(), seen.pings.len()), (1, 0));
}

#[tokio::test]
async fn a_server_error_in_the_apis_own_shape_is_retried() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Priya");
    telegram.answer_next("sendMessage", error(500, "Internal Server Error: restart"));
    telegram.answer_next("sendMessage", error(502, "Bad Gateway"));
    hurry(rig.reply(&direct, "at last")).await;
    assert_eq!(rig.shown(&direct), ["at last"]);
}

#[tokio::test]
async fn what_the_server_would_rewrite_is_spelled_out_on_a_card() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Sam");
    let action = " rm\t-r a\u{30a}\u{333}\u{33f}\r\u{2028}\u{202e}b\n";
    rig.sent(&rig.delivery(&direct, open_card("Priya", action))).await;
    assert_eq!(action_shown(&telegram.screen().messages(&direct)), action);
}

#[tokio::test]
async fn no_style_is_lost_past_the_hundredth_entity() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Priya");
    rig.reply(&direct, &"@some_name and me@mail.example ".repeat(250)).await;
    let styled: Vec<_> = telegram.screen().messages(&direct).into_iter().flat_map(|seen| seen.look.styled).collect();
    assert_eq!(styled, vec![(Style::Code, "@some_name".to_owned()); 250]);
}

#[tokio::test]
async fn a_payload_is_measured_in_bytes() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let (_, direct) = rig.person("Sam");
    let (fits, too_long) = ("é".repeat(32), "é".repeat(32) + "x");
    let choices = Outgoing::from(Text::from("Which?")).with_buttons([button("A", &fits), button("B", &too_long)]);
    rig.sent(&rig.delivery(&direct, choices)).await;
    let seen = telegram.screen().next_card(&direct).await;
    assert!(seen.buttons.len() == 1 && seen.buttons[0].payload == fits && seen.says(&too_long), "{seen}");
}

#[tokio::test]
async fn paced_sends_stay_within_the_rates() {
    let (telegram, mut rig) = idle(TelegramEmulator::polling);
    telegram.enforce_rates();
    rig.paced = true;
    rig.start();
    let mut plan: Vec<_> = (0..40).map(|_| (rig.person("Priya").1, 4)).collect();
    plan.push((telegram.room("Ops", &[]), 25));
    let send_all = async |(spot, count): &(Spot, usize)| {
        for _ in 0..*count {
            rig.reply(spot, "hello").await;
        }
    };
    hurry(join_all(plan.iter().map(send_all))).await;
    assert_eq!(telegram.screen().everything().len(), 40 * 4 + 25);
}

#[tokio::test]
async fn typing_is_renewed_in_its_topic() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let sam = telegram.person("Sam");
    let topic = telegram.thread(&telegram.room("Ops", &[&sam]), &sam);
    let chat = rig.chat(&topic);
    let work = rig.channel().show_work(&chat, None, CancellationToken::new());
    hurry(tokio::time::timeout(Duration::from_secs(21), work)).await.unwrap_err();
    assert!(telegram.screen().signs_of_work(&topic) >= 5);
}

#[tokio::test]
async fn each_status_is_a_membership_and_an_error_is_none() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let sam = telegram.person("Sam");
    let room = rig.chat(&telegram.room("Ops", &[]));
    for (mut member, expected) in [
        (json!({"status": "creator", "is_anonymous": false}), Membership::Yes),
        (json!({"status": "administrator"}), Membership::Yes),
        (json!({"status": "restricted", "is_member": true, "until_date": 0}), Membership::Yes),
        (json!({"status": "restricted", "is_member": false, "until_date": 0}), Membership::No),
        (json!({"status": "kicked", "until_date": 0}), Membership::No),
        (json!({"status": "visitor"}), Membership::Unknown),
    ] {
        member["user"] = json!({"id": 7, "is_bot": false, "first_name": "Sam"});
        telegram.answer_next("getChatMember", json!({"ok": true, "result": member}));
        assert_eq!(rig.channel().membership(&room, &sam).await, expected, "{member}");
    }
    telegram.answer_next("getChatMember", error(400, "Bad Request: CHAT_ADMIN_REQUIRED"));
    assert_eq!(rig.channel().membership(&room, &sam).await, Membership::Unknown);
}
