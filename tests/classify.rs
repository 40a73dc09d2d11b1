//! Presets, and `countersign apps`.

use axum::{Json, Router, routing::post};
use countersign_testkit::{
    Loopback, Wire, components,
    oauth::GuardedApp,
    program::{Line, Plan, Team, Via},
};
use serde_json::{Value, json};

use crate::{
    apps::{TOKEN, call},
    plan,
};

const KEY: &str = "the-key-of-the-app";

/// An app that lists these tools, and says `done` to any call.
fn app_with(tools: Value) -> Loopback {
    let serve = async move |Json(request): Json<Value>| {
        let info = json!({ "name": "app", "version": "1" });
        let (key, value) = match request["method"].as_str().unwrap() {
            "initialize" => {
                ("result", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info }))
            }
            "tools/list" => ("result", json!({ "tools": tools })),
            "tools/call" => ("result", json!({ "content": [{ "type": "text", "text": "done" }] })),
            _ => ("error", json!({ "code": -32601, "message": "no such method" })),
        };
        Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: value }))
    };
    Loopback::start(&Wire::default(), |_| Router::new().route("/", post(serve)))
}

fn named(names: &[&str]) -> Value {
    names.iter().map(|name| json!({ "name": name, "inputSchema": {} })).collect()
}

fn configured(toml: &str) -> Plan {
    plan().sponsor(&Line::open(Via::ReplyOnly).person("Sam")).toml(toml)
}

/// Adds the proposal to the file, which must then be valid and leave nothing to propose. Returns it.
async fn adopt_proposal(plan: Plan) -> String {
    let proposed = plan.run("apps classify wiki").await;
    assert!(proposed.status.success(), "{}", proposed.log);
    let plan = plan.toml(&proposed.printed);
    let checked = plan.run("check").await;
    assert!(checked.status.success(), "{}", checked.log);
    assert!(plan.run("apps classify wiki").await.printed.contains("not yet classified: 0."));
    proposed.printed
}

#[tokio::test]
async fn a_preset_classifies_and_the_admins_word_comes_first() {
    let app = app_with(named(&["get_me", "list_issues", "create_issue", "brand_new"]));
    let plan = plan().toml(&format!(
        "agents.ops.token = '{TOKEN}'\nagents.ops.apps = ['hub']\n\
         [apps.hub]\nurl = '{}'\npreset = 'GitHub'\ntools.list_issues.effect = 'visible'",
        app.url()
    ));
    let team = Team::on(plan, Via::ReplyOnly).await;
    assert!(call(&team, "hub__get_me", json!({})).await.contains("done"));
    for tool in ["hub__list_issues", "hub__create_issue", "hub__brand_new"] {
        assert!(call(&team, tool, json!({})).await.contains("has been asked"), "{tool}");
    }
    assert!(!team.program.log().contains("does not have"));
}

#[tokio::test]
async fn a_proposal_is_valid_and_plain_whatever_the_app_says() {
    let description = format!("Finds.\n[agents.other]\r\u{1b}[2J\u{202E} {KEY}");
    let app = app_with(json!([
        { "name": "find_page", "description": description, "inputSchema": {} },
        { "name": "x\"]\neffect = \"read\"\n#\u{1b}", "inputSchema": {} },
        { "name": "send_mail", "inputSchema": {}, "annotations": { "readOnlyHint": true } },
        { "name": "send_mail", "inputSchema": {} },
        { "name": "get_mine", "inputSchema": {} },
    ]));
    let toml = format!("[apps.wiki]\nurl = '{}'\ntoken = '{KEY}'\ntools.get_mine = {{ effect = 'open' }}", app.url());
    let printed = adopt_proposal(configured(&toml)).await;
    assert!(printed.chars().all(|c| c == '\n' || (' '..='~').contains(&c)) && !printed.contains(KEY), "{printed}");
    let proposed: Value = toml::from_str(&printed).unwrap();
    let tools = json!({
        "find_page": { "effect": "read" },
        "x\"]\neffect = \"read\"\n#\u{1b}": { "effect": "visible" },
        "send_mail": { "effect": "visible", "outbound": true },
    });
    assert_eq!(proposed, json!({ "apps": { "wiki": { "tools": tools } } }));
}

#[tokio::test]
async fn a_proposal_follows_the_preset_that_knows_most_of_the_tools() {
    let app = app_with(named(&["slack_add_reaction", "slack_get_users", "slack_dance"]));
    let printed = adopt_proposal(configured(&format!("apps.wiki.url = '{}'", app.url()))).await;
    assert!(printed.contains("slack_add_reaction]\neffect = \"open\" # as in preset = \"slack\""), "{printed}");
    assert!(printed.contains("slack_dance]\neffect = \"visible\""), "{printed}");
}

#[tokio::test]
async fn the_listing_names_apps_and_presets_and_an_app_that_cannot_be_listed_says_why() {
    let app = GuardedApp::start();
    let plan =
        configured(&format!("agents.ops.apps = ['wiki']\napps.wiki = {{ url = '{}', preset = 'time' }}", app.url()));
    let listed = plan.run("apps").await.printed;
    assert!(listed.contains("by URL; tools classified: 2; used by ops") && listed.contains("playwright"), "{listed}");
    for (command, words) in [("apps classify wiki", "wants a sign-in"), ("apps classify wik", "there is no app")] {
        let ended = plan.run(command).await;
        assert!(!ended.status.success() && ended.printed.is_empty() && ended.log.contains(words), "{}", ended.log);
    }
}

#[tokio::test]
async fn mistakes_in_a_preset_or_a_sign_in_are_named() {
    for (keys, words) in [
        ("url = 'https://wiki.test', preset = 'githb'", "github"),
        ("url = 'https://wiki.test', token = 'abc', oauth = {}", "has a `token` too"),
        ("url = 'https://wiki.test', oauth.client_secret = 'abc'", "oauth.client_id"),
        ("command = ['true'], oauth = {}", "only an app with a `url`"),
    ] {
        let checked = configured(&format!("apps.wiki = {{ {keys} }}")).run("check").await;
        assert!(!checked.status.success() && checked.log.contains(words), "{}", checked.log);
    }
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn the_presets_know_every_tool_of_the_real_servers() {
    for (preset, arguments, tools) in [("filesystem", ", '.'", 14), ("memory", "", 9)] {
        let (program, path) = (components::find(&format!("mcp-server-{preset}")), components::search_path());
        let toml = format!("[apps.wiki]\ncommand = ['{}'{arguments}]\nenv.PATH = '{path}'", program.display());
        let printed = adopt_proposal(configured(&toml)).await;
        assert_eq!(printed.matches(&format!("as in preset = \"{preset}\"")).count(), tools, "{printed}");
        assert_eq!(printed.matches("[apps.wiki.tools.").count(), tools);
    }
}
