//! Calling work off.

use countersign_types::Effect;
use serde_json::json;

use crate::harness::*;

#[test]
fn a_stop_word_alone_ends_the_turn_and_what_is_queued() {
    for word in ["stop", "Wait", "CANCEL", "/stop", "!stop", "stop!"] {
        let mut team = Team::new();
        let turn = team.turn_for(from(SAM, "one"));
        team.say(SAM, "two");
        team.chat(SAM, word).only("Stopped.");
        assert!(team.was_cancelled(&turn), "{word}");
        team.restart();
        team.no_turn();
    }
}

#[test]
fn a_sentence_that_starts_with_one_is_an_ordinary_message() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please"), "df -h");
    team.attempt_for(from(SAM, "stop the web server"), &shell("df -h")).runs();
}

#[test]
fn stop_and_new_cancel_questions_and_grants_in_that_chat_alone() {
    for word in ["stop", "/new"] {
        let mut team = Team::new();
        team.leave_grant_unspent(from(SAM, "please"), "uptime");
        let here = team.ask(SAM, "df -h");
        let elsewhere = team.ask_for(from(SAM, "please").in_room(ROOM), &shell("df -h"));
        team.say(SAM, word);
        let edit = team.mail(ADA).only("Cancelled");
        assert_eq!((edit.replaces, edit.buttons), (Some(here.message_id()), vec![]));

        team.chat(ADA, &here.answer("approve")).only("already closed: Cancelled");
        team.attempt(SAM, &shell("uptime")).waits();
        team.say(ADA, &elsewhere.answer("approve"));
        team.work(&shell("df -h")).runs();
    }
}

#[test]
fn an_outcome_that_was_still_queued_does_not_enter_a_new_conversation() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.turn_for(from(SAM, "slow"));
    team.say(ADA, &card.answer("approve"));
    team.say(SAM, "/new");
    assert_eq!(team.turn_for(from(SAM, "fresh")).messages(), ["fresh"]);
}

#[test]
fn a_teammates_stop_leaves_others_in_the_room_alone() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(KIM, "please").in_room(ROOM), "df -h");
    let kims = team.turn_for(from(KIM, "please").in_room(ROOM));
    team.hear(from(SAM, "stop").in_room(ROOM));
    team.mail(ROOM).only("nothing to stop");
    team.call(&kims, &shell("df -h")).runs();
}

#[test]
fn the_sponsors_stop_ends_everyones_turns_in_that_chat() {
    let mut team = Team::new();
    let here = team.turn_for(from(SAM, "please").in_room(ROOM));
    let elsewhere = team.turn_for(from(SAM, "please"));
    team.hear(from(ADA, "stop").in_room(ROOM));
    assert!(team.was_cancelled(&here) && !team.was_cancelled(&elsewhere));
    team.mail(ROOM).one("The sponsor has stopped");
}

#[test]
fn a_stop_during_a_pause_tells_whoever_loses_a_waiting_message() {
    let mut team = Team::new();
    team.say(ADA, "/pause");
    team.say(SAM, "one");
    team.chat(SAM, "stop").only("Stopped.");

    team.hear(from(SAM, "one").in_room(ROOM));
    team.hear(from(SAM, "two").in_room(ROOM));
    team.hear(from(ADA, "stop").in_room(ROOM));
    team.mail(ROOM).one("The sponsor has stopped");
    team.say(ADA, "/resume");
    team.no_turn();
}

#[test]
fn the_sponsors_stop_tells_an_asker_who_will_now_get_no_result_of_a_write() {
    let (mut team, lunch) = (Team::new(), app(Effect::Visible, json!({ "text": "Lunch at noon" })));
    let card = team.ask_for(from(SAM, "please").in_room(ROOM), &lunch);
    team.say(ADA, card.button("Approve"));
    let write = team.start_write(&lunch).unwrap();
    team.hear(from(ADA, "stop").in_room(ROOM));
    team.end_write(write, Ok("sent"));
    team.no_turn();
    team.mail(ROOM).one("The sponsor has stopped");
}

#[test]
fn another_agents_sponsor_stops_and_voids_nothing() {
    let mut team = setup().agent("docs", "kim").start();
    team.leave_grant_unspent(from(SAM, "please").in_room(ROOM), "df -h");
    let turn = team.turn_for(from(SAM, "please").in_room(ROOM));
    team.hear(from(KIM, "stop").in_room(ROOM));
    team.call(&turn, &shell("df -h")).runs();
}

#[test]
fn the_sponsors_second_thoughts_void_grants_given_from_or_for_that_chat() {
    for (message, voids) in [
        (from(ADA, "stop"), true),
        (from(ADA, "Wait, not that one"), true),
        (from(ADA, "wait, I meant this: > uptime").forwarded(), true),
        (from(ADA, "cancel that").overheard_in(ROOM), true),
        (from(ADA, "waiting is fine"), false),
        (from(ADA, "wait").in_room("tg:other"), false),
    ] {
        let mut team = Team::new();
        team.leave_grant_unspent(from(SAM, "please").in_room(ROOM), "df -h");
        let turn = team.turn_for(from(SAM, "now").in_room(ROOM));
        team.hear(message.clone());
        let told = team.all_mail().iter().filter(|mail| mail.text.contains("withdrawn")).count();
        assert_eq!(told, if voids { 2 } else { 0 }, "{message:?}");
        assert_eq!(team.call(&turn, &shell("df -h")).is_run(), !voids, "{message:?}");
    }
}
