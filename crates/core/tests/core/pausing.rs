//! `/pause` and `/resume`.

use countersign_types::Zone;

use crate::harness::*;

#[test]
fn messages_wait_out_a_pause_and_a_restart_and_their_senders_are_told() {
    let mut team = Team::new();
    team.chat(ADA, "/pause").only("Paused: `ops`");
    team.chat(SAM, "one").only("is paused");
    team.restart_after(DAY);
    team.chat(ADA, "two").only("is paused");
    team.chat(SAM, "/resume").only("Only the agent's sponsor");
    team.no_turn();

    team.chat(ADA, "/resume").only("Resumed: `ops`");
    assert_eq!([team.turn().messages(), team.turn().messages()], [["two"], ["one"]]);
    team.chat(ADA, "/resume").only("No agent of yours is paused");
    assert_eq!((team.recorded("paused").column("by"), team.recorded("resumed").column("by")), (vec![ADA], vec![ADA]));
}

#[test]
fn a_sponsor_pauses_and_resumes_only_their_own_agents() {
    let mut team = setup().agent("docs", "kim").start();
    team.say(ADA, "/pause");
    team.chat(KIM, "/resume").only("No agent of yours");
    team.chat(SAM, "hello").only("is paused");
    team.turn_for(from(SAM, "docs: hello"));
}

#[test]
fn an_approval_outlasts_the_pause_and_then_runs_once() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df");
    team.say(ADA, "/pause");
    team.chat(ADA, &card.answer("approve")).one("is paused");
    team.pass(DAY);
    team.restart();
    team.mail(SAM).only("is paused");
    team.no_turn();

    team.say(ADA, "/resume");
    team.work(&shell("df")).runs();
    team.attempt(SAM, &shell("df")).waits();
}

#[test]
fn a_grant_that_was_kept_through_a_pause_still_expires() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please"), "df");
    team.say(ADA, "/pause");
    team.pass(DAY);
    team.say(ADA, "/resume");
    team.pass(15 * MINUTE);
    team.mail(SAM).only("expired unused");
}

#[test]
fn a_turn_that_has_only_read_starts_again_afterwards() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &read(Zone::Shared)).runs();
    team.say(ADA, "/pause");
    assert!(team.was_cancelled(&turn));
    team.mail(SAM).only("is paused");
    team.restart();
    team.no_turn();
    team.say(ADA, "/resume");
    assert_eq!(team.turn().messages(), ["please"]);
}

#[test]
fn a_turn_that_has_begun_to_act_stops_short_of_its_next_call() {
    let mut team = setup().unreviewed().start();
    let turn = team.turn_for(from(ADA, "please"));
    team.call(&turn, &shell("make")).runs();
    team.chat(ADA, "/pause").one("1 call had already started");
    team.ran();
    let verdict = team.call_in_vain(&turn, &shell("make install"));
    team.say(ADA, "/resume");
    verdict(&mut team).runs();
    team.no_turn();
}

#[test]
fn a_tokens_call_is_refused_for_now_and_can_be_made_again_with_its_id() {
    let mut team = setup().unreviewed().start();
    team.say(ADA, "/pause");
    team.check(None, &shell("df"), Some("1")).is_refused("paused");
    team.say(ADA, "/resume");
    team.check(None, &shell("df"), Some("1")).is_allowed();
}

#[test]
fn tasks_and_a_single_time_wait_out_a_pause_and_recurring_slots_are_skipped() {
    let file = setup().delegating().routine("disks", "@hourly", "check").routine("once", "2030-01-07 12:00", "launch");
    let mut team = file.start();
    let task = team.task("look");
    team.say(ADA, "/pause");
    team.restart();
    team.pass(5 * HOUR);
    team.no_turn();
    assert!(team.was_cancelled(&task));
    team.chat(ADA, "/tasks").only("`t1` queued").says("`t2` queued");
    team.say(ADA, "/resume");
    assert_eq!([team.turn().instruction().1, team.turn().instruction().1], ["look", "launch"]);
    team.no_turn();
    assert_eq!(team.recorded("routine_skipped").column("detail"), ["its agent was paused"; 5]);
    team.pass(HOUR);
    assert_eq!(team.turn().instruction().1, "check");
}

#[test]
fn a_write_that_is_confirmed_during_a_pause_is_made_once_after_it_and_its_task_waits() {
    let (mut team, write) = (setup().delegating().agent("docs", "kim").start(), message(ROOM, "hello"));
    let task = team.task("announce it");
    team.call(&task, &write).waits();
    team.reply(&task, "");
    let card = team.mail(ADA).card();
    for (who, text) in [(ADA, "/pause"), (ADA, &card.answer("approve")), (KIM, "/resume")] {
        team.say(who, text);
    }
    team.pass(DAY);
    assert!(!team.has_write_to_make() && team.endings().is_empty());

    team.say(ADA, "/resume");
    team.perform(&write);
    team.say(ADA, "/resume");
    assert!(!team.has_write_to_make());
    team.mail(ROOM).only("hello");
}

#[test]
fn a_turn_that_has_asked_is_not_started_again_after_its_answer() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &shell("deploy")).waits();
    let card = team.mail(ADA).card();
    team.say(ADA, "/pause");
    team.reply(&turn, "I have asked.");
    team.say(ADA, &card.answer("always"));
    team.say(ADA, "/resume");
    team.work(&shell("deploy")).runs();
    team.no_turn();
}

#[test]
fn a_no_that_is_given_during_a_pause_still_holds_after_it() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df");
    team.say(ADA, "/pause");
    team.say(ADA, &card.answer("no"));
    team.pass(HOUR);
    team.say(ADA, "/resume");
    team.work(&shell("df")).is_refused("did not approve");
}

#[test]
fn a_restart_during_a_pause_starts_no_turn() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &shell("deploy")).waits();
    team.say(ADA, "/pause");
    team.restart();
    team.no_turn();
    team.say(ADA, "/resume");
    assert_eq!(team.turn().messages(), ["please"]);
}
