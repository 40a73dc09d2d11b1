//! Stores as each release wrote them, which every later one must open.

use std::{env, fs};

use countersign_core::{
    Event, Role, Visit, Workspace,
    admin::Act,
    backup::{self, FORMAT},
    filed,
    sign_in::{Change, Proof},
};
use countersign_types::{Digest, Filing, Sealed, ToolCall, Zone};
use serde_json::json;

use crate::harness::*;

fn path(format: u32) -> String {
    format!("{}/tests/formats/{format}.txt", env!("CARGO_MANIFEST_DIR"))
}

fn file() -> Setup {
    let file = setup()
        .unpaired()
        .person("ada", Role::Teammate, &[ADA])
        .with_web_chat()
        .reviewed(1000)
        .with_tools(ToolCall::FOR_AGENTS)
        .delegating();
    file.agent("docs", "kim").routine("weekly", "0 9 * * 5", "sum up").limits(|limits| limits.task_depth = 1)
}

/// When the story is set, from the start of the harness's clock.
const LATER: std::time::Duration = DAY.saturating_mul(401);

fn confirm(team: &mut Team, call: &Call) {
    let card = team.ask_for(from(ADA, "please"), call);
    team.say(ADA, &card.answer("approve"));
    team.perform(call);
    let turn = team.turn();
    team.reply(&turn, "done");
}

fn people(team: &mut Team) {
    team.act(Act::SetSponsor { agent: "ops".into(), who: "ada".into() }).unwrap();
    let code = team.chat(ADA, "/link").only("other account").word_after("/pair ");
    team.say("slack:second", &format!("/pair {code}"));
    team.hear(from(EVE, "hello").id("first"));
    let (link, by) = (Digest::of("link"), ADA.parse().unwrap());
    team.handle(Event::SignIn(Change::Invite { link, role: Role::Guest, note: "Zoe".into(), by }));
    let (proof, session) = (Proof::AdminToken, Digest::of("session"));
    team.handle(Event::SignIn(Change::Enter { proof, session, name: "Admin".into(), current: None }));
    let filing = Filing { drawer: "chat".into(), position: 1, text: "hello".into() };
    team.handle(Event::Filed { channel: "web".into(), filing });
    team.mark("slack", "since", Some("1"));
    team.move_room("tg:old", "tg:new");
    team.hear(from(SAM, "/agent docs").in_room("tg:lobby/1"));
}

fn work(team: &mut Team) {
    for name in ["helper", "temp"] {
        let turn = team.turn_for(from(ADA, "make one, as in https://example.org/").in_room(ROOM));
        team.call(&turn, &staffing("create_agent", json!({ "name": name }))).is_told(name);
        team.remember(&turn, name);
        team.reply(&turn, "done");
    }
    confirm(team, &staffing("remove_agent", json!({ "name": "temp" })));
    confirm(team, &save_routine(&json!({})));
    let task = team.task("look around");
    team.call(&task, &start_task("go deeper")).is_refused("the limit");
    team.reply(&task, "done");
    team.task("keep watch");
    team.spend(SAM, 100);
}

/// `ops` is connected to the wiki, and `docs` is on its way there.
fn accounts(team: &mut Team) {
    let card = team.ask_for(from(ADA, "please"), &unconnected("search"));
    let link = team.chat(ADA, card.button("Connect")).one("/connect/").text;
    let code: String =
        link.split_once("/connect/").unwrap().1.chars().take_while(char::is_ascii_alphanumeric).collect();
    team.visit(&code, Visit::Left { state: Sealed("state".into()), notes: Sealed("notes".into()) });
    team.visit("state", Visit::Returned);
    team.visit("state", Visit::Ended(Ok(Sealed("tokens".into()))));
    let turn = team.turn();
    team.reply(&turn, "done");
    team.attempt_for(from(KIM, "docs: please"), &unconnected("search")).waits();
    let card = team.mail(KIM).card();
    team.say(KIM, card.button("Connect"));
}

fn approvals(team: &mut Team) {
    team.say(ADA, "/allow gus uptime");
    team.attempt(GUS, &shell("uptime")).runs();
    team.leave_grant_unspent(from(SAM, "please").in_room(ROOM), "make");
    let card = team.ask(GUS, "reboot");
    team.say(ADA, &card.answer("no"));
    let turn = team.turn();
    team.suspect(Some(&turn));
    team.reply(&turn, "refused");
    team.ask(SAM, "df");
    team.check(None, &read(Zone::Shared), Some("first")).is_allowed();
    confirm(team, &message(KIM, "Lunch at noon"));
    team.say(KIM, "/away for 2 days");
    team.say(KIM, "/pause");
}

fn post(team: &mut Team) {
    let ticket = team.request(from(SAM_ON_HOOK, "hello"));
    team.hang_up(ticket);
    let turn = team.turn();
    team.reply(&turn, "held for Sam");
    team.request(from(KIM_ON_HOOK, "/whoami"));
    team.stall_sends_to("slack:second");
    team.say("slack:second", "/whoami");
    team.hear(from(KIM, "ops: compare").piece_of("a", "1.jpg"));
}

/// With `COUNTERSIGN_WRITE_FIXTURE` set, it also writes this format's fixture.
#[test]
fn one_story_fills_every_table() {
    let mut team = setup().start();
    // These are pruned, and leave the story to complete the thousand that makes a column in the audit log's index.
    (0..990).for_each(|_| team.handle(Event::Reloaded(String::new())));
    team.restore_after(SECOND);
    team.pass(nearly(LATER));
    team.restart_with(file());
    for chapter in [people, work, accounts, approvals, post] {
        chapter(&mut team);
    }
    let empty: Vec<_> = team.census().into_iter().filter(|(_, count)| *count == 0).collect();
    assert!(empty.is_empty(), "add to the story what fills {empty:?}");
    if env::var_os("COUNTERSIGN_WRITE_FIXTURE").is_some() {
        fs::write(path(FORMAT), team.dump()).unwrap();
    }
}

#[test]
fn this_formats_fixture_has_a_record_in_every_table() {
    let fixture = fs::read_to_string(path(FORMAT)).unwrap();
    for table in backup::tables() {
        let is_there = fixture.lines().any(|line| line.split(' ').next() == Some(&table));
        assert!(is_there, "{table} is missing: docs/architecture.md says how to write the fixture");
    }
}

#[test]
fn every_formats_fixture_opens_and_what_is_in_it_works() {
    for format in 1..=FORMAT {
        let mut team = file().start();
        team.now += LATER;
        team.restart_on(&fs::read_to_string(path(format)).unwrap());
        assert!(Workspace::at_rest([0; 32], team.now, &mut team.store).unwrap().is_some());
        team.mail("slack:second").only("You are");
        let task = team.turn();
        assert_eq!(task.instruction().1, "keep watch");
        team.reply(&task, "all quiet");
        team.collect(SAM_ON_HOOK).only("held for Sam");
        team.collect(KIM_ON_HOOK).only("You are");

        let card = team.chat(ADA, "/pending").card();
        team.say("slack:second", card.button("Approve once"));
        team.work(&shell("df")).runs();
        team.attempt_for(from(SAM, "go on").in_room(ROOM), &shell("make")).runs();
        team.attempt(GUS, &shell("uptime")).runs();
        team.attempt(GUS, &shell("git push").outbound()).is_refused("prompt injection");
        team.check(None, &shell("other"), Some("first")).is_refused("another call");
        let turn = team.turn_for(from(ADA, "hello").in_room(ROOM));
        assert_eq!(turn.history().len(), 2);
        team.reply(&turn, "hello");
        let turn = team.turn_for(from(ADA, "helper: hello"));
        assert!(turn.conversation().starts_with("helper "));
        team.reply(&turn, "hello");

        team.chat(ADA, "/routines").one("`disks`, due next");
        team.chat(ADA, "/tasks").one("look around");
        team.chat(ADA, "/usage").one("100 today").says("ops");
        team.chat(KIM, "/away").only("You are away");
        assert_eq!(team.view().people().strangers.len(), 1);
        assert!(team.view().visitor(&Digest::of("session")).is_some() && team.view().invitations().len() == 1);
        assert_eq!(team.view().days(1)[0].refused, 1);
        assert_eq!(filed(&mut team.store, &"web".into(), "chat", 1, 1), ["hello"]);
        assert_eq!(team.accounts[0].tokens.0, "tokens");
        assert_eq!(team.marks("slack").len(), 1);
        assert_eq!(team.recorded("agent_created").0.len(), 2);
        assert!(team.verify(None).intact);
        team.pass(SECOND);
        assert_eq!(team.turn().messages(), ["compare [1.jpg]"]);
        assert_eq!(team.store.spoiled, None);
    }
}
