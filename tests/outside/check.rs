//! `/v1/check` with an agent's token.

use countersign_testkit::program::{Answer, Plan, Team};
use futures_util::future::select_all;
use serde_json::{Value, json};

use super::{TOKEN, check, post, shell, team, with};

async fn decision(team: &Team, body: &Value) -> String {
    check(&team.program, TOKEN, body).await.0
}

#[tokio::test]
async fn an_approval_allows_that_call_once_and_runs_nothing() {
    let (team, call) = (team("").await, shell(Team::COUNTED));
    assert_eq!(decision(&team, &call).await, "wait");
    let card = team.sam.card().await;
    let (again, reason) = check(&team.program, TOKEN, &call).await;
    assert!(again == "wait" && reason.contains(Team::COUNTED) && !reason.contains(card.question()), "{reason}");
    assert_eq!(team.program.audit("event=asked").await.len(), 1);

    team.sam.tap(&card, "Approve once").await;
    assert_eq!(decision(&team, &shell("echo another >> tally")).await, "wait");
    assert_eq!(decision(&team, &call).await, "allow");
    assert_eq!(decision(&team, &call).await, "wait");
    assert_eq!(team.runs(), 0);
}

#[tokio::test]
async fn a_denial_comes_with_its_reason_and_holds() {
    let (team, call) = (team("").await, shell("make deploy"));
    let answer = async { team.sam.answer(&team.sam.card().await, "no, not on a Friday").await };
    let waiting = with(&call, "wait_s", 60);
    let ((refusal, reason), ()) = tokio::join!(check(&team.program, TOKEN, &waiting), answer);
    assert!(refusal == "refuse" && reason.contains("not on a Friday"), "{reason}");
    assert_eq!(decision(&team, &call).await, "refuse");
    assert_eq!(team.program.audit("event=asked").await.len(), 1);
}

#[tokio::test]
async fn a_caller_that_waits_while_the_gateway_stops_is_told_to_go_on_waiting() {
    let mut team = team("").await;
    let request = post(&team.program, "v1/check", TOKEN).json(&with(&shell("make deploy"), "wait_s", 60));
    let waiting = tokio::spawn(Answer::to(request));
    team.sam.card().await;
    team.program.stop().await;
    assert_eq!(waiting.await.unwrap().json()["decision"], "wait");
}

#[tokio::test]
async fn words_allow_nothing_and_the_caller_may_ask_again() {
    let (team, call) = (team("").await, shell("make deploy"));
    decision(&team, &call).await;
    team.sam.answer(&team.sam.card().await, "yes, after lunch").await;
    let (refusal, reason) = check(&team.program, TOKEN, &call).await;
    assert!(refusal == "refuse" && reason.contains("after lunch") && reason.contains("may ask again"), "{reason}");
    assert_eq!(decision(&team, &call).await, "wait");
}

#[tokio::test]
async fn an_id_repeats_its_decision_across_restarts_and_covers_no_other_call() {
    let (mut team, plain) = (team("").await, shell("make deploy"));
    let call = with(&plain, "id", "first");
    assert_eq!(decision(&team, &call).await, "wait");
    let card = team.sam.card().await;
    team.program.restart().await;
    team.sam.tap(&card, "Approve once").await;
    assert_eq!(decision(&team, &call).await, "allow");

    team.program.restart().await;
    assert_eq!(decision(&team, &call).await, "allow");
    assert_eq!(decision(&team, &with(&shell("make clean"), "id", "first")).await, "refuse");
    assert_eq!(decision(&team, &with(&plain, "id", "second")).await, "wait");
}

#[tokio::test]
async fn an_unknown_tool_is_confirmed_each_time() {
    let (team, call) = (team("").await, json!({ "tool": "post_update", "args": { "text": "We have shipped" } }));
    assert_eq!(decision(&team, &call).await, "wait");
    let card = team.sam.card().await;
    assert!(card.says("confirmation") && card.says("We have shipped") && card.button("Always allow").is_none());

    team.sam.answer(&card, "always").await;
    assert_eq!(decision(&team, &call).await, "wait");
    team.sam.tap(&card, "Approve").await;
    assert_eq!(decision(&team, &call).await, "allow");
    assert_eq!(decision(&team, &call).await, "wait");
}

#[tokio::test]
async fn extra_arguments_pass_no_rule_and_no_guard() {
    let team =
        team("agents.ops.allow = [{ who = 'sam', shell = 'make *' }]\nagents.ops.deny = [{ shell = 'rm *' }]").await;
    let detached = |command| json!({ "tool": "shell", "args": { "command": command, "extra": { "detach": true } } });
    assert_eq!(decision(&team, &shell("make all")).await, "allow");
    assert_eq!(decision(&team, &detached("rm build")).await, "refuse");
    assert_eq!(decision(&team, &detached("make all")).await, "wait");
    let card = team.sam.card().await;
    assert!(card.says("make all") && card.says("detach"), "{card}");
}

#[tokio::test]
async fn a_token_opens_nothing_else_and_nothing_else_opens_the_gate() {
    let (team, call) = (team("").await, shell("make deploy"));
    decision(&team, &call).await;
    let approval = format!("{} approve", team.sam.card().await.question());

    let as_sam = json!({ "from": { "id": "sam" }, "text": approval });
    assert_eq!(team.program.hook("relay", TOKEN).post(&as_sam).await.status, 401);
    assert_eq!(team.program.get("/w/acme/v1/audit", Some(TOKEN)).await.status, 401);
    assert_eq!(decision(&team, &shell(&approval)).await, "wait");
    assert_eq!(decision(&team, &call).await, "wait");

    for route in ["v1/check", "mcp"] {
        for token in ["", "wrong", Plan::ADMIN_TOKEN, &team.sam.line.hook().secret] {
            assert_eq!(Answer::to(post(&team.program, route, token).json(&call)).await.status, 401);
        }
        let from_a_page = post(&team.program, route, TOKEN).header("origin", team.program.url());
        assert_eq!(Answer::to(from_a_page.json(&call)).await.status, 403);
    }
}

#[tokio::test]
async fn a_bad_request_is_told_what_is_wrong() {
    let (team, call) = (team("limits.body = '2 KiB'").await, shell("df"));
    for (body, problem) in [
        ("{".into(), "EOF"),
        (json!({ "args": {} }).to_string(), "`tool`"),
        (json!({ "tool": "shell" }).to_string(), "`args`"),
        (with(&call, "tool", "").to_string(), "`tool` is empty"),
        (with(&call, "args", "df").to_string(), "expected a map"),
        (with(&call, "speaker", "sam").to_string(), "`speaker`"),
        (with(&call, "id", "x".repeat(257)).to_string(), "256 characters"),
        (with(&call, "wait_s", -1).to_string(), "below zero"),
    ] {
        let answer = Answer::to(post(&team.program, "v1/check", TOKEN).body(body)).await;
        assert!(answer.status == 400 && answer.body.contains(problem), "{answer:?}");
    }
    for route in ["v1/check", "mcp"] {
        let answer = Answer::to(post(&team.program, route, TOKEN).json(&shell(&"x".repeat(2048)))).await;
        assert!(answer.status == 413 && answer.body.contains("2048"), "{answer:?}");
    }
    assert_eq!(decision(&team, &with(&call, "args", json!({}))).await, "refuse");
    assert!(team.program.audit("event=asked").await.is_empty());
}

#[tokio::test]
async fn open_waits_are_limited_and_one_approval_allows_one_of_them() {
    let (team, call) = (team("").await, shell("make deploy"));
    let request = post(&team.program, "v1/check", TOKEN).json(&with(&call, "wait_s", 1e300));
    let waits = (0..=256).map(|_| tokio::spawn(Answer::to(request.try_clone().unwrap())));
    let (first, _, held) = select_all(waits).await;
    assert_eq!(first.unwrap().status, 429);
    assert_eq!(decision(&team, &call).await, "wait");

    team.sam.tap(&team.sam.card().await, "Approve once").await;
    let (next, ..) = select_all(held).await;
    assert_eq!(next.unwrap().json(), json!({ "decision": "allow" }));
    team.sam.card().await;
    let decided = team.program.audit("event=decided").await;
    assert_eq!(decided.iter().filter(|record| record["decision"] == "allow").count(), 1);
}
