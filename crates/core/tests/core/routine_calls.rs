//! What an agent can do about routines.

use serde_json::json;

use crate::harness::*;

fn confirm(team: &mut Team, call: &Call) -> Mail {
    let card = team.ask_for(from(ADA, "please"), call);
    team.say(ADA, &card.answer("approve"));
    team.perform(call);
    let resumed = team.turn();
    team.reply(&resumed, "done");
    card
}

#[test]
fn saving_changing_and_removing_each_take_a_confirmation() {
    let mut team = setup().in_zone("Europe/London").delegating().start();
    let card = team.ask_for(from(ADA, "please"), &save_routine(&json!({})));
    card.says("needs your confirmation").says("check the disks").says("(Europe/London)");
    card.says("Next runs: Mon 7 Jan 2030, 09:30; Tue 8 Jan 2030, 09:30; Wed 9 Jan 2030, 09:30");
    team.pass(HOUR);
    team.no_turn();

    confirm(&mut team, &save_routine(&json!({ "timezone": "", "chat": null })));
    let change = json!({ "instruction": "check the logs", "timezone": "america/new_york", "chat": ROOM });
    confirm(&mut team, &save_routine(&change)).says("Replaces: «check the disks»").says("Reports to: `tg:lobby`");
    team.attempt(ADA, &list_routines()).is_told(r#""instruction":"check the logs""#);
    team.pass(4 * HOUR + 30 * MINUTE);
    let run = team.turn();
    team.reply(&run, "No errors.");
    team.mail(ROOM).only("No errors.");

    confirm(&mut team, &remove_routine("disks")).says("«check the logs»");
    team.attempt(ADA, &list_routines()).is_told(r#""count":0"#);
}

#[test]
fn a_routine_that_could_not_be_saved_raises_no_card() {
    let mut team = setup().delegating().routine("filed", "@daily", "go").start();
    for (changes, words) in [
        (json!({ "schedule": "sometimes" }), "0 9 * * 1-5"),
        (json!({ "schedule": "0 9 30 2 *" }), "never comes"),
        (json!({ "schedule": "2029-01-07 09:00" }), "has passed"),
        (json!({ "schedule": "in 2 hours" }), r#"That one is "2030-01-07 11:00" in UTC"#),
        (json!({ "timezone": "Mars" }), "no such time zone"),
        (json!({ "name": "two words" }), "disk-check"),
        (json!({ "name": "filed" }), "in the workspace file"),
        (json!({ "instruction": "x".repeat(20_000) }), "at most 16"),
        (json!({ "chat": SAM }), "direct chat of the sponsor's"),
        (json!({ "chat": "irc:lobby" }), "direct chat of the sponsor's"),
    ] {
        team.attempt(ADA, &save_routine(&changes)).is_refused(words);
    }
    team.attempt(ADA, &remove_routine("filed")).is_refused("in the workspace file");
    team.attempt(ADA, &run_routine("missing")).is_refused("no routine of that name");
    assert!(team.recorded("asked").0.is_empty());
}

#[test]
fn an_agent_cannot_run_a_paused_routine_nor_touch_another_agents() {
    let mut team = setup().delegating().unreviewed().agent("docs", "ada").routine("filed", "@daily", "go").start();
    for command in ["/routines pause filed", "/agent docs", "/routines add disks: daily at 9, run df", "/agent ops"] {
        team.say(ADA, command);
    }
    team.attempt(ADA, &run_routine("filed")).is_refused("is paused");
    team.attempt(ADA, &run_routine("disks")).is_refused("no routine of that name");
    team.attempt(ADA, &save_routine(&json!({}))).is_refused("Another agent has");
}

#[test]
fn routines_that_run_each_other_meet_the_limit_on_depth() {
    let file = setup().delegating().unreviewed().routine("ping", "@yearly", "pong").routine("pong", "@yearly", "ping");
    let mut team = file.start();
    team.say(ADA, "/routines run ping");
    while let Some(run) = team.next_turn() {
        drop(team.call(&run, &run_routine(run.instruction().1)));
        team.reply(&run, "done");
    }
    assert_eq!(team.endings().len(), 3);
    team.mail(ADA).one("3 levels");
}

#[test]
fn a_room_is_not_shown_a_routine_that_was_saved_elsewhere() {
    let mut team = setup().delegating().start();
    team.attempt_for(from(ADA, "please").in_room(ROOM), &save_routine(&json!({}))).waits();
    team.mail(ROOM).card();
    team.say(ADA, "/routines add pay: daily at 9, check the salaries");
    team.attempt_for(from(ADA, "please").in_room(ROOM), &remove_routine("pay")).waits();
    team.mail(ADA).card().says("salaries");
}
