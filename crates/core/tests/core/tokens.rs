//! Calls from outside, by an agent's token or a turn's.

use crate::harness::*;

fn asked(team: &mut Team, id: Option<&str>) -> Mail {
    team.check(None, &shell("make"), id).waits();
    team.mail(ADA).card()
}

#[test]
fn an_approval_waits_for_the_tokens_next_call_and_is_spent_once() {
    let mut team = Team::new();
    let card = asked(&mut team, None);
    card.says("the agent's token").omits("sandbox");
    team.say(ADA, &card.answer("approve"));
    team.no_turn();
    team.restart();
    team.check(None, &shell("make"), None).is_allowed();
    team.check(None, &shell("make"), None).waits();
}

#[test]
fn a_refusal_and_its_reason_wait_longer_than_a_no_holds() {
    let mut team = Team::new();
    let card = asked(&mut team, None);
    team.say(ADA, &card.answer("no, use staging"));
    team.pass(DAY);
    team.check(None, &shell("make"), None).is_refused("use staging");
    team.check(None, &shell("make"), None).waits();
}

#[test]
fn an_id_repeats_its_decision_and_covers_no_other_call() {
    let mut team = Team::new();
    let card = asked(&mut team, Some("1"));
    team.check(None, &shell("make clean"), Some("1")).is_refused("another call");
    team.say(ADA, &card.answer("approve"));
    team.check(None, &shell("make"), Some("1")).is_allowed();
    team.restart();
    team.check(None, &shell("make"), Some("1")).is_allowed();
    team.check(None, &shell("make"), Some("2")).waits();
}

#[test]
fn the_sponsors_chat_and_their_token_do_not_share_approvals() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(ADA, "please"), "make");
    team.check(None, &shell("make"), None).waits();
}

#[test]
fn a_token_cannot_flood_its_sponsor() {
    let mut team = setup().limits(|limits| limits.waiting_questions = 1).start();
    asked(&mut team, None);
    team.check(None, &shell("make clean"), None).is_refused("1 waiting question");
}

#[test]
fn an_outcome_that_a_running_turn_collects_starts_no_other() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "please"));
    team.check(Some(&turn), &shell("make"), None).waits();
    let card = team.mail(ADA).card();
    team.say(ADA, &card.answer("approve"));
    team.check(Some(&turn), &shell("make"), None).is_allowed();
    team.reply(&turn, "made");
    team.no_turn();
}
