//! Writes that others see, which the gateway makes itself once they are confirmed.

use countersign_types::{Access, Effect, WriteResult, Zone};
use serde_json::json;

use crate::harness::*;

fn lunch() -> Call {
    app(Effect::Visible, json!({ "text": "Lunch at noon" }))
}

/// Ada has approved Sam's message, and the gateway has yet to take it up.
fn approved() -> (Team, Mail) {
    let mut team = setup().conversing().start();
    let card = team.ask_for(from(SAM, "please"), &lunch());
    team.say(ADA, card.button("Approve"));
    team.all_mail();
    (team, card)
}

#[test]
fn one_card_with_no_always_leads_to_one_run_whose_result_resumes_the_agent() {
    let (mut team, card) = approved();
    assert_eq!(card.buttons.iter().map(|(label, _)| label).collect::<Vec<_>>(), ["Approve", "Deny"]);
    team.chat(ADA, card.button("Approve")).only("already closed");
    team.no_turn();
    team.perform(&lunch());
    assert!(!team.has_write_to_make());
    assert_eq!(*team.turn().result(), WriteResult::Done("sent".into()));
    team.mail(ADA).none();

    let request = team.recorded("asked").column("request")[0].to_owned();
    let trail = team.audit(json!({ "request": request }));
    assert_eq!(trail.column("event"), ["decided", "asked", "closed", "granted", "decided", "run_started", "run_ended"]);
}

#[test]
fn a_repeat_neither_runs_nor_asks_until_the_speaker_writes_again() {
    let (mut team, _) = approved();
    assert!(team.attempt(SAM, &lunch()).waits().contains("the gateway is making it"));
    let write = team.start_write(&lunch()).unwrap();
    team.attempt(SAM, &lunch()).waits();
    team.end_write(write, Ok("sent"));
    team.work(&lunch()).is_told("repeats an earlier call");
    team.mail(ADA).none();

    team.attempt(SAM, &lunch()).waits();
    team.mail(ADA).card();
}

#[test]
fn an_agent_that_means_a_second_run_can_ask_for_it() {
    let (mut team, _) = approved();
    team.perform(&lunch());
    team.work(&lunch().because("Kim missed it")).waits();
    team.mail(ADA).card().says("Kim missed it");
}

#[test]
fn a_running_turn_that_collects_the_result_is_not_followed_by_another() {
    let (mut team, _) = approved();
    let turn = team.turn_for(from(SAM, "well?"));
    team.perform(&lunch());
    team.call(&turn, &lunch()).is_told("sent");
    team.reply(&turn, "done");
    team.no_turn();
}

#[test]
fn a_token_gets_the_result_with_its_next_call() {
    let mut team = Team::new();
    team.call_by_token(&lunch()).waits();
    let card = team.mail(ADA).card();
    team.say(ADA, card.button("Approve"));
    team.perform(&lunch());
    team.call_by_token(&lunch()).is_told("has made the call");
    team.call_by_token(&lunch()).is_told("repeats an earlier call");
    team.check(None, &lunch(), None).is_refused("repeats an earlier call");
    team.pass(15 * MINUTE);
    team.call_by_token(&lunch()).waits();
    team.no_turn();
}

#[test]
fn an_outside_agents_own_tool_gets_a_grant_instead() {
    let mut team = Team::new();
    team.check(None, &lunch(), None).waits();
    let card = team.mail(ADA).card();
    team.say(ADA, card.says("within 15 minutes").button("Approve"));
    assert!(!team.has_write_to_make());
    team.check(None, &lunch(), None).is_allowed();
    team.check(None, &lunch(), None).waits();
}

#[test]
fn it_does_not_run_if_it_has_changed_or_access_or_the_guard_now_refuses_it() {
    for (now, setup, why) in [
        (app(Effect::Visible, json!({ "text": "Dinner" })), setup(), "has changed"),
        (lunch().touching(Zone::Gateway, Access::Read), setup(), "gateway's own files"),
        (lunch(), setup().without_tool("app"), "not been given"),
    ] {
        let (mut team, card) = approved();
        team.restart_with(setup);
        assert_eq!(team.start_write(&now), None);
        assert!(matches!(team.turn().result(), WriteResult::NotRun(reason) if reason.contains(why)));
        team.mail(ADA).only("did not run").says(&card.id()).says(why);
        assert!(team.recorded("run_started").0.is_empty());
    }
}

#[test]
fn a_crash_before_the_start_costs_nothing_unless_the_approval_has_grown_old() {
    let (mut team, _) = approved();
    team.restart_after(MINUTE);
    team.perform(&lunch());
    assert!(matches!(team.turn().result(), WriteResult::Done(_)));

    let (mut team, _) = approved();
    team.restart_after(HOUR);
    assert_eq!(team.start_write(&lunch()), None);
    assert!(matches!(team.turn().result(), WriteResult::NotRun(_)));
    team.mail(ADA).only("did not run");
}

#[test]
fn a_crash_after_the_start_leaves_the_outcome_unknown_to_both_and_runs_nothing() {
    let (mut team, card) = approved();
    team.start_write(&lunch()).unwrap();
    team.restart();
    team.mail(ADA).only("outcome unknown").says(&card.id());
    team.restart();
    assert!(!team.has_write_to_make());
    let turn = team.turn();
    assert_eq!(*turn.result(), WriteResult::Unknown);
    team.call(&turn, &lunch()).is_told("outcome unknown");
    team.mail(ADA).none();
    assert_eq!(team.recorded("run_ended").column("detail"), ["outcome unknown"]);
}

#[test]
fn a_crash_after_the_result_is_stored_still_hands_it_over() {
    let (mut team, _) = approved();
    team.perform(&lunch());
    team.pass(SECOND);
    team.restart();
    assert!(!team.has_write_to_make());
    assert_eq!(*team.turn().result(), WriteResult::Done("sent".into()));
}

#[test]
fn a_pause_holds_a_confirmed_write_back_without_using_up_its_approval() {
    let (mut team, _) = approved();
    team.say(ADA, "/pause");
    team.restart_after(DAY);
    team.say(ADA, "/resume");
    team.perform(&lunch());
    assert!(matches!(team.turn().result(), WriteResult::Done(_)));
}

#[test]
fn a_failure_is_told_to_both() {
    let (mut team, _) = approved();
    let write = team.start_write(&lunch()).unwrap();
    team.end_write(write, Err("the app did not answer"));
    team.mail(ADA).only("failed: «the app did not answer»");
    assert!(matches!(team.turn().result(), WriteResult::Failed(_)));
}

#[test]
fn second_thoughts_stop_a_write_that_has_not_started() {
    for (who, words) in [(ADA, "wait, not yet"), (SAM, "stop"), (SAM, "/new"), (ADA, "/role sam blocked")] {
        let (mut team, _) = approved();
        team.say(who, words);
        assert_eq!(team.start_write(&lunch()), None, "{words}");
    }
}

#[test]
fn the_result_of_a_started_write_stays_out_of_a_fresh_conversation() {
    let (mut team, _) = approved();
    let write = team.start_write(&lunch()).unwrap();
    team.say(SAM, "/new");
    team.end_write(write, Ok("sent"));
    team.no_turn();
    team.attempt(SAM, &lunch()).waits();
    team.mail(ADA).card();
}
