//! What the gateway sends arrives, in its place, or is rejected for good.

use std::time::Duration;

use countersign_types::{Content, Delivered, Delivery, Outgoing, StoredFile, Text};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::samples::{action_shown, closed_card, open_card};
use crate::{Fault, File, Op, Rig, Spot, hurry, patiently};

pub async fn a_rate_limit_is_waited_out_while_other_chats_go_on(rig: Rig) {
    let ((_, limited), (_, other)) = (rig.person("Priya"), rig.person("Sam"));
    let faults = &rig.emulator.stage().faults;
    faults.inject(Op::Send(limited.place.clone()), Fault::RateLimit(Duration::from_secs(35)));
    let waiting = async {
        rig.reply(&limited, "first").await;
        rig.reply(&limited, "second").await;
    };
    let meanwhile = async {
        faults.struck().await;
        rig.reply(&other, "meanwhile").await;
        assert_eq!(rig.shown(&limited).len(), 0);
    };
    hurry(async { tokio::join!(waiting, meanwhile) }).await;
    assert_eq!(rig.shown(&limited), ["first", "second"]);
}

pub async fn a_server_error_or_a_hang_is_retried(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    for fault in [Fault::ServerError, Fault::Hang] {
        rig.emulator.stage().faults.inject(Op::Send(direct.place.clone()), fault);
    }
    hurry(rig.reply(&direct, "at last")).await;
    rig.emulator.stage().faults.struck().await;
    assert_eq!(rig.shown(&direct), ["at last"]);
}

pub async fn a_lost_response_loses_no_message(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    let lose_one = || rig.emulator.stage().faults.inject(Op::Send(direct.place.clone()), Fault::DropResponse);
    lose_one();
    let sent = hurry(rig.reply(&direct, "first")).await;
    assert!(matches!(&rig.shown(&direct)[..], [_] | [_, _]), "{}", rig.emulator.screen());

    // The id that came back is good for an edit, and an edit made twice is done.
    lose_one();
    let edit = Delivery { replaces: sent.last().cloned(), ..rig.delivery(&direct, Text::from("edited")) };
    assert_eq!(hurry(rig.sent(&edit)).await, sent);
    assert_eq!(rig.shown(&direct).last().unwrap(), "edited");
}

pub async fn a_rejection_is_final_and_holds_up_nothing(rig: Rig) {
    let ((priya, blocked), (sam, open)) = (rig.person("Priya"), rig.person("Sam"));
    let room = rig.emulator.room("Ops", &[&sam]);
    rig.emulator.block_bot(&priya);
    rig.emulator.remove_bot(&room);
    let nowhere = Spot::direct(&"404".into());
    for spot in [&blocked, &room, &nowhere] {
        let delivered = rig.deliver(&rig.delivery(spot, open_card("Sam", "df -h"))).await;
        assert!(matches!(&delivered, Delivered::Rejected(reason) if !reason.is_empty()), "{delivered:?}");
    }
    rig.reply(&open, "still here").await;
    assert_eq!(rig.emulator.screen().everything().len(), 1, "{}", rig.emulator.screen());
}

pub async fn a_missing_reply_target_costs_only_the_link(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let posted = rig.emulator.say(&priya, &room, "never mind");
    let reply_to = rig.inbox.next().await.id;
    rig.emulator.delete(&posted);
    rig.sent(&Delivery { reply_to, ..rig.delivery(&room, Text::from("too late")) }).await;
    let [seen] = &rig.emulator.screen().everything()[..] else { panic!("{}", rig.emulator.screen()) };
    assert_eq!((&seen.handle.spot.place, seen.text.as_str(), &seen.reply_to), (&room.place, "too late", &None));
}

pub async fn a_reply_lands_in_its_thread_after_a_restart(mut rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let thread = rig.emulator.thread(&rig.emulator.room("Ops", &[&priya]), &priya);
    let asked = rig.hear(&priya, &thread, "run df -h").await;
    rig.start();
    let result = rig.delivery(&thread, Text::from("the result"));
    hurry(rig.sent(&Delivery { chat: asked.chat, reply_to: asked.id, ..result })).await;
    assert_eq!(rig.shown(&thread), ["the result"]);
    assert_eq!(rig.emulator.screen().everything().len(), 1);
}

pub async fn a_card_is_edited_in_place_and_loses_its_buttons(mut rig: Rig) {
    let (sam, direct) = rig.person("Sam");
    let thread = rig.emulator.thread(&rig.emulator.room("Ops", &[&sam]), &sam);
    for spot in [&direct, &thread] {
        let sent = rig.sent(&rig.delivery(spot, open_card("Priya", "df -h"))).await;
        let open = rig.emulator.screen().next_card(spot).await;
        let buttons: Vec<_> = open.buttons.iter().map(|button| button.label.as_str()).collect();
        assert_eq!(buttons, ["Approve once", "Always allow", "Deny"]);

        rig.start();
        let edit = Delivery { replaces: sent.last().cloned(), ..rig.delivery(spot, closed_card("Priya", "df -h")) };
        assert_eq!(hurry(rig.sent(&edit)).await, sent);
        let [closed] = &rig.emulator.screen().messages(spot)[..] else { panic!("{}", rig.emulator.screen()) };
        assert!(closed.says("Approved by") && !closed.says("#k7mq approve") && closed.buttons.is_empty(), "{closed}");
        assert_eq!(closed.code, ["df -h"]);
    }
}

pub async fn a_long_card_is_edited_in_its_last_piece(rig: Rig) {
    let (_, direct) = rig.person("Sam");
    let action = "echo a long command; ".repeat(250) + "true";
    let sent = rig.sent(&rig.delivery(&direct, open_card("Priya", &action))).await;
    assert!(sent.len() > 1);
    let closed = rig.delivery(&direct, closed_card("Priya", &action));
    rig.sent(&Delivery { replaces: sent.last().cloned(), ..closed }).await;

    let pieces = rig.emulator.screen().messages(&direct);
    assert_eq!((pieces.len(), action_shown(&pieces)), (sent.len(), action));
    assert!(pieces.iter().all(|piece| piece.buttons.is_empty()) && pieces.last().unwrap().says("Approved by"));
}

pub async fn files_are_sent(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    let thread = rig.emulator.thread(&rig.emulator.room("Ops", &[&priya]), &priya);
    let bytes: Vec<u8> = (0..=u8::MAX).cycle().take(100_000).collect();
    let with = |file| Outgoing { files: vec![file], ..Content::Markdown("Here it is.".into()).into() };
    for spot in [&direct, &thread] {
        rig.sent(&rig.delivery(spot, with(rig.stored_file("disk usage.bin", &bytes)))).await;
        let seen = rig.emulator.screen().any(spot, |seen| !seen.files.is_empty()).await;
        assert_eq!(seen.files, [File { name: "disk usage.bin".into(), bytes: bytes.clone().into() }]);
        rig.emulator.screen().any(spot, |seen| seen.says("Here it is.")).await;
    }

    let huge = StoredFile { size: 5 << 30, ..rig.stored_file("huge.iso", b"x") };
    rig.sent(&rig.delivery(&direct, with(huge))).await;
    rig.emulator.screen().any(&direct, |seen| seen.says("huge.iso") && seen.says("limit")).await;

    let pruned = rig.stored_file("pruned.txt", b"x");
    std::fs::remove_file(&pruned.path).unwrap();
    assert!(matches!(rig.deliver(&rig.delivery(&direct, with(pruned))).await, Delivered::Rejected(_)));
}

pub async fn work_is_shown_until_it_is_done(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    let asked = rig.hear(&priya, &direct, "think hard").await;
    let (screen, done) = (rig.emulator.screen(), CancellationToken::new());
    let watch = async {
        screen.work_shown(&direct, 1).await;
        done.cancel();
    };
    let work = patiently(rig.channel().show_work(&asked.chat, asked.id.as_ref(), done.clone()));
    assert_eq!(tokio::join!(work, watch).0, Some(()));

    let shown = screen.signs_of_work(&direct);
    hurry(sleep(Duration::from_secs(20))).await;
    assert_eq!((screen.signs_of_work(&direct), screen.messages(&direct).len()), (shown, 0));
}
