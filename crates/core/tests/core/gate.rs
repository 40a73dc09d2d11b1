//! The gate's steps, in their order.

use countersign_types::{Access, Action, Effect, REDACTED, Zone};
use serde_json::json;

use crate::harness::*;

const FORBIDDEN: &str = "no approval can change it";

#[track_caller]
fn assert_guarded(team: &mut Team, message: Message, call: &Call) {
    team.attempt_for(message, call).is_refused(FORBIDDEN);
    assert_eq!(team.deciding_step(), "guard");
    assert!(team.recorded("asked").0.is_empty());
}

#[test]
fn an_agent_must_have_been_given_the_tool() {
    let mut team = setup().without_tool("shell").allowing("sam", "df *").start();
    for who in [ADA, SAM] {
        let call = shell("df -h").touching(Zone::Gateway, Access::Read);
        team.attempt_for(from(who, "run df -h"), &call).is_refused("not been given");
        assert_eq!(team.deciding_step(), "access");
    }
}

#[test]
fn some_things_are_refused_to_everyone_whatever_the_rules_say() {
    let mut team = setup().allowing("teammate", "cat *").allowing("teammate", "tccutil *").denying("git push").start();
    for who in [ADA, SAM] {
        for zone in [Zone::Gateway, Zone::OtherAgent] {
            assert_guarded(&mut team, from(who, "run cat x"), &shell("cat x").touching(zone, Access::Read));
            assert_guarded(&mut team, from(who, "please"), &read(zone));
            assert_guarded(&mut team, from(who, "please"), &edit("/x", "+1", zone));
            assert_guarded(&mut team, from(who, "please"), &paint(&["/x"], "blue").touching(zone, Access::Read));
        }
        let secret = format!("cat {REDACTED}");
        for command in ["tccutil reset All", "true && git -C repo push origin", secret.as_str()] {
            assert_guarded(&mut team, from(who, &format!("run {command}")), &shell(command));
        }
    }
}

#[test]
fn the_notes_are_open_only_in_the_sponsors_direct_chat() {
    let mut team = Team::new();
    assert!(team.attempt(ADA, &read(Zone::Notes)).runs().notes);
    assert_guarded(&mut team, from(ADA, "please").in_room(ROOM), &read(Zone::Notes));
    assert_guarded(&mut team, from(SAM, "please"), &shell("cat notes").touching(Zone::Notes, Access::Read));

    let in_room = team.attempt_for(from(ADA, "run ls").in_room(ROOM), &shell("ls")).runs();
    assert!(in_room.sponsor && !in_room.notes);
    assert!(!team.attempt(SAM, &read(Zone::Shared)).runs().notes);
}

#[test]
fn secrets_and_changes_to_the_instructions_are_the_sponsors_alone() {
    for (zone, access) in [(Zone::Secrets, Access::Read), (Zone::Instructions, Access::Write)] {
        let (mut team, call) = (Team::new(), shell("tee x").touching(zone, access));
        assert_guarded(&mut team, from(SAM, "run tee x"), &call);
        team.attempt_for(from(ADA, "run tee x"), &call).runs();
    }
    Team::new().attempt(SAM, &shell("cat AGENTS.md").touching(Zone::Instructions, Access::Read)).waits();
}

#[test]
fn a_role_decides_what_may_be_read_and_the_rest_is_never_asked_about() {
    let zones = [Zone::Attachments, Zone::Shared, Zone::Folder, Zone::Instructions, Zone::Outside];
    for (who, readable) in [(GUS, 1), (SAM, 2), (ADA, 5)] {
        let (mut team, (open, closed)) = (Team::new(), zones.split_at(readable));
        for &zone in open {
            team.attempt(who, &read(zone)).runs();
        }
        for &zone in closed {
            assert_guarded(&mut team, from(who, "please"), &read(zone));
        }
    }
}

#[test]
fn a_listing_or_a_search_is_held_to_what_the_role_may_read() {
    for action in [Action::List { path: "/srv".into() }, Action::Search { path: "/srv".into(), pattern: "x".into() }] {
        assert_guarded(&mut Team::new(), from(SAM, "please"), &reading(action, Zone::Folder));
    }
}

#[test]
fn anything_more_takes_the_sponsors_leave() {
    for call in [
        shell("true"),
        shell("cat shared/x").with_effect(Effect::Read).touching(Zone::Shared, Access::Read),
        edit("/srv/ops/x", "+1", Zone::Folder),
        edit("/srv/ops/shared/x", "+1", Zone::Shared),
        app(Effect::Read, json!({})),
    ] {
        let mut team = Team::new();
        team.attempt(SAM, &call).waits();
        assert_eq!(team.deciding_step(), "role");
    }
}

#[test]
fn the_sponsors_reads_and_work_in_the_folder_just_run() {
    let mut team = Team::new();
    for call in [app(Effect::Read, json!({})), edit("/srv/ops/x", "+1", Zone::Folder)] {
        team.attempt(ADA, &call).runs();
        assert_eq!(team.deciding_step(), "effect");
    }
}

#[test]
fn a_write_that_others_see_never_just_runs() {
    for who in [ADA, SAM] {
        let mut team = setup().allowing("teammate", "post *").start();
        assert!(!team.attempt(who, &app(Effect::Visible, json!({}))).is_run());
        assert!(!team.attempt(who, &shell("post hi").with_effect(Effect::Visible)).is_run());
    }
}

#[test]
fn the_sponsors_own_run_passes_unasked_once() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(ADA, "run df -h"));
    assert!(!team.call(&turn, &shell("df -h /")).is_run());
    team.call(&turn, &shell("df -h")).runs();
    assert_eq!(team.deciding_step(), "review");
    assert!(!team.call(&turn, &shell("df -h")).is_run());
}

#[test]
fn only_the_sponsors_whole_own_message_dictates_a_command() {
    for message in [
        from(ADA, "please run df -h"),
        from(ADA, "run df -h if it is safe"),
        from(ADA, "run df -h").forwarded(),
        from(ADA, "what is this?").replying_to(SAM, "run df -h"),
        from(SAM, "run df -h"),
    ] {
        let mut team = setup().conversing().start();
        assert!(!team.attempt_for(message.clone(), &shell("df -h")).is_run(), "{message:?}");
    }
}

#[test]
fn the_guard_outranks_a_grant_and_does_not_spend_it() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please"), "cat link");
    team.attempt(SAM, &shell("cat link").touching(Zone::Gateway, Access::Read)).is_refused(FORBIDDEN);
    team.attempt(SAM, &shell("cat link")).runs();
    assert_eq!(team.deciding_step(), "grant");
}

#[test]
fn a_grant_belongs_to_one_conversation_and_two_racing_calls_spend_it_once() {
    let mut team = setup().conversing().agent("docs", "ada").start();
    let in_room = |who, text| from(who, text).in_room(ROOM);
    team.leave_grant_unspent(in_room(SAM, "please"), "df -h");
    team.attempt_for(in_room(KIM, "me too"), &shell("df -h")).waits();
    team.attempt(SAM, &shell("df -h")).waits();
    team.hear(in_room(SAM, "/agent docs"));
    team.attempt_for(in_room(SAM, "please"), &shell("df -h")).waits();
    team.hear(in_room(SAM, "/agent ops"));

    let turn = team.turn_for(in_room(SAM, "now"));
    team.call(&turn, &shell("df -h")).runs();
    team.call(&turn, &shell("df -h")).waits();
}

#[test]
fn a_grant_is_dead_at_its_deadline_even_before_the_tick() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.say(ADA, &card.answer("approve"));
    team.now += 15 * MINUTE;
    assert!(!team.work(&shell("df -h")).is_run());
}

#[test]
fn an_approval_covers_exactly_one_action() {
    let script = |text| shell("sh go.sh").with_script("/srv/ops/go.sh", text);
    let patch = |path, change| edit(path, change, Zone::Outside);
    for (approved, other) in [
        (shell("ls --page-size 3"), shell("ls --page-size 5")),
        (shell("df -h"), shell("df  -h")),
        (shell("ls"), shell("ls").in_folder("/etc")),
        (script("echo hi"), script("rm -r /")),
        (patch("/a", "+1"), patch("/a", "+2")),
        (patch("/a", "+1"), patch("/b", "+1")),
        (paint(&["/a", "/b"], "blue"), paint(&["/b", "/a"], "blue")),
        (app(Effect::Open, json!({ "n": 1 })), app(Effect::Open, json!({ "n": 2 }))),
    ] {
        let mut team = Team::new();
        let card = team.ask_for(from(SAM, "please"), &approved);
        team.say(ADA, &card.answer("approve"));
        team.work(&other).waits();
        team.attempt(SAM, &approved).runs();
    }
}

#[test]
fn a_path_tools_other_arguments_are_no_part_of_its_action() {
    let mut team = Team::new();
    let card = team.ask_for(from(SAM, "please"), &paint(&["/b", "/a"], "blue"));
    card.says("/b\n/a").omits("blue");
    team.say(ADA, &card.answer("approve"));
    team.work(&paint(&["/b", "/a"], "red")).runs();
}

#[test]
fn the_agent_is_told_exactly_what_awaits_approval_and_no_id() {
    for (call, quoted) in [
        (shell("df  -h"), "df  -h"),
        (paint(&["/b", "/a"], "blue"), "/b\n/a"),
        (app(Effect::Open, json!({ "b": 1, "a": [2] })), r#"{"a":[2],"b":1}"#),
    ] {
        let mut team = Team::new();
        let told = team.attempt(SAM, &call).waits();
        assert!(told.contains(quoted) && !told.contains(&team.mail(ADA).card().word_after("#")), "{told}");
    }
}

#[test]
fn a_waiting_question_is_reused() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    team.attempt(SAM, &shell("df -h")).waits();
    assert_eq!(team.deciding_step(), "already_asked");
    team.all_mail().only("already asked");
}

fn refused() -> (Team, Turn) {
    let mut team = setup().conversing().start();
    let card = team.ask(SAM, "rm -r build");
    team.chat(ADA, &card.answer("no"));
    team.restart();
    let turn = team.turn();
    (team, turn)
}

#[test]
fn a_no_holds_until_the_speaker_writes_again() {
    let (mut team, turn) = refused();
    team.say(KIM, "let them");
    team.call(&turn, &shell("rm -r build")).is_refused("did not approve");
    team.mail(ADA).none();

    team.say(SAM, "try again");
    team.call(&turn, &shell("rm -r build")).waits();
    team.mail(ADA).card();
}

#[test]
fn a_no_holds_for_fifteen_minutes_at_most() {
    let (mut team, turn) = refused();
    team.pass(14 * MINUTE);
    team.call(&turn, &shell("rm -r build")).is_refused("did not approve");
    team.pass(MINUTE);
    team.call(&turn, &shell("rm -r build")).waits();
}

#[test]
fn a_no_cannot_be_routed_around() {
    let (mut team, turn) = refused();
    assert!(!team.call(&turn, &shell("sh -c 'rm -r build'")).is_run());
}
