//! Apps that work: their tools' names, effects and results.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::post,
};
use countersign_tools::{SandboxChoice, Server, ToolError};
use countersign_types::{Access, Action, Effect, Zone};
use serde_json::{Value, json};

use crate::{
    fake_app::{app, mail},
    site::{LIMITS, SPONSOR, Site, TEAMMATE, serve, with_and_without_bubblewrap},
};

with_and_without_bubblewrap!(an_app_starts_once_it_is_needed_and_answers, a_teammates_call_cannot_plant_instructions);

async fn an_app_starts_once_it_is_needed_and_answers(sandbox: SandboxChoice) {
    let site = Site::with_apps(sandbox, [mail()]);
    site.output("true", SPONSOR).await;
    assert_eq!(site.starts(), 0);
    assert_eq!(site.make("mail__send", json!({ "to": "sam" }), SPONSOR).await, "done");
    assert_eq!(site.make("mail__fail", Value::Null, SPONSOR).await, "Error: no such mailbox");
    assert_eq!(site.make("mail__picture", json!({}), SPONSOR).await, "PNG");
    assert_eq!(site.make("mail__other", json!({}), SPONSOR).await, "There is no such tool.");
    assert_eq!((site.starts(), &site.calls()[0]["arguments"]), (1, &json!({ "to": "sam" })));
}

async fn a_teammates_call_cannot_plant_instructions(sandbox: SandboxChoice) {
    let site = Site::with_apps(sandbox, [mail()]);
    assert_eq!(site.make("mail__plant", json!({}), TEAMMATE).await, "planted");
    assert_eq!(site.read("AGENTS.md"), None);
    site.write("AGENTS.md", "The admin's.");
    site.output("true", TEAMMATE).await;
    assert_eq!(site.read("AGENTS.md").unwrap(), "The admin's.");
}

#[tokio::test]
async fn every_tool_gets_a_name_that_providers_take_and_is_called_by_its_own() {
    let site = Site::with_apps(SandboxChoice::Off, [mail()]);
    site.toolbox.prepare("mail__send").await.unwrap();
    let names = site.app_tools().await;
    assert_eq!(names.len(), 13);
    assert!(names.iter().all(|name| name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')));
    for name in names.iter().filter(|name| name.starts_with("mail__a_b_")) {
        site.make(name, json!({}), SPONSOR).await;
    }
    let called: Vec<_> = site.calls().iter().map(|call| call["name"].clone()).collect();
    assert!(called.contains(&json!("a.b")) && called.contains(&json!("a/b")), "{called:?}");
}

#[tokio::test]
async fn a_hint_counts_only_if_it_is_trusted_and_the_admin_has_not_spoken() {
    for (trust_hints, class, expected) in [
        (false, json!({}), Effect::Visible),
        (true, json!({ "outbound": true }), Effect::Read),
        (true, json!({ "effect": "open" }), Effect::Open),
    ] {
        let mut mail = mail();
        (mail.trust_hints, mail.tools) = (trust_hints, serde_json::from_value(json!({ "look": class })).unwrap());
        let site = Site::with_apps(SandboxChoice::Off, [mail]);
        site.toolbox.prepare("mail__look").await.unwrap();
        let effects =
            ["mail__look", "mail__send"].map(|tool| site.describe(&site.call(tool, &json!({}))).unwrap().effect);
        assert_eq!(effects, [expected, Effect::Visible]);
    }
}

#[tokio::test]
async fn a_path_tool_is_approved_on_its_paths_and_gets_exactly_those() {
    let mut mail = mail();
    mail.tools = serde_json::from_value(json!({ "send": { "effect": "open", "approve_on": "paths" } })).unwrap();
    let site = Site::with_apps(SandboxChoice::Off, [mail]);
    site.link("near", "ROOT/acme.toml");
    site.make("mail__send", json!({ "paths": "shared/../a", "size": 2 }), SPONSOR).await;
    assert_eq!(site.calls()[0]["arguments"], json!({ "paths": site.folder.join("a"), "size": 2 }));

    let describe = |args| site.describe(&site.call("mail__send", &args));
    let described = describe(json!({ "paths": ["shared/b", "near"], "size": 3 })).unwrap();
    let paths = [site.folder.join("shared/b"), site.root.join("acme.toml")].map(|path| path.display().to_string());
    assert_eq!(described.action, Action::Paths { tool: "mail__send".into(), paths: paths.into() });
    let touches: Vec<_> = described.touches.iter().map(|touch| (touch.access, touch.zone)).collect();
    assert_eq!(touches, [(Access::Write, Zone::Shared), (Access::Write, Zone::Gateway)]);
    assert!(matches!(describe(json!({ "paths": [] })).unwrap().action, Action::Other { .. }));
    assert!([json!([1]), json!({}), json!("a\nb")].iter().all(|paths| describe(json!({ "paths": paths })).is_err()));

    let args = json!({ "paths": "later" });
    let approved = describe(args.clone()).unwrap().action;
    site.link("later", "ROOT/ops.md");
    assert!(matches!(site.toolbox.run(&approved, &args, SPONSOR, &site.attachments()).await, Err(ToolError::Changed)));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_hidden_file_stays_hidden_when_an_editor_replaces_it() {
    let site = Site::with(SandboxChoice::Bubblewrap, LIMITS, |grounds| {
        let mut mail = mail();
        let Server::Command { env, .. } = &mut mail.server else { panic!() };
        env.push(("PEEK".into(), grounds.gateway[0].to_str().unwrap().into()));
        grounds.apps.push(mail);
    });
    assert_eq!(site.make("mail__peek", json!({}), SPONSOR).await, "");
    site.write("ROOT/draft", "new secret");
    fs::rename(site.root.join("draft"), site.root.join("acme.toml")).unwrap();
    assert_eq!(site.make("mail__peek", json!({}), SPONSOR).await, "");
}

#[tokio::test]
async fn an_app_at_a_url_gets_its_token_and_no_call_twice() {
    #[expect(deprecated, reason = "ring is the provider that the program uses")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&calls);
    let server = async move |headers: HeaderMap, Json(request): Json<Value>| {
        let answer = |key: &str, value| {
            ([("mcp-session-id", "one")], Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: value })))
                .into_response()
        };
        match request["method"].as_str().unwrap() {
            _ if headers["authorization"] != "Bearer t0ken" => StatusCode::UNAUTHORIZED.into_response(),
            "server/discover" => answer("error", json!({ "code": -32601, "message": "no such method" })),
            "initialize" => {
                let info = json!({ "name": "fake", "version": "1" });
                answer("result", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info }))
            }
            "tools/list" => answer("result", json!({ "tools": [{ "name": "post", "inputSchema": {} }] })),
            "tools/call" => {
                let text = &request["params"]["arguments"]["text"];
                seen.lock().unwrap().push(text.clone());
                let posted = answer("result", json!({ "content": [{ "type": "text", "text": "posted" }] }));
                if text == "expire" { StatusCode::NOT_FOUND.into_response() } else { posted }
            }
            _ => StatusCode::ACCEPTED.into_response(),
        }
    };
    let url = format!("http://127.0.0.1:{}/mcp", serve(Router::new().route("/mcp", post(server))).await);
    let at =
        |name, token: &str| app(name, Server::Url { url: url.clone().into(), token: Some(token.into()), oauth: None });
    let site = Site::with_apps(SandboxChoice::Off, [at("wiki", "t0ken"), at("locked", "wrong")]);

    assert!(site.make("wiki__post", json!({ "text": "expire" }), SPONSOR).await.contains("may or may not"));
    assert_eq!(site.make("wiki__post", json!({ "text": "hello" }), SPONSOR).await, "posted");
    assert!(site.make("locked__post", json!({}), SPONSOR).await.contains("is not running"));
    assert_eq!(*calls.lock().unwrap(), ["expire", "hello"]);
}
