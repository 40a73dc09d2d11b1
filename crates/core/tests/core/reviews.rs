//! The sponsor's own open-ended actions.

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
fn approving_a_review_runs_nothing_and_a_changed_command_script_or_patch_is_reviewed_afresh() {
    let deploy = |script| shell("./deploy.sh").with_script("/srv/ops/deploy.sh", script);
    for (approved, changed) in [
        (shell("make -j3"), shell("make -j5")),
        (shell("make"), shell("make").in_folder("/srv/other")),
        (deploy("echo hi"), deploy("rm -r /")),
        (patch("port = 80", "port = 81"), patch("port = 80", "port = 22")),
    ] {
        let mut team = Team::new();
        let card = team.ask_for(from(ADA, "please"), &approved);
        team.say(ADA, card.says("needs your review").says("within 24 hours").button("Approve once"));
        assert!(!team.has_write_to_make() && team.recorded("run_started").0.is_empty());

        let turn = team.turn();
        team.call(&turn, &changed).waits();
        assert_ne!(team.mail(ADA).card().says("needs your review").id(), card.id());
        team.attempt(ADA, &approved).runs();
    }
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
