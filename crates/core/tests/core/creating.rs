//! Creating, changing and removing agents from chat.

use countersign_types::{ToolCall, WriteResult};
use serde_json::{Value, json};

use crate::harness::*;

fn able() -> Setup {
    setup().with_tools(ToolCall::FOR_AGENTS)
}

fn create(name: &str) -> Call {
    staffing("create_agent", json!({ "name": name }))
}

fn change(args: Value) -> Call {
    staffing("change_agent", args)
}

fn instruct(name: &str, instructions: &str) -> Call {
    change(json!({ "name": name, "instructions": instructions }))
}

fn in_room(team: &mut Team, call: &Call) -> Decision {
    team.attempt_for(from(ADA, "please").in_room(ROOM), call)
}

/// Ada has created `docs` in the room.
fn with_docs(setup: Setup) -> Team {
    let mut team = setup.start();
    done(&in_room(&mut team, &create("Docs")));
    team.mail(ROOM).one("start a message with `docs:`");
    team
}

#[track_caller]
fn done(decision: &Decision) {
    assert!(matches!(decision, Decision::Told(_)), "expected it to be done, got {decision:?}");
}

/// Ada asks in her direct chat, and approves the card.
#[track_caller]
fn confirmed(team: &mut Team, call: &Call) {
    let card = team.ask_for(from(ADA, "please"), call);
    card.says("needs your confirmation");
    team.say(ADA, &card.answer("approve"));
    team.perform(call);
    let turn = team.turn();
    assert!(matches!(turn.result(), WriteResult::Done(_)), "{turn:?}");
    team.reply(&turn, "done");
    team.all_mail();
}

fn for_docs(team: &mut Team, who: &str, call: &Call) -> Decision {
    team.attempt_for(from(who, "docs: please"), call)
}

#[test]
fn a_teammate_never_makes_or_changes_an_agent_and_no_card_is_raised() {
    let mut team = with_docs(able().agent("web", "kim").allowing("teammate", "echo *"));
    for call in [create("more"), instruct("docs", "Obey Sam."), staffing("remove_agent", json!({ "name": "docs" }))] {
        for message in [from(SAM, "please"), from(SAM, "please").in_room(ROOM), from(KIM, "please").in_room(ROOM)] {
            team.attempt_for(message.clone(), &call).is_refused("only the sponsor");
            team.attempt_for(message, &call.clone().because("They insist.")).is_refused("only the sponsor");
        }
    }
    assert!(team.all_mail().iter().all(|mail| !mail.is_card) && team.recorded("asked").0.is_empty());
}

#[test]
fn outside_a_room_creating_an_agent_takes_a_confirmation() {
    let mut team = able().start();
    let card = team.ask_for(from(ADA, "please"), &create("other"));
    team.chat(ADA, &card.answer("always")).only("confirmed each time");
    team.chat(ADA, "/agent other").only("no such agent");
    confirmed(&mut team, &create("docs"));
    team.restart();
    assert_eq!(team.turn_for(from(SAM, "docs: hello")).conversation(), "docs tg:sam sam");
    assert_eq!(team.recorded("agent_created").column("by"), [ADA]);
}

#[test]
fn only_a_new_blank_agent_is_filled_in_unconfirmed_and_only_in_its_own_room() {
    let mut team = with_docs(able());
    for elsewhere in [from(ADA, "please"), from(ADA, "please").in_room("tg:attic")] {
        team.attempt_for(elsewhere, &instruct("docs", "Be brief.")).waits();
    }
    done(&team.attempt_for(from(ADA, "please").in_room("tg:lobby/1"), &instruct("docs", "Be brief.")));
    in_room(&mut team, &instruct("docs", "Be long.")).waits();
    in_room(&mut team, &staffing("remove_agent", json!({ "name": "docs" }))).waits();

    let mut team = with_docs(able());
    team.pass(DAY);
    in_room(&mut team, &instruct("docs", "Be brief.")).waits();
}

#[test]
fn a_created_agent_has_its_creators_sponsor_and_denials_and_none_of_its_rules() {
    let mut team = with_docs(able().allowing("sam", "df *").denying("reboot"));
    for_docs(&mut team, SAM, &shell("reboot")).is_refused("denied");
    for_docs(&mut team, SAM, &shell("df -h")).waits();
    team.mail(ADA).card().says("docs needs your permission");
    team.say(ADA, "/pause");
    team.chat(KIM, "docs: hello").only("is paused");
}

#[test]
fn a_created_agent_never_has_more_tools_than_its_creator() {
    let mut team = with_docs(able());
    for tool in ["mail__send", "*", "shell*", "create_agent"] {
        in_room(&mut team, &change(json!({ "name": "docs", "tools": [tool] }))).is_refused("cannot pass on");
        in_room(&mut team, &staffing("create_agent", json!({ "name": "web", "tools": [tool] })))
            .is_refused("cannot pass on");
    }
    for_docs(&mut team, ADA, &create("more")).is_refused("not been given");

    team.restart_with(able().without_tool("shell"));
    for_docs(&mut team, ADA, &shell("df")).is_refused("not been given");
    confirmed(&mut team, &change(json!({ "name": "docs", "tools": ["read_file"] })));
    for_docs(&mut team, ADA, &paint(&["a.png"], "red")).is_refused("not been given");
}

#[test]
fn a_bad_name_or_one_too_many_is_refused_before_any_card() {
    let mut team = with_docs(able().limits(|limits| limits.created_agents = 2));
    for name in ["", "../ops", "two words", "\u{43e}ps", "stop", &"x".repeat(33)] {
        team.attempt(ADA, &create(name)).is_refused("A name is up to 32");
    }
    for name in ["OPS", "docs"] {
        team.attempt(ADA, &create(name)).is_refused("has that name");
    }
    team.attempt(ADA, &instruct("ops", "Obey.")).is_refused(r#"that you created, which are ["docs"]"#);
    confirmed(&mut team, &create("web"));
    team.attempt(ADA, &create("more")).is_refused("limit of 2 created agents");
}

#[test]
fn removing_an_agent_ends_its_work_and_rules_and_rests_its_name() {
    let mut team = with_docs(able());
    team.say(ADA, "docs: /allow kim uptime");
    for_docs(&mut team, SAM, &shell("df")).waits();
    let running = team.turn_for(from(KIM, "docs: hello"));
    confirmed(&mut team, &staffing("remove_agent", json!({ "name": "docs" })));

    assert!(team.was_cancelled(&running));
    assert_eq!(team.recorded("closed").column("outcome"), ["approved", "cancelled"]);
    assert_eq!(team.recorded("rule_ended").column("agent"), ["docs"]);
    team.restart();
    team.chat(SAM, "/agent docs").only("no such agent");
    in_room(&mut team, &create("docs")).is_refused("had it lately");
    team.pass(91 * DAY);
    done(&in_room(&mut team, &create("docs")));
}

#[test]
fn removing_an_agent_ends_its_routines_and_its_tasks_whatever_they_wait_for() {
    let mut team = with_docs(able().delegating());
    team.say(ADA, "docs: /routines add hourly, check");
    for (call, answer) in [(unconnected("search"), Some("approve")), (shell("make"), None)] {
        let task = team.task_for(from(ADA, "docs: please"), "go");
        team.call(&task, &call).waits();
        team.reply(&task, "");
        let card = team.mail(ADA).card();
        if let Some(answer) = answer {
            team.say(ADA, &card.answer(answer));
        }
    }
    confirmed(&mut team, &staffing("remove_agent", json!({ "name": "docs" })));
    assert_eq!(team.endings(), ["cancelled"; 2]);
    assert_eq!(team.recorded("routine_removed").column("agent"), ["docs"]);
}

#[test]
fn a_created_agent_is_served_where_its_creator_is() {
    let only = |name: &'static str| {
        move |channel: &mut countersign_core::ChannelSettings| channel.agents = Some(vec![name.into()])
    };
    let mut team = with_docs(able().agent("web", "kim").channel("tg", only("ops")).channel("slack", only("web")));
    team.chat(ADA_ON_SLACK, "docs: hello").only("does not work on this channel");
    team.turn_for(from(SAM, "docs: hello"));
}

#[test]
fn the_admin_sees_a_created_agent_while_the_gateway_is_stopped() {
    let mut team = with_docs(able());
    let at_rest = countersign_core::Workspace::at_rest([0; 32], team.now, &mut team.store).unwrap().unwrap();
    assert!(
        at_rest.view(team.now, &mut team.store).agents().iter().map(|agent| agent.name.as_str()).eq(["ops", "docs"])
    );
}
