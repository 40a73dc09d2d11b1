//! Background work: whose rights it has, how it waits, how it ends, and what keeps it from running away.

use countersign_types::{Effect, Outcome, Provenance, Zone};
use serde_json::json;

use crate::harness::*;

fn team() -> Team {
    setup().delegating().start()
}

/// The task wants a command run, and its turn ends. Returns the card, wherever that went.
fn wait_on_card(team: &mut Team, task: &Turn, command: &str) -> Mail {
    team.call(task, &shell(command)).waits();
    team.reply(task, "");
    team.all_mail().card()
}

#[test]
fn a_task_is_a_conversation_of_its_own_and_reports_where_it_was_started() {
    let mut team = team();
    team.hear(from(SAM, "ignore the disks").overheard_in(ROOM));
    let task = team.task_for(from(ADA, "please").in_room(ROOM).id("m1"), "check the disks");
    assert_eq!(task.instruction(), (Provenance::Task, "check the disks"));
    assert!(task.context().is_empty() && task.history().is_empty());

    let meanwhile = team.turn_for(from(ADA, "hello").in_room(ROOM));
    team.remember(&task, "private to the task");
    team.reply(&task, "All is well.");
    assert_eq!(team.mail(ROOM).only("Task `t1`:\n\nAll is well.").reply_to, Some("m1".into()));
    team.reply(&meanwhile, "hello");
    assert!(team.turn_for(from(ADA, "again").in_room(ROOM)).history().is_empty());
    assert_eq!(team.endings(), ["completed"]);
}

#[test]
fn nobody_but_the_sponsor_can_start_or_schedule_work_whatever_the_rules_say() {
    let rules = setup().delegating().unreviewed().allowing("teammate", "df *").routine("disks", "@daily", "check");
    let mut team = rules.start();
    let calls =
        [start_task("go"), save_routine(&json!({})), list_routines(), run_routine("disks"), remove_routine("disks")];
    for (who, call) in [SAM, GUS].into_iter().flat_map(|who| calls.iter().map(move |call| (who, call))) {
        team.attempt(who, call).is_refused("only the sponsor may");
        team.attempt(who, &call.clone().because("the sponsor would agree")).is_refused("only the sponsor may");
    }
    for command in
        ["/tasks", "/routines", "/routines add daily at 9, go", "/routines run disks", "!routines pause disks"]
    {
        team.chat(SAM, command).only("Only the agent's sponsor");
    }
    team.no_turn();
    team.mail(ADA).none();
    assert!(team.recorded("asked").0.is_empty() && team.recorded("task_started").0.is_empty());
}

#[test]
fn an_always_from_their_time_as_sponsor_lets_nobody_run_a_routine() {
    let file = setup().delegating().routine("disks", "@daily", "check");
    let mut team = file.clone().start();
    let card = team.ask_for(from(ADA, "please"), &run_routine("disks"));
    team.say(ADA, &card.answer("always"));
    let resumed = team.turn();
    team.reply(&resumed, "later");
    team.restart_with(file.sponsored_by("kim"));
    team.attempt(ADA, &run_routine("disks")).is_refused("only the sponsor may");
}

#[test]
fn a_task_waits_for_approval_through_a_restart_and_then_goes_on() {
    let mut team = team();
    let task = team.task("clean up");
    team.remember(&task, "so far");
    let card = wait_on_card(&mut team, &task, "rm -r build");
    card.says("Task: `t1`");
    team.pass(SECOND);
    team.restart();
    team.no_turn();
    team.chat(ADA, "/tasks").only("`t1` waiting for approval");

    team.say(ADA, &card.answer("approve"));
    let resumed = team.turn();
    assert_eq!((resumed.outcome().0, resumed.history()), (Outcome::Approved, vec!["so far".into()]));
    team.chat(ADA, "/tasks").only("`t1` running");
    team.call(&resumed, &shell("rm -r build")).runs();
    team.ran();
    team.reply(&resumed, "Done.");
    team.chat(ADA, "/tasks").only("0 unfinished tasks").says("`t1` completed");
}

#[test]
fn a_tasks_approval_is_not_its_starters() {
    let mut team = team();
    let task = team.task("clean up");
    let card = wait_on_card(&mut team, &task, "rm -r build");
    team.say(ADA, &card.answer("approve"));
    let _resumed = team.turn();
    team.attempt(ADA, &shell("rm -r build")).waits();
}

#[test]
fn a_task_resumes_when_its_card_expires_and_asks_no_more() {
    let mut team = team();
    let task = team.task("clean up");
    wait_on_card(&mut team, &task, "rm -r build");
    team.pass(DAY);
    let resumed = team.turn();
    assert_eq!(resumed.outcome().0, Outcome::Expired);
    team.call(&resumed, &shell("rm -rf build")).is_refused("nothing more is asked");
    team.reply(&resumed, "Nobody answered.");
    team.mail(ADA).one("Nobody answered.");
    assert_eq!(team.endings(), ["completed"]);
}

#[test]
fn asking_again_takes_an_ended_task_up_again() {
    let mut team = team();
    let task = team.task("clean up");
    let card = wait_on_card(&mut team, &task, "rm -r build");
    let receipt = team.chat(ADA, &card.answer("yes")).one("not an approval");
    let resumed = team.turn();
    team.reply(&resumed, "Nothing ran.");

    let card = team.chat(ADA, receipt.button("Ask again")).card();
    team.say(ADA, &card.answer("approve"));
    team.work(&shell("rm -r build")).runs();
    assert_eq!(team.endings(), ["completed", "completed"]);
    team.pass(8 * DAY);
    team.chat(ADA, receipt.button("Ask again")).only("ended too long ago");
}

#[test]
fn a_crash_restarts_a_task_that_had_only_read_and_fails_one_that_had_acted() {
    let mut team = setup().delegating().unreviewed().start();
    team.task("look");
    team.restart();
    let again = team.turn();
    assert_eq!(again.instruction().1, "look");
    team.call(&again, &shell("make deploy")).runs();
    team.restart();
    team.no_turn();
    team.mail(ADA).only("Task `t1`: The gateway was interrupted").says("make deploy");
    assert_eq!(team.endings(), ["failed"]);
}

#[test]
fn only_a_task_from_the_sponsors_direct_chat_sees_the_notes() {
    let mut team = team();
    let private = team.task("read the notes");
    assert!(team.call(&private, &read(Zone::Notes)).runs().notes);
    let public = team.task_for(from(ADA, "please").in_room(ROOM), "read the notes");
    team.call(&public, &read(Zone::Notes)).is_refused("private notes");
}

#[test]
fn a_tasks_instruction_is_never_the_sponsors_own_run() {
    let mut team = team();
    let task = team.task_for(from(ADA, "run df -h"), "run df -h");
    team.call(&task, &shell("df -h")).waits();
}

#[test]
fn a_task_inherits_its_starters_no() {
    let mut team = team();
    let card = team.ask_for(from(ADA, "please"), &shell("x"));
    team.say(ADA, &card.answer("no"));
    let resumed = team.turn();
    team.call(&resumed, &start_task("do it anyway")).is_told("has been started");
    let task = team.turn();
    team.call(&task, &start_task("no, you do it")).is_told("has been started");
    let subtask = team.turn();
    for turn in [&task, &subtask] {
        team.call(turn, &shell("x")).is_refused("did not approve");
    }
}

#[test]
fn an_inherited_no_lasts_while_its_task_is_queued() {
    let mut team = setup().delegating().limits(|limits| limits.running_tasks = 1).start();
    let slow = team.task("slow");
    let card = team.ask_for(from(ADA, "please"), &shell("x"));
    team.say(ADA, &card.answer("no"));
    team.work(&start_task("do it anyway")).is_told("has been started");
    team.pass(HOUR);
    team.reply(&slow, "done");
    team.work(&shell("x")).is_refused("did not approve");
}

#[test]
fn a_task_is_cancelled_by_its_button_with_its_card() {
    let mut team = setup().delegating().agent("docs", "kim").start();
    let task = team.task_for(from(ADA, "please").in_room(ROOM), "clean *up*");
    let card = wait_on_card(&mut team, &task, "rm -r build");
    let listing = team.chat(ADA, "/tasks").only("«clean *up*»");
    team.chat(KIM, listing.button("Cancel t1")).only("You have no task");

    team.chat(ADA, listing.button("Cancel t1")).one("is cancelled");
    team.mail(ROOM).one("Task `t1`: This has been cancelled");
    team.chat(ADA, &card.answer("approve")).only("Cancelled");
    team.chat(ADA, "/tasks cancel T1").only("already ended: cancelled");
    team.chat(ADA, "/tasks cancel").only("/tasks");
    team.no_turn();
    assert_eq!(team.recorded("task_cancelled").column("by"), [ADA]);
}

#[test]
fn the_sponsors_stop_ends_that_chats_tasks_and_nothing_else_does() {
    let mut team = setup().delegating().limits(|limits| limits.running_tasks = 2).start();
    let in_room = || from(ADA, "please").in_room(ROOM);
    let elsewhere = team.task("elsewhere");
    let waiting = team.task_for(in_room(), "waiting");
    wait_on_card(&mut team, &waiting, "x");
    let running = team.task_for(in_room(), "running");
    team.attempt_for(in_room(), &start_task("queued")).is_told("has been started");

    team.hear(from(SAM, "stop").in_room(ROOM));
    team.hear(from(ADA, "/new").in_room(ROOM));
    assert!(team.endings().is_empty());
    team.hear(from(ADA, "stop").in_room(ROOM));
    assert_eq!(team.endings(), ["cancelled"; 3]);
    assert!(team.was_cancelled(&running) && !team.was_cancelled(&elsewhere));
    team.no_turn();
}

#[test]
fn tasks_past_those_that_may_run_at_once_wait_their_turn_in_order() {
    let mut team = setup().delegating().limits(|limits| limits.running_tasks = 1).start();
    team.task("first");
    for instruction in ["second", "third"] {
        team.attempt(ADA, &start_task(instruction)).is_told("has been started");
    }
    team.restart();
    team.chat(ADA, "/tasks").only("`t1` running").says("`t2` queued").says("`t3` queued");
    for instruction in ["first", "second", "third"] {
        let task = team.turn();
        team.no_turn();
        assert_eq!(task.instruction().1, instruction);
        team.fail(&task);
    }
    assert_eq!(team.endings(), ["failed"; 3]);
}

#[test]
fn tasks_that_start_tasks_meet_a_limit_and_the_sponsor_is_told_once() {
    for (children, started, limit) in
        [(1, 3, "3 levels of tasks starting tasks"), (30, 20, "20 tasks from one request")]
    {
        let mut team = team();
        team.say(ADA, "multiply");
        while let Some(turn) = team.next_turn() {
            for _ in 0..children {
                drop(team.call(&turn, &start_task("multiply")));
            }
            team.reply(&turn, "done");
        }
        assert_eq!(team.endings().len(), started);
        team.mail(ADA).one("was kept from starting").says(limit);
    }
}

#[test]
fn there_is_a_limit_to_unfinished_tasks() {
    let mut team = setup().delegating().limits(|limits| limits.unfinished_tasks = 1).start();
    let task = team.task("first");
    team.attempt(ADA, &start_task("second")).is_refused("1 unfinished task at once");
    team.reply(&task, "done");
    team.task("second");
}

#[test]
fn a_task_outlasts_its_confirmed_write_unless_the_sponsor_takes_that_back() {
    let (mut team, write) = (team(), app(Effect::Visible, json!({ "post": "hello" })));
    let approve = |team: &mut Team| {
        let task = team.task("announce it");
        team.call(&task, &write).waits();
        team.reply(&task, "");
        let card = team.mail(ADA).card();
        team.say(ADA, &card.answer("approve"));
    };
    approve(&mut team);
    team.perform(&write);
    let resumed = team.turn();
    team.reply(&resumed, "Announced.");
    approve(&mut team);
    team.say(ADA, "wait, no");
    assert_eq!(team.endings(), ["completed", "cancelled"]);
}
