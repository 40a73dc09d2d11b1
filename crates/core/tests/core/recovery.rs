//! What a crash, a failed send or another release's store leads to.

use countersign_core::Records;
use countersign_types::{Effect, Outcome, Zone};
use serde_json::json;

use crate::harness::*;

#[test]
fn a_card_still_works_after_a_restart() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.restart_after(HOUR);
    team.all_mail().none();
    assert_eq!(team.chat(ADA, card.button("Approve once")).only("Approved").replaces, Some(card.message_id()));
    team.work(&shell("df -h")).runs();
}

#[test]
fn a_card_that_expired_meanwhile_says_so() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    team.restart_after(2 * DAY);
    team.mail(ADA).only("Expired");
    assert_eq!(team.turn().outcome().0, Outcome::Expired);
}

#[test]
fn a_turn_that_had_only_read_starts_again_ahead_of_its_queue() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "one"));
    team.call(&turn, &read(Zone::Shared)).runs();
    team.say(SAM, "two");
    team.restart();
    team.all_mail().none();
    for text in ["one", "two"] {
        let turn = team.turn();
        assert_eq!(turn.messages(), [text]);
        team.reply(&turn, "done");
    }
}

#[test]
fn a_started_call_is_quoted_and_never_repeated() {
    let mut team = Team::new();
    let card = team.ask(SAM, "reboot");
    team.say(ADA, &card.answer("always"));
    let turn = team.turn();
    team.say(SAM, "next");
    team.call(&turn, &shell("reboot")).runs();
    team.restart();

    team.mail(SAM).only("will not be run again").says("\nreboot\n");
    assert_eq!(team.turn().messages(), ["next"]);
    assert_eq!(team.recorded("run_ended").column("detail"), ["outcome unknown"]);
}

#[test]
fn a_call_that_had_finished_is_not_repeated_either() {
    let mut team = Team::new();
    let turn = team.turn_for(from(ADA, "please"));
    team.call(&turn, &edit("/srv/ops/log", "+1", Zone::Folder)).runs();
    team.ran();
    team.restart();
    team.no_turn();
    team.mail(ADA).only("/srv/ops/log");
}

#[test]
fn a_grant_that_was_spent_on_a_read_stays_spent() {
    let (mut team, call) = (Team::new(), app(Effect::Read, json!({ "folder": "inbox" })));
    let card = team.ask_for(from(SAM, "please"), &call);
    team.say(ADA, &card.answer("approve"));
    let turn = team.turn();
    team.call(&turn, &call).runs();
    team.restart();
    assert!(!team.work(&call).is_run());
}

#[test]
fn a_turn_that_keeps_crashing_is_given_up() {
    let mut team = Team::new();
    team.say(SAM, "hello");
    let mut starts = 0;
    while team.next_turn().is_some() {
        starts += 1;
        assert!(starts <= 5);
        team.restart();
    }
    assert!(starts > 1);
    team.mail(SAM).only("given up");
    team.turn_for(from(SAM, "hello"));
}

#[test]
fn unsent_messages_go_out_after_a_restart_in_order_and_once() {
    let mut team = Team::new();
    team.stall_sends_to(SAM);
    let replies: Vec<_> = (0..300).map(|number| number.to_string()).collect();
    for reply in &replies {
        let turn = team.turn_for(from(SAM, "hello"));
        team.reply(&turn, reply);
    }
    team.restart();
    team.restore_sends();
    team.restart();
    assert_eq!(team.mail(SAM).texts(), replies);
}

#[test]
fn a_rejection_is_final_is_recorded_and_sends_nothing_elsewhere() {
    let mut team = Team::new();
    team.reject_sends_to(ROOM);
    let turn = team.turn_for(from(SAM, "hello").in_room(ROOM));
    team.reply(&turn, "hi");
    team.restore_sends();
    team.restart();
    team.all_mail().none();
    assert_eq!(team.recorded("undelivered").column("chat"), [ROOM]);
}

#[test]
fn a_newer_store_is_refused_and_left_untouched() {
    const FORMAT_KEY: [u8; 1] = [1];
    let mut team = Team::new();
    team.store.set(FORMAT_KEY.into(), Some(b"999".into()));
    team.pass(SECOND);
    let error = team.try_restart().unwrap_err().to_string();
    assert!(error.contains("format 999") && error.contains("upgrade"), "{error}");
    assert_eq!(team.store.get(&FORMAT_KEY), Some(b"999".into()));
}
