//! A restored workspace repeats nothing that the original may have gone on to do.

use std::path::Path;

use countersign_core::backup::{read_line, revise};
use countersign_types::Effect;
use serde_json::json;

use crate::harness::*;

const DROPPED: &str = "I will not take it up";

fn lunch() -> Call {
    app(Effect::Visible, json!({ "text": "Lunch at noon" }))
}

#[test]
fn a_waiting_card_a_rule_and_the_chain_survive_and_the_card_comes_again_with_a_warning() {
    let mut team = Team::new();
    team.say(ADA, "/allow kim uptime");
    let card = team.ask(SAM, "df");
    team.restore_after(HOUR);
    let mail = team.mail(ADA);
    mail.one("restored from a backup of 7 Jan 2030, 09:00 UTC");
    assert_eq!(mail.card().says("may have been done already").id(), card.id());
    team.mail(SAM).none();

    team.restart();
    team.all_mail().none();
    team.say(ADA, card.button("Approve once"));
    team.work(&shell("df")).runs();
    team.attempt(KIM, &shell("uptime")).runs();
    assert_eq!(team.recorded("restored").0.len(), 1);
    assert!(team.verify(None).intact);
}

#[test]
fn no_answer_to_the_old_card_counts_for_a_confirmation_or_a_question_past_its_time() {
    for (call, later) in [(lunch(), HOUR), (shell("df"), 3 * DAY)] {
        let mut team = setup().conversing().start();
        let old = team.ask_for(from(SAM, "please"), &call);
        team.restore_after(later);
        let new = team.mail(ADA).card();
        team.chat(ADA, &old.answer("approve")).only("already closed");
        team.no_turn();
        assert!(!team.has_write_to_make());
        team.say(ADA, &new.says("may have been done already").answer("approve"));
        assert_eq!(team.recorded("granted").0.len(), 1);
    }
}

#[test]
fn no_grant_comes_back() {
    let mut team = Team::new();
    let card = team.leave_grant_unspent(from(SAM, "run df"), "df");
    team.restore_after(SECOND);
    team.mail(ADA).one("is withdrawn").says(&card.id());
    team.mail(SAM).only(DROPPED);
    team.attempt(SAM, &shell("df")).waits();
}

#[test]
fn a_confirmed_write_is_neither_made_nor_followed_by_a_turn_whether_or_not_it_had_started() {
    for (started, news) in [(false, "is withdrawn"), (true, "outcome unknown")] {
        let mut team = setup().conversing().start();
        let card = team.ask_for(from(SAM, "please"), &lunch());
        team.say(ADA, card.button("Approve"));
        if started {
            team.start_write(&lunch()).unwrap();
        }
        team.restore_after(SECOND);
        assert!(!team.has_write_to_make());
        team.no_turn();
        team.mail(ADA).one(news);
        team.mail(SAM).only(DROPPED);
    }
}

#[test]
fn a_confirmed_message_is_not_sent_again_but_a_reply_is() {
    for to in [KIM, KIM_ON_HOOK] {
        let mut team = setup().conversing().start();
        let card = team.ask_for(from(SAM, "please"), &message(to, "You are promoted"));
        team.say(ADA, card.button("Approve"));
        team.stall_sends_to(KIM);
        team.stall_sends_to(SAM);
        team.perform(&message(to, "You are promoted"));
        let turn = team.turn();
        team.reply(&turn, "I told Kim");
        team.restore_after(SECOND);
        team.restore_sends();
        team.mail(KIM).none();
        team.collect(KIM_ON_HOOK).none();
        team.mail(SAM).only("I told Kim");
        team.mail(ADA).only("1 confirmed message may not have arrived");
    }
}

#[test]
fn turns_queued_messages_albums_and_tasks_are_dropped_and_each_asker_is_told_once() {
    let mut team = setup().delegating().start();
    team.task("deploy");
    team.turn_for(from(SAM, "run one"));
    team.say(SAM, "run two");
    team.hear(from(KIM, "run three").piece_of("a", "1.jpg"));
    team.restore_after(SECOND);
    team.pass(HOUR);
    team.no_turn();
    for asker in [ADA, SAM, KIM] {
        team.mail(asker).one(DROPPED);
    }
    assert_eq!(team.endings(), ["failed"]);
    assert_eq!(team.turn_for(from(SAM, "hello")).messages(), ["hello"]);
}

#[test]
fn no_time_that_has_passed_is_made_up_for() {
    let file = setup().conversing().routine("once", "2030-01-07 09:30", "pay").routine("hourly", "0 * * * *", "look");
    let mut team = file.start();
    while let Some(run) = team.next_turn() {
        team.reply(&run, "done");
    }
    team.restore_after(HOUR + SECOND);
    team.no_turn();
    team.mail(ADA).one("may have run already").says("once");
    team.pass(HOUR);
    assert_eq!(team.turn().instruction().1, "look");
    team.no_turn();
}

#[test]
fn a_recorded_check_allows_nothing_and_no_adapter_catches_up() {
    let mut team = setup().unreviewed().start();
    team.mark("slack", "caught-up", Some("1"));
    team.check(None, &shell("make"), Some("first")).is_allowed();
    team.restore_after(SECOND);
    team.check(None, &shell("make"), Some("first")).is_refused("may have run");
    assert!(team.marks("slack").is_empty());
}

#[test]
fn a_stored_file_moves_with_the_spool_and_peoples_words_do_not() {
    let held = |spool: &str| json!({ "path": format!("{spool}/file"), "text": r#""path":"/old/file""# }).to_string();
    let filed = |spool: &str| json!(held(spool)).to_string();
    for (key, before, after) in [("33", held("/old"), held("/new")), ("82", filed("/old"), filed("/new"))] {
        let revised = revise(read_line(&format!("Table {key} {before}")).unwrap(), ["/old", "/new"].map(Path::new));
        assert_eq!(revised.unwrap().1.unwrap(), after.as_bytes());
    }
}
