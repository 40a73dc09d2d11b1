//! What reaches the model, and for whom.

use std::os::unix::fs::symlink;

use countersign_testkit::{
    model::{Answer, Api, Cue, KEY, ScriptedModel},
    program::{Team, Via},
};
use serde_json::json;

use super::{exchange, last, obedient, order, scripted, start};
use crate::plan;

#[tokio::test]
async fn the_notes_are_loaded_only_in_the_sponsors_direct_chat() {
    let plan = plan().toml("agents.ops.notes = 'notes.md'");
    plan.write("notes.md", "Sam is allergic to kiwi.");
    let (team, model) = start(plan, Api::Chat).await;
    let sam_in_room = team.sam.at(&team.sam.line.room("lunch", &[&team.sam, &team.priya]));
    let read = order("read_file", json!({ "path": team.program.plan.path("notes.md") }));
    for person in [&team.priya, &sam_in_room] {
        exchange(person, &read, "private notes").await;
    }
    assert!(model.requests().iter().all(|request| !request.holds("kiwi")));

    exchange(&team.sam, "hello", "Heard").await;
    assert!(last(&model).system.contains("allergic to kiwi") && last(&model).system.contains("notes.md"));
}

#[tokio::test]
async fn the_model_keeps_notes_that_outlive_the_conversation() {
    let (team, model) = start(plan().toml("agents.ops.notes = 'notes.md'"), Api::Chat).await;
    let note = json!({ "path": team.program.plan.path("notes.md"), "content": "Sam likes figs." });
    exchange(&team.sam, &order("write_file", note), "Result").await;
    team.sam.say("/new").await;
    exchange(&team.sam, "hello", "Heard").await;
    assert!(last(&model).system.contains("Sam likes figs.") && last(&model).messages.len() == 1);
}

#[tokio::test]
async fn instructions_are_read_for_each_turn_and_never_through_a_link() {
    let (team, model) = start(plan(), Api::Chat).await;
    let plan = &team.program.plan;
    symlink(plan.path("acme.toml"), plan.path("work/AGENTS.md")).unwrap();
    exchange(&team.priya, "hello", "Heard").await;
    assert!(!last(&model).holds("agents.ops"));

    std::fs::remove_file(plan.path("work/AGENTS.md")).unwrap();
    for instruction in ["Answer in French.", "Answer in Welsh."] {
        plan.write("work/AGENTS.md", instruction);
        exchange(&team.priya, "hello", "Heard").await;
        assert!(last(&model).system.contains(instruction));
    }
}

#[tokio::test]
async fn no_secret_of_the_gateways_reaches_the_model_by_any_way() {
    let plan = plan().toml("agents.ops.instructions = 'ops.md'\nagents.ops.notes = 'notes.md'");
    for file in ["ops.md", "notes.md", "work/found.txt"] {
        plan.write(file, format!("{file} says {KEY}"));
    }
    let (team, model) = start(plan, Api::Chat).await;
    exchange(&team.sam, &format!("is it {KEY}?"), "Heard").await;
    exchange(&team.sam, &order("read_file", json!({ "path": "found.txt" })), "found.txt says").await;
    assert!(last(&model).holds("ops.md says") && last(&model).holds("notes.md says"));
    assert!(model.requests().iter().all(|request| !request.holds(KEY)));
}

#[tokio::test]
async fn a_room_shares_its_words_but_not_one_speakers_results() {
    let plan = plan();
    plan.write("work/salaries.txt", "Priya earns 77 shells");
    let model = ScriptedModel::start(|request| match request.result() {
        Some(_) => Answer::text("I have read it."),
        None if request.news().contains("what now") => Answer::text("Nothing."),
        None => obedient(request),
    });
    let team = Team::with_model(plan, Via::TelegramPolling, &model, Api::Chat).await;
    let room = team.sam.line.room("payroll", &[&team.sam, &team.priya]);
    team.sam.line.emulator().unwrap().say(&team.sam.id, &room, "the deploy is at five");
    exchange(&team.sam.at(&room), &order("read_file", json!({ "path": "salaries.txt" })), "I have read it").await;
    assert!(last(&model).holds("77 shells"));

    exchange(&team.priya.at(&room), "what now?", "Nothing").await;
    let news = last(&model).news();
    assert!(news.contains("wrote earlier:\n```\nthe deploy is at five") && news.contains("I have read it"), "{news}");
    assert!(!last(&model).holds("77 shells"));

    exchange(&team.priya.at(&room), "and what now?", "Nothing").await;
    assert!(!last(&model).messages[0].text.contains("the deploy"), "context is not kept in the history");
}

#[tokio::test]
async fn two_speakers_whose_turns_overlap_keep_their_own_history_and_rights() {
    let plan = plan();
    plan.write("work/plans.txt", "we sail at dawn");
    let cue = Cue::default();
    let both_asked = cue.clone();
    let (team, model) = scripted(plan, Api::Chat, move |request| obedient(request).after(&both_asked)).await;
    for person in [&team.sam, &team.priya] {
        person.say(&format!("{} here\n{}", person.name, order("read_file", json!({ "path": "plans.txt" })))).await;
        model.request(|request| request.holds(&format!("{} here", person.name))).await;
    }
    cue.give();
    team.sam.hears("we sail at dawn").await;
    team.priya.hears("cannot be done").await;

    exchange(&team.priya, "and now?", "and now?").await;
    for request in model.requests().iter().filter(|request| request.holds("Priya here")) {
        assert!(!request.holds("Sam here") && !request.holds("we sail"));
    }
}
