//! Apps, from the workspace file to the gate.

use countersign_testkit::{
    components, eventually,
    program::{Answer, Team, Via},
};
use serde_json::{Value, json};

use crate::plan;

pub(crate) const TOKEN: &str = "the-agents-own-token";

/// One request to the gateway's MCP endpoint.
async fn request(team: &Team, method: &str, params: Value) -> Value {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = client.post(format!("{}/w/acme/mcp", team.program.url())).bearer_auth(TOKEN);
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    Answer::to(request.header("accept", "application/json, text/event-stream").json(&body)).await.json()["result"]
        .take()
}

pub(crate) async fn call(team: &Team, tool: &str, arguments: Value) -> String {
    request(team, "tools/call", json!({ "name": tool, "arguments": arguments })).await.to_string()
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn the_real_filesystem_server_is_called_through_the_gate() {
    let plan = plan().toml(&format!(
        "agents.ops.token = '{TOKEN}'\nagents.ops.apps = ['files']\n\
         [apps.files]\ncommand = ['{}', '.']\nenv.PATH = '{}'\ntrust_hints = true\n\
         tools.read_text_file.approve_on = 'path'",
        components::find("mcp-server-filesystem").display(),
        components::search_path(),
    ));
    plan.write("work/menu.txt", "fish and chips");
    let team = Team::on(plan, Via::TelegramPolling).await;

    assert!(call(&team, "files__read_text_file", json!({ "path": "menu.txt" })).await.contains("fish and chips"));
    assert!(request(&team, "tools/list", json!({})).await.to_string().contains("files__move_file"));
    call(&team, "files__read_text_file", json!({ "path": "../acme.toml" })).await;
    assert_eq!(team.program.audit("event=decided").await.last().unwrap()["step"], "guard");

    let order = team.program.plan.path("work/order.txt");
    let write = json!({ "path": order, "content": "two portions" });
    assert!(call(&team, "files__write_file", write.clone()).await.contains("has been asked"));
    let card = team.sam.card().await;
    assert!(card.says("files__write_file") && card.says("two portions") && !order.exists(), "{card}");
    team.sam.tap(&card, "Approve").await;
    let written =
        async || call(&team, "files__write_file", write.clone()).await.contains("has made the call").then_some(());
    eventually(written).await.unwrap();
    assert_eq!(std::fs::read_to_string(order).unwrap(), "two portions");
}

#[tokio::test]
async fn an_edits_card_shows_the_whole_change_and_always_covers_the_path() {
    let plan = plan().toml(&format!("agents.ops.token = '{TOKEN}'"));
    plan.write("work/shared/menu.txt", "fish and chips");
    let team = Team::on(plan, Via::TelegramPolling).await;
    call(&team, "edit_file", json!({ "path": "shared/menu.txt", "old": "chips", "new": "peas", "all": true })).await;
    let card = team.sam.card().await;
    assert!(
        ["shared/menu.txt", "wherever the old text occurs", "- chips\n+ peas"].iter().all(|words| card.says(words)),
        "{card}"
    );
    team.sam.tap(&card, "Always allow").await;
    team.sam.sees_closed(&card).await;
    assert!(call(&team, "write_file", json!({ "path": "shared/menu.txt", "content": "soup" })).await.contains("Wrote"));
}

#[tokio::test]
async fn an_agent_is_offered_the_tools_that_it_was_given_and_an_apps_secret_stays_hidden() {
    let plan = plan().env("MAIL_KEY", "the-key-of-the-app").toml(&format!(
        "agents.ops.token = '{TOKEN}'\nagents.ops.apps = ['mail']\nagents.ops.tools = ['fetch', 'mail__peek']\n\
         [apps.mail]\ncommand = ['sh', '-c', 'echo using $KEY >&2; echo $KEY >$1/$PEEK; . $0', '../app.sh', '.']\n\
         env = {{ KEY.env = 'MAIL_KEY', PEEK = 'an-ordinary-name' }}\ntools.peek = {{ effect = 'read', approve_on = 'path' }}",
    ));
    plan.write("app.sh", include_str!("../crates/tools/tests/tools/fake_app.sh"));
    let team = Team::on(plan, Via::ReplyOnly).await;
    assert!(call(&team, "mail__peek", json!({ "note": "an-ordinary-name" })).await.contains("[gateway secret]"));
    assert!(call(&team, "mail__peek", json!({ "path": "x", "note": TOKEN })).await.contains("own secrets"));
    team.program.logs("using [gateway secret]").await;
    let listed = request(&team, "tools/list", json!({})).await;
    let names: Vec<_> = listed["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["fetch", "mail__peek"]);
}
