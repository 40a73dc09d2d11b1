//! The sponsor's own open-ended actions, and writes that others see.

use countersign_types::Effect;
use serde_json::json;

use crate::harness::*;

#[test]
fn a_reviewed_action_runs_once_within_a_day_of_its_approval() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(ADA, "tidy up"), "rm -r build").says("needs your review");
    team.pass(nearly(DAY));
    team.attempt(ADA, &shell("rm -r build")).runs();
    team.attempt(ADA, &shell("rm -r build")).waits();
}

#[test]
fn switching_the_review_off_frees_only_the_sponsors_open_actions() {
    let mut team = setup().unreviewed().start();
    team.attempt(ADA, &shell("rm -r build")).runs();
    team.attempt(SAM, &shell("rm -r build")).waits();
    team.attempt(ADA, &app(Effect::Visible, json!({}))).waits();
}

#[test]
fn a_teammates_visible_write_costs_the_sponsor_one_card_with_no_always() {
    let (mut team, mail) = (Team::new(), app(Effect::Visible, json!({ "to": "board" })));
    let card = team.ask_for(from(SAM, "please"), &mail);
    assert_eq!(card.buttons.iter().map(|(label, _)| label).collect::<Vec<_>>(), ["Approve", "Deny"]);
    team.say(ADA, card.button("Approve"));
    team.work(&mail).runs();
    team.attempt(SAM, &mail).waits();
}

#[test]
fn a_later_wait_withdraws_a_dictated_command() {
    let mut team = Team::new();
    let turn = team.turn_for(from(ADA, "run rm -r build"));
    team.say(ADA, "wait, not yet");
    team.call(&turn, &shell("rm -r build")).waits();
}

#[test]
fn a_command_that_plainly_reads_is_held_to_that_and_frees_only_the_sponsor() {
    let (mut team, listing) = (Team::new(), shell("ls").read_only());
    assert!(team.attempt(ADA, &listing).runs().read_only);
    assert!(!team.attempt_for(from(ADA, "run ls"), &listing).runs().read_only);
    let card = team.ask_for(from(SAM, "please"), &listing);
    team.say(ADA, &card.answer("approve"));
    assert!(!team.work(&listing).runs().read_only);
}
