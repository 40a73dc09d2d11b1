//! Routines from the file and from the sponsor's commands: when they run, and when they do not.

use countersign_types::{Provenance, Zone};

use crate::harness::*;

/// Ends every turn that has started. Returns their instructions.
fn runs(team: &mut Team) -> Vec<String> {
    let mut instructions = Vec::new();
    while let Some(turn) = team.next_turn() {
        instructions.push(turn.instruction().1.into());
        team.reply(&turn, "done");
    }
    instructions
}

#[test]
fn a_routine_runs_as_the_sponsor_and_reports_to_the_reports_chat() {
    let mut team = setup().reporting_to(ADA_ON_SLACK).routine("disks", "0 10 * * *", "run df -h").start();
    team.pass(nearly(HOUR));
    team.no_turn();
    team.pass(SECOND);
    let run = team.turn();
    assert_eq!(run.instruction(), (Provenance::Routine, "run df -h"));
    assert!(team.call(&run, &shell("df -h")).runs().sponsor);
    team.ran();
    team.reply(&run, "42% full");
    team.mail(ADA_ON_SLACK).only("Routine `disks`:\n\n42% full");
    assert_eq!(team.recorded("run_started").column("routine"), ["disks"]);
}

#[test]
fn a_routines_run_covers_that_command_once_and_no_script() {
    let mut team = setup().conversing().routine("backup", "@hourly", "run ./backup.sh").start();
    team.pass(HOUR);
    let run = team.turn();
    team.call(&run, &shell("./backup.sh").with_script("backup.sh", "changed since")).waits();
    team.mail(ADA).card().says("Routine: `backup`");
    team.call(&run, &shell("./backup.sh --all")).waits();
    team.call(&run, &shell("./backup.sh")).runs();
    team.call(&run, &shell("./backup.sh")).waits();
}

#[test]
fn the_sponsors_wait_withdraws_what_a_run_rests_on() {
    let mut team = setup().routine("deploy", "@hourly", "run make deploy").start();
    team.pass(HOUR);
    let run = team.turn();
    team.say(ADA, "wait, not today");
    team.call(&run, &shell("make deploy")).waits();
}

#[test]
fn a_routine_never_overlaps_itself_even_while_its_card_waits() {
    let mut team = setup().conversing().routine("disks", "*/10 * * * *", "check").start();
    team.pass(30 * MINUTE);
    let run = team.turn();
    team.call(&run, &shell("du /")).waits();
    team.reply(&run, "");
    let card = team.mail(ADA).card();
    team.pass(30 * MINUTE);
    team.chat(ADA, "/routines run disks").only("last run has not ended. It is task t1");
    team.no_turn();
    assert_eq!(team.recorded("routine_skipped").0.len(), 5);

    team.say(ADA, &card.answer("approve"));
    team.work(&shell("du /")).runs();
    team.no_turn();
    team.pass(10 * MINUTE);
    assert_eq!(runs(&mut team), ["check"]);
}

#[test]
fn after_downtime_a_single_time_catches_up_once_and_a_recurring_one_waits() {
    let file =
        setup().conversing().routine("hourly", "@hourly", "recurring").routine("once", "2030-01-07 12:00", "filed");
    let mut team = file.start();
    team.say(ADA, "/routines add tomorrow at 8am, typed");
    team.reject_sends_to(ADA);
    team.restart_after(3 * DAY + 30 * MINUTE);
    assert_eq!(runs(&mut team), ["filed", "typed"]);
    team.restart();
    team.pass(30 * MINUTE);
    assert_eq!(runs(&mut team), ["recurring"]);
    team.restore_sends();
    team.chat(ADA, "/routines").only("2 routines").says("`once`, without a run to come");
}

#[test]
fn a_quick_restart_neither_loses_a_slot_nor_repeats_one() {
    let mut team = setup().conversing().routine("disks", "@hourly", "check").start();
    team.pass(nearly(HOUR));
    team.restart_after(5 * SECOND);
    assert_eq!(runs(&mut team), ["check"]);
    team.restart();
    team.now -= 2 * MINUTE;
    team.restart();
    team.pass(5 * MINUTE);
    team.no_turn();
}

#[test]
fn a_time_long_past_in_the_file_does_not_run_and_the_sponsor_is_told_once() {
    let mut team = setup().conversing().routine("typo", "2029-01-07 12:00", "launch").start();
    team.restart();
    team.pass(DAY);
    team.no_turn();
    team.mail(ADA).only("long past");
}

#[test]
fn a_routine_that_keeps_failing_is_paused_and_the_sponsor_told_once() {
    let mut team = setup().conversing().routine("flaky", "* * * * *", "try").start();
    for fails in [true, true, true, true, false, true, true, true, true, true] {
        team.pass(MINUTE);
        let run = team.turn();
        if fails { team.fail(&run) } else { team.reply(&run, "fine") }
    }
    team.restart();
    team.pass(HOUR);
    team.no_turn();
    let notice = team.mail(ADA).one("has been paused");
    notice.says("5 failed runs in a row");
    team.chat(ADA, notice.button("Resume")).only("next on Mon 7 Jan 2030, 10:11 (UTC)");
    team.pass(MINUTE);
    assert_eq!(runs(&mut team), ["try"]);
}

#[test]
fn the_sponsor_adds_lists_pauses_runs_and_removes_one_by_command() {
    let mut team = setup().in_zone("Asia/Kolkata").conversing().start();
    team.chat(ADA, "/routines").only("0 routines").says("/routines add");
    let saved = team.chat(ADA, "/routines add every weekday at 9, check the disks, then the logs").only("is saved");
    saved.says("`check-the-disks`").says("Tue 8 Jan 2030, 09:00; Wed 9 Jan 2030, 09:00; Thu 10 Jan 2030, 09:00");
    team.pass(18 * HOUR + 30 * MINUTE);
    assert_eq!(runs(&mut team), ["check the disks, then the logs"]);

    let listing = team.chat(ADA, "/routines").only("next on Wed 9 Jan 2030, 09:00 (Asia/Kolkata)");
    let shown = team.chat(ADA, listing.button("check-the-disks")).only("check the disks, then the logs");
    team.chat(ADA, shown.button("Pause")).only("is paused");
    team.pass(2 * DAY);
    team.no_turn();
    team.chat(ADA, shown.button("Run now")).only("as task `t2`");
    assert_eq!(runs(&mut team).len(), 1);
    team.chat(ADA, "/routines resume Check-The-Disks").only("next on Fri 11 Jan");
    team.chat(ADA, shown.button("Remove")).only("is removed");
    team.pass(7 * DAY);
    team.no_turn();
    team.chat(ADA, shown.button("Run now")).only("no routine of that name");
}

#[test]
fn a_named_routine_can_be_changed_and_can_report_in_a_room_without_the_notes() {
    let mut team = setup().conversing().start();
    team.say(ADA, "/routines add standup: daily at 9:15, first");
    team.hear(from(ADA, "/routines add Standup: here daily at 9:30, second").in_room(ROOM));
    team.mail(ROOM).only("`standup` is changed");
    team.pass(30 * MINUTE);
    let run = team.turn();
    team.no_turn();
    team.call(&run, &read(Zone::Notes)).is_refused("private notes");
    team.reply(&run, "Good morning");
    team.mail(ROOM).only("Good morning");

    team.hear(from(ADA, "/routines show standup").in_room(ROOM));
    team.mail(ROOM).only("reports chat").omits("second");
}

#[test]
fn what_cannot_be_a_routine_is_refused_with_an_example() {
    let mut team = setup().agent("docs", "kim").routine("filed", "@daily", "run true").start();
    for (who, command, words) in [
        (ADA, "add", "/routines add every weekday at 9, check the disks"),
        (ADA, "add now and then, run df", r#"like "every weekday at 9""#),
        (ADA, "add every day at 9 run df", "put a comma"),
        (ADA, "add every day at 9,", "needs an instruction"),
        (ADA, "add every day at 9, check the disks", r#"such as "run df -h""#),
        (ADA, "add every day at 5, run df", r#""5am" or "5pm""#),
        (ADA, "add 3/4 at 9, run df", "Do you mean"),
        (ADA, "add today at 8am, run df", "has passed"),
        (ADA, "add 2029-03-04 09:00, run df", "has passed"),
        (ADA, "add daily at 9 Mars/Olympus, run df", r#"like "Europe/Berlin""#),
        (ADA, "add a/b: daily at 9, run df", "disk-check"),
        (ADA, "add filed: daily at 9, run df", "in the workspace file"),
        (ADA, "remove filed", "in the workspace file"),
        (ADA, "frobnicate", "pause, resume, run or remove"),
        (KIM, "pause filed", "no routine of that name"),
        (KIM, "add daily at 9, run df", "Only the agent's sponsor"),
    ] {
        team.chat(who, &format!("/routines {command}")).only(words);
    }
    assert_eq!(team.recorded("routine_saved").column("routine"), ["filed"]);
}

#[test]
fn routines_follow_the_file_and_keep_their_pause() {
    let file = |schedule, instruction| setup().conversing().routine("disks", schedule, instruction);
    let mut team = setup().conversing().start();
    team.say(ADA, "/routines add disks: daily at 23:00, from chat");
    team.restart_with(file("@hourly", "old"));
    team.mail(ADA).one("is now called `disks-2`");
    team.restart_with(file("@hourly", "new"));
    team.pass(HOUR);
    assert_eq!(runs(&mut team), ["new"]);

    team.say(ADA, "/routines pause disks");
    team.restart_with(file("* * * * *", "newer"));
    team.pass(HOUR);
    team.no_turn();
    team.restart_with(setup().conversing());
    team.chat(ADA, "/routines").only("1 routine.").says("from chat");
}

#[test]
fn a_routine_from_chat_does_not_run_as_a_sponsor_who_never_saw_it() {
    let mut team = setup().start();
    team.say(ADA, "/routines add hourly, run df");
    team.restart_with(setup().sponsored_by("kim"));
    team.pass(3 * HOUR);
    team.no_turn();
    let notice = team.mail(KIM).only("earlier sponsor");
    team.say(KIM, notice.button("Resume"));
    team.pass(HOUR);
    assert_eq!(team.turn().conversation(), "ops tg:kim kim");
}

#[test]
fn many_routines_with_one_slot_all_run_and_are_listed_a_page_at_a_time() {
    let file =
        (0..250).fold(setup().conversing(), |file, number| file.routine(&format!("r{number:03}"), "@hourly", "go"));
    let mut team = file.start();
    let first = team.chat(ADA, "/routines").only("250 routines");
    team.chat(ADA, first.button("More")).only("`r010`").omits("`r009`");
    team.pass(HOUR + SECOND);
    assert_eq!(runs(&mut team).len(), 250);
}

#[test]
fn a_routine_that_runs_for_weeks_leaves_a_store_of_level_size() {
    let file = setup().conversing().timeouts(|timeouts| (timeouts.audit, timeouts.history) = (DAY, DAY));
    let mut team = file.routine("often", "@hourly", "go").start();
    let mut size_after = |days| {
        for _ in 0..24 * days {
            team.pass(HOUR);
            let run = team.turn();
            team.remember(&run, "a transcript");
            team.reply(&run, "done");
        }
        team.store.len()
    };
    let (early, late) = (size_after(10), size_after(20));
    // Each day's totals are kept for longer.
    assert!(late <= early + 100, "{early} records grew to {late}");
}
