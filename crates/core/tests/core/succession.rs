//! What becomes of work and approvals when whoever they rest on loses their say.

use countersign_core::Role;

use crate::harness::*;

#[test]
fn a_sponsor_who_is_replaced_in_the_file_has_no_more_tasks_or_runs() {
    let file = setup().delegating().routine("disks", "@yearly", "check");
    let mut team = file.clone().start();
    let waiting = team.task("clean up");
    team.call(&waiting, &shell("rm -r build")).waits();
    team.reply(&waiting, "");
    let card = team.mail(ADA).card();
    team.task("carry on");
    team.say(ADA, "/routines run disks");

    team.restart_with(file.sponsored_by("kim"));
    team.no_turn();
    assert_eq!(team.endings(), ["cancelled"; 3]);
    team.chat(KIM, &format!("/again {}", card.id())).only("no longer has access");
}

#[test]
fn approvals_lapse_when_the_file_replaces_the_sponsor_or_their_account() {
    for changed in [setup().sponsored_by("kim"), setup().person("ada", Role::Teammate, &["tg:ada2"])] {
        let mut team = Team::new();
        team.leave_grant_unspent(from(SAM, "please"), "df");
        let card = team.ask_for(from(SAM, "please"), &message(ROOM, "hello"));
        team.say(ADA, &card.answer("approve"));
        team.restart_with(changed);
        assert!(!team.has_write_to_make());
        team.attempt(SAM, &shell("df")).waits();
    }
}

#[test]
fn a_deputys_unused_approval_ends_with_their_time() {
    for (command, stands) in [("/away off", false), ("/role kim blocked", false), ("/away for 3 days deputy kim", true)]
    {
        let mut team = Team::new();
        team.say(ADA, "/away for 2 days deputy kim");
        team.attempt(SAM, &shell("df")).waits();
        let card = team.mail(KIM).card();
        team.say(KIM, &card.answer("approve"));
        team.say(ADA, command);
        assert_eq!(team.work(&shell("df")).is_run(), stands, "{command}");
    }
}

#[test]
fn a_new_sponsor_can_take_a_routine_on_before_its_next_slot() {
    let mut team = Team::new();
    team.say(ADA, "/routines add disks: hourly, run df");
    team.restart_with(setup().sponsored_by("kim"));
    team.chat(KIM, "/routines resume disks").only("due next");
    team.pass(HOUR);
    assert_eq!(team.turn().conversation(), "ops tg:kim kim");
}

#[test]
fn a_task_whose_sign_in_is_called_off_has_not_completed() {
    let mut team = setup().delegating().start();
    let task = team.task("search the wiki");
    team.call(&task, &unconnected("search")).waits();
    team.reply(&task, "");
    let card = team.mail(ADA).card();
    team.say(ADA, card.button("Connect"));
    team.restart_with(setup().delegating().sponsored_by("kim"));
    assert_eq!(team.endings(), ["cancelled"]);
}
