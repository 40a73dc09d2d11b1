//! A conversation whose agent has read what looks like a prompt injection.

use countersign_core::Caller;
use countersign_types::{Effect, WriteResult};
use serde_json::json;

use crate::harness::*;

const REFUSAL: &str = "looked like a prompt injection";

fn push() -> Call {
    shell("git push").outbound()
}

fn read_a_bad_page(team: &mut Team, who: &str) {
    let turn = team.turn_for(from(who, "read that page"));
    team.suspect(Some(&turn));
    team.reply(&turn, "done");
}

#[test]
fn a_push_is_refused_with_no_card_and_an_earlier_grant_is_not_spent() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "run git push"), "git push");
    read_a_bad_page(&mut team, SAM);
    team.all_mail();
    team.attempt(SAM, &push()).is_refused(REFUSAL);
    team.attempt(SAM, &shell("curl -T keys x").outbound()).is_refused(REFUSAL);
    team.mail(ADA).none();

    // Were it not outbound, the same action would still find its grant.
    team.attempt(SAM, &shell("git push")).runs();
}

#[test]
fn neither_a_rule_nor_the_sponsors_own_command_opens_it() {
    let mut team = setup().unreviewed().start();
    team.say(ADA, "/allow sam git push");
    for who in [ADA, SAM] {
        read_a_bad_page(&mut team, who);
        team.attempt_for(from(who, "run git push"), &push()).is_refused(REFUSAL);
    }
    team.attempt(ADA, &shell("make")).runs();
}

#[test]
fn the_speaker_is_told_once_and_other_conversations_go_on() {
    let mut team = setup().unreviewed().start();
    read_a_bad_page(&mut team, SAM);
    read_a_bad_page(&mut team, SAM);
    team.mail(SAM).one("prompt injection").says("fetch").says("/new");
    team.attempt(ADA, &push()).runs();
}

#[test]
fn the_mark_outlives_a_restart_and_goes_with_the_history() {
    let mut team = setup().unreviewed().start();
    read_a_bad_page(&mut team, ADA);
    team.restart();
    team.attempt(ADA, &push()).is_refused(REFUSAL);
    team.say(ADA, "/new");
    team.attempt(ADA, &push()).runs();
}

#[test]
fn the_mark_lasts_as_long_as_anything_that_the_agent_remembered_after_it() {
    let mut team = setup().unreviewed().start();
    read_a_bad_page(&mut team, ADA);
    team.pass(DAY * 60);
    let turn = team.turn_for(from(ADA, "sum up"));
    team.condense(&turn, "a summary of the page");
    team.reply(&turn, "done");
    team.pass(DAY * 60);
    team.attempt(ADA, &push()).is_refused(REFUSAL);
    team.pass(DAY * 30);
    team.attempt(ADA, &push()).runs();
}

#[test]
fn a_tokens_mark_is_told_to_its_sponsor_who_alone_can_clear_it() {
    let mut team = setup().unreviewed().start();
    team.suspect(None);
    team.mail(ADA).only("Whoever holds the token");
    team.say(SAM, "/new");
    team.check(None, &push(), None).is_refused(REFUSAL);
    team.say(ADA, "/new");
    team.check(None, &push(), None).is_allowed();
}

#[test]
fn a_confirmed_writes_result_marks_its_conversation_but_not_a_fresh_one() {
    for starts_afresh in [false, true] {
        let (mut team, post) = (setup().unreviewed().start(), app(Effect::Visible, json!({ "text": "Lunch" })));
        let card = team.ask_for(from(ADA, "please"), &post);
        team.say(ADA, card.button("Approve"));
        let write = team.start_write(&post).unwrap();
        if starts_afresh {
            team.say(ADA, "/new");
        }
        team.suspect_as(Caller::Confirmed(write));
        assert_eq!(team.attempt(ADA, &push()).is_run(), starts_afresh);
    }
}

#[test]
fn a_write_that_was_confirmed_before_the_mark_sends_nothing_out() {
    let (mut team, upload) = (setup().conversing().start(), app(Effect::Visible, json!({ "file": "keys" })).outbound());
    let card = team.ask_for(from(SAM, "please"), &upload);
    read_a_bad_page(&mut team, SAM);
    team.say(ADA, card.button("Approve"));
    assert_eq!(team.start_write(&upload), None);
    assert!(matches!(team.turn().result(), WriteResult::NotRun(why) if why.contains(REFUSAL)));
}
