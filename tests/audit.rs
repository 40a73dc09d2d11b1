//! The audit routes.

use countersign_testkit::program::{Answer, Line, Plan, Team, Via};
use serde_json::Value;

use crate::plan;

async fn after_one_approval() -> Team {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    team
}

async fn get(team: &Team, rest: &str) -> Answer {
    team.program.get(&format!("/w/acme/v1/audit{rest}"), Some(Plan::ADMIN_TOKEN)).await
}

#[tokio::test]
async fn one_id_links_a_request_to_its_approver_and_its_result() {
    let team = after_one_approval().await;
    let closed = &team.program.audit("outcome=approved").await[0];
    assert_eq!([&closed["identity"], &closed["by"]], ["desk:priya", "desk:sam"]);

    let trail = team.program.audit(&format!("request={}", closed["request"].as_str().unwrap())).await;
    let events: Vec<_> = trail.iter().map(|record| &record["event"]).collect();
    assert_eq!(events, ["decided", "asked", "closed", "granted", "decided", "run_started", "run_ended"]);
    assert_eq!(trail[0]["action"]["command"], Team::COUNTED);
}

#[tokio::test]
async fn pages_join_up() {
    let team = after_one_approval().await;
    let page = get(&team, "?limit=2").await.json();
    assert_eq!((page["records"].as_array().unwrap().len(), &page["next"]), (2, &Value::from(2)));
    assert_eq!(team.program.audit("limit=2").await, team.program.audit("").await);
}

#[tokio::test]
async fn the_chain_is_verified_against_a_head_noted_before_a_restart() {
    let mut team = after_one_approval().await;
    let head = get(&team, "").await.json()["head"]["hash"].as_str().unwrap().to_owned();
    team.program.restart().await;
    team.ask("echo more").await;
    assert_eq!(get(&team, &format!("/verify?head={head}")).await.json()["intact"], true);
    assert_eq!(get(&team, &format!("/verify?head={}", "ab".repeat(32))).await.json()["intact"], false);
}

#[tokio::test]
async fn the_routes_take_only_the_admin_token_and_queries_that_they_understand() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    for path in ["/w/acme/v1/audit", "/w/acme/v1/audit/verify", "/w/other/v1/audit"] {
        for token in [None, Some(Line::WEBHOOK_SECRET)] {
            assert_eq!(team.program.get(path, token).await.status, 401, "{path}");
        }
    }
    for query in
        ["?outcom=approved", "?outcome=denied", "?event=clsed", "?limit=0", "?since=yesterday", "/verify?head=abc"]
    {
        assert_eq!(get(&team, query).await.status, 400, "{query}");
    }
}

#[tokio::test]
async fn an_admin_token_is_made_once_if_none_is_given() {
    let sam = Line::open(Via::ReplyOnly).person("Sam");
    let mut program = plan().sponsor(&sam).without_env("COUNTERSIGN_ADMIN_TOKEN").listen().await;
    let path = program.plan.path("data/admin-token");
    assert!(program.printed().contains(path.to_str().unwrap()));
    let token = std::fs::read_to_string(path).unwrap();
    program.stop().await;

    program.relisten().await;
    assert_eq!(program.get("/w/acme/v1/audit", Some(token.trim())).await.status, 200);
    assert!(!(program.printed() + &program.log()).contains(token.trim()));
}
