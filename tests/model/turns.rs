//! The course of a turn, and what it costs.

use countersign_testkit::{
    model::{Answer, Api, Cue, Request, ScriptedModel},
    program::{Team, Via},
};
use serde_json::json;

use super::{exchange, last, obedient, scripted, start};
use crate::plan;

on_every_api!(calls_made_together_each_get_their_result, tokens_are_counted_as_the_provider_reports_them);

async fn calls_made_together_each_get_their_result(api: Api) {
    let plan = plan();
    plan.write("work/a", "apples");
    plan.write("work/b", "beans");
    let (team, model) = scripted(plan, api, |request| match request.result() {
        Some(_) => obedient(request),
        None => Answer::text("Let me look.")
            .and_call("read_file", json!({ "path": "a" }))
            .and_call("no such tool!", json!({}))
            .and_call("read_file", json!({ "path": "b" })),
    })
    .await;
    for _ in 0..2 {
        let reply = exchange(&team.sam, "what is there?", "Result").await;
        assert!(
            reply.text.starts_with("Let me look.\n\nResult") && reply.says("apples") && reply.says("beans"),
            "{reply}"
        );
    }
    assert_eq!(last(&model).latest().len(), 3);
}

async fn tokens_are_counted_as_the_provider_reports_them(api: Api) {
    let (team, model) = scripted(plan(), api, |_| Answer::text("Good day")).await;
    exchange(&team.priya, "hello", "Good day").await;
    let used = last(&model).tokens() + "Good day".len() / 4;
    let usage = exchange(&team.sam, "/usage", "Model tokens used").await;
    assert_eq!(usage.text.matches(&format!(": {used} today")).count(), 2, "{usage}");
}

#[tokio::test]
async fn a_person_past_their_daily_cap_is_refused_and_the_sponsor_warned() {
    let (team, model) = start(plan().toml("agents.ops.daily_tokens.person = 100"), Api::Chat).await;
    exchange(&team.priya, "hello", "Heard").await;
    team.sam.hears("of today's 100 tokens").await;
    exchange(&team.priya, "more", "daily limit of 100 model tokens").await;
    assert_eq!(model.requests().len(), 1);
    exchange(&team.sam, "hello", "Heard").await;
}

#[tokio::test]
async fn a_slow_reply_grows_in_one_message() {
    let cue = Cue::default();
    let seen = cue.clone();
    let model = ScriptedModel::start(move |_| Answer::text("Once upon a time").pausing_for(&seen));
    let team = Team::with_model(plan(), Via::TelegramPolling, &model, Api::Anthropic).await;
    let draft = exchange(&team.priya, "a story, please", "Once upon").await;
    assert_eq!(draft.text, "Once upon a …");
    cue.give();
    assert_eq!(team.priya.line.screen().edited(&draft).await.text, "Once upon a time");
    assert_eq!(team.priya.catches_up().await.len(), 1);
}

#[tokio::test]
async fn a_turn_stops_at_its_limit_of_calls_and_can_continue() {
    let plan = plan().toml("limits.calls_per_turn = 3\nagents.ops.review = 'off'");
    let (team, _model) =
        scripted(plan, Api::Anthropic, |_| Answer::call("shell", json!({ "command": Team::COUNTED }))).await;
    for (message, runs) in [("count", 3), ("yes, go on", 6)] {
        exchange(&team.sam, message, "limit of 3 tool calls in one turn. Shall I continue?").await;
        assert_eq!(team.runs(), runs);
    }
}

#[tokio::test]
async fn only_the_tools_that_the_agent_was_given_are_offered() {
    let (team, model) = start(plan().toml("agents.ops.tools = ['ask_primary']"), Api::Chat).await;
    exchange(&team.sam, "hello", "Heard").await;
    assert_eq!(last(&model).tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(), ["ask_primary"]);
}

#[tokio::test]
async fn the_unchanging_start_and_the_history_are_marked_for_caching() {
    let (team, model) = start(plan(), Api::Anthropic).await;
    for _ in 0..3 {
        exchange(&team.sam, "hello", "Heard").await;
    }
    let Request { body, .. } = last(&model);
    let marked = |blocks: &serde_json::Value| blocks[0]["cache_control"].is_object();
    let messages: Vec<_> = body["messages"].as_array().unwrap().iter().map(|it| marked(&it["content"])).collect();
    assert!(marked(&body["system"]));
    assert_eq!(messages, [false, false, false, true, true]);
    assert_eq!(body["system"], model.requests()[0].body["system"]);
}
