//! The console's pages, over HTTP.

use countersign_testkit::program::{Team, Via};
use serde_json::Value;

use super::{Tab, WEB_CHAT, find, unpaired};
use crate::plan;

#[tokio::test]
async fn an_admin_can_answer_only_once_linked_to_the_sponsor() {
    let team = Team::on(plan().toml(WEB_CHAT), Via::TelegramPolling).await;
    let card = team.ask(Team::COUNTED).await;
    let approve = &card.button("Approve once").unwrap().payload;
    let admin = Tab::with_token(&team.program).await;
    let page = admin.get("questions").await;
    page.shows(200, "can answer this");
    assert!(!page.body.contains("Approve once</button>"));
    admin.post("questions", &[("message", approve)]).await.shows(303, "");
    admin.sees("", "Only the agent's sponsor can answer").await;
    admin.post("link", &[("code", "not-it")]).await.shows(422, r#"value="not-it""#);
    assert_eq!(crate::outcomes(&team).await.len(), 0);

    team.sam.say("/link").await;
    let code = find("(/pair [0-9A-Z]+)", &team.sam.hears("other account").await.text);
    admin.post("link", &[("code", &code)]).await.shows(303, "");
    admin.post("questions", &[("message", &admin.button("questions", "Approve once").await)]).await.shows(303, "");
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);

    // The link is that browser's alone.
    Tab::with_token(&team.program).await.get("questions").await.shows(200, "Are you the sponsor?");
}

#[tokio::test]
async fn roles_are_set_and_rules_revoked() {
    let team = Team::on(plan(), Via::TelegramPolling).await;
    let admin = Tab::with_token(&team.program).await;
    admin.get("").await.shows(200, "no web chat");
    team.sam.tap(&team.ask(Team::COUNTED).await, "Always allow").await;
    team.priya.hears(Team::OUTPUT).await;
    admin.get("rules").await.shows(200, "<time");
    admin.post("rules/revoke", &[("id", &admin.button("rules", "Revoke").await)]).await.shows(303, "");
    team.ask(Team::COUNTED).await;

    admin.post("people", &[("who", "sam"), ("role", "blocked")]).await.shows(409, "sponsor's role");
    admin.post("people", &[("who", "priya"), ("role", "blocked")]).await.shows(303, "");
    assert_eq!(crate::outcomes(&team).await, ["always_allowed", "cancelled"]);
    let by = team.program.audit("event=role_changed").await.remove(0)["by"].clone();
    assert!(by.as_str().unwrap().starts_with("web:"), "{by}");
    admin.get("usage").await.shows(200, "Approved: 1");
}

#[tokio::test]
async fn the_log_is_filtered_exported_and_verified() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    sam.say("demo", "run true").await;
    sam.say("own", &format!("{} =1+1", sam.button("", "Deny").await.replace(" no", " deny"))).await;
    let filter = "audit?event=&outcome=Refused&person=demo+teammate&from=2001-01-01&to=";
    let page = sam.sees(filter, "Trail").await;
    assert_eq!(page.matches(r#"id="record-"#).count(), 1);
    sam.get(&find(r"(audit/requests/\w+)", &page)).await.shows(200, ">true</pre>");
    sam.get("audit?to=2001-01-01").await.shows(200, "No record matches");
    let wrong = sam.get("audit?from=someday&agent=ops&export=csv").await;
    for words in ["From: write a date", r#"value="someday""#, r#"value="ops""#] {
        wrong.shows(422, words);
    }

    sam.get(&format!("{filter}&export=csv")).await.shows(200, r#""'=1+1""#);
    let [record]: [Value; 1] = serde_json::from_str(&sam.get(&format!("{filter}&export=json")).await.body).unwrap();
    let verify = async |head: &str| sam.get(&format!("audit/verify?head={head}")).await;
    verify(record["hash"].as_str().unwrap()).await.shows(200, "intact, and passes through your hash");
    verify(&"1".repeat(64)).await.shows(200, "The check failed");
    verify("abc").await.shows(422, "An earlier hash: ");
}

#[tokio::test]
async fn a_task_is_cancelled_and_a_routine_paused() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    sam.say("own", &format!("/routines add slow: 0 9 29 2 *, run {}", crate::SLOW)).await;
    sam.say("own", "/routines run slow").await;
    sam.post("tasks/cancel", &[("id", &sam.button("tasks", "Cancel").await)]).await.shows(303, "");
    sam.post("routines", &[("name", "slow"), ("paused", &sam.button("tasks", "Pause").await)]).await.shows(303, "");
    let page = sam.sees("tasks", ">Cancelled<").await;
    assert!(page.contains(">Paused<") && page.contains(">Resume<"), "{page}");
}
