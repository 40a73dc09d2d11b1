//! However a turn goes wrong, the person is told plainly and the next message works.

use std::sync::atomic::{AtomicUsize, Ordering};

use countersign_testkit::{
    model::{Answer, Api, KEY, Request, ScriptedModel},
    program::Team,
};
use serde_json::json;

use super::{exchange, last, obedient, order, scripted, start};
use crate::plan;

const DETAILS: &str = "account 8841 failed in /srv/models/shard.py";

on_every_api!(
    a_providers_failure_is_told_plainly_and_logged_in_detail,
    a_passing_failure_is_tried_again,
    a_call_that_cannot_be_read_is_not_run,
    what_overflows_the_window_leaves_the_conversation_usable,
);

/// Goes wrong in the way that the newest message names.
fn unreliable(request: &Request) -> Answer {
    let news = request.news();
    match news.lines().rev().nth(1).unwrap_or_default() {
        "crash" => Answer::error(500, DETAILS).retry_after(0),
        "quota" => Answer::error(429, DETAILS).retry_after(3600),
        "reject" => Answer::error(400, DETAILS),
        "key" => Answer::error(401, format!("{KEY} is wrong")),
        "cut" => Answer::text("The first half and").cut(),
        "flood" => Answer::text("spam".repeat(300_000)),
        "nothing" => Answer::text(""),
        "hang" => Answer::hang(),
        _ => obedient(request),
    }
}

async fn assert_usable(team: &Team, model: &ScriptedModel) {
    exchange(&team.sam, "are you there?", "are you there?").await;
    assert_eq!(model.violations().take(), [""; 0]);
}

async fn a_providers_failure_is_told_plainly_and_logged_in_detail(api: Api) {
    let (team, model) = scripted(plan(), api, unreliable).await;
    for (trouble, told, requests) in [
        ("crash", "not working just now", 4),
        ("quota", "too busy", 1),
        ("reject", "rejected the request", 1),
        ("key", "did not accept this gateway's key", 1),
        ("cut", "not working just now", 1),
        ("nothing", "without saying anything", 1),
    ] {
        let before = model.requests().len();
        let reply = exchange(&team.sam, trouble, told).await;
        assert!(!reply.says("8841"), "{reply}");
        assert_eq!(model.requests().len() - before, requests, "{trouble}");
        assert_usable(&team, &model).await;
    }
    team.program.logs(DETAILS).await;
    assert!(!team.program.logs("is wrong").await.contains(KEY));
}

async fn a_passing_failure_is_tried_again(api: Api) {
    let tries = AtomicUsize::new(0);
    let (team, _model) = scripted(plan(), api, move |_| match tries.fetch_add(1, Ordering::Relaxed) {
        0 => Answer::error(429, "slow down").retry_after(0),
        1 => Answer::error(503, "restarting").retry_after(0),
        _ => Answer::text("Here I am."),
    })
    .await;
    assert_eq!(exchange(&team.sam, "hello", "").await.text, "Here I am.");
}

async fn a_call_that_cannot_be_read_is_not_run(api: Api) {
    let script = |request: &Request| match request.news() {
        news if news.contains("are you there?") => obedient(request),
        _ => Answer::malformed_call("shell"),
    };
    let (team, model) = scripted(plan(), api, script).await;
    exchange(&team.sam, "do it", "tool calls that could not be read").await;
    assert!(last(&model).result().unwrap().contains("not a JSON object"));
    assert!(team.program.audit("event=decided").await.is_empty());
    assert_usable(&team, &model).await;
}

/// The model's real window is far smaller than the gateway has been told.
async fn what_overflows_the_window_leaves_the_conversation_usable(api: Api) {
    let plan = plan();
    plan.write("work/log.txt", format!("first line\n{}last line", "🦀 and more\n".repeat(50_000)));
    let (team, model) = start(plan, api).await;
    model.set_window(4000);
    let reply = exchange(&team.sam, &order("read_file", json!({ "path": "log.txt" })), "Result").await;
    assert!(reply.says("first line") && reply.says("too long to show whole"), "{reply}");
    assert_usable(&team, &model).await;

    for words in [5000, 150_000] {
        exchange(&team.sam, &"word ".repeat(words), "more than the model can take in").await;
        let before = model.requests().len();
        assert_usable(&team, &model).await;
        assert!(!model.requests()[before].holds(&"word ".repeat(100)));
    }
}

#[tokio::test]
async fn a_model_that_stays_silent_is_given_up_on() {
    let (team, model) = scripted(plan().toml("models.main.timeout = '2s'"), Api::Chat, unreliable).await;
    exchange(&team.sam, "hang", "took too long").await;
    assert_usable(&team, &model).await;
}

#[tokio::test]
async fn a_model_that_floods_is_stopped() {
    let (team, model) = scripted(plan(), Api::Ollama, unreliable).await;
    exchange(&team.sam, "flood", "went on past its limit").await;
    assert_usable(&team, &model).await;
}

#[tokio::test]
async fn a_turn_that_is_stopped_between_a_call_and_its_result_leaves_a_valid_history() {
    let (team, model) = start(plan().toml("agents.ops.review = 'off'"), Api::Anthropic).await;
    team.sam.say(&super::shell(crate::SLOW)).await;
    team.wait_for_file("started").await;
    team.sam.say("stop").await;
    assert_usable(&team, &model).await;
}

#[tokio::test]
async fn a_turn_that_a_crash_interrupts_while_the_model_thinks_starts_again() {
    let tries = AtomicUsize::new(0);
    let script = move |request: &Request| match tries.fetch_add(1, Ordering::Relaxed) {
        0 => Answer::hang(),
        _ => obedient(request),
    };
    let (mut team, model) = scripted(plan(), Api::Chat, script).await;
    team.sam.say("take your time").await;
    model.request(|_| true).await;
    team.program.restart().await;
    team.sam.hears("take your time").await;
    assert_eq!(last(&model).messages.len(), 1);
}
