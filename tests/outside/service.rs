//! The `http` agent, and the token that each of its turns gets.

use std::process::Stdio;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing,
};
use countersign_testkit::{
    Loopback, patiently,
    program::{Answer, Line, Team, Via},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    sync::{mpsc, oneshot},
};

use super::{check, post, serve, shell, with, workspace_url};
use crate::plan;

const SECRET: &str = "the-services-secret-for-the-tests";

/// A service whose turns the test takes by hand.
struct Service {
    server: Loopback,
    turns: mpsc::UnboundedReceiver<Turn>,
}

#[derive(Debug)]
struct Turn {
    body: Value,
    response: oneshot::Sender<(StatusCode, String)>,
}

impl Service {
    async fn with_team(toml: &str) -> (Self, Team) {
        let (arrivals, turns) = mpsc::unbounded_channel();
        let server = serve(Router::new().fallback(routing::post(async move |headers: HeaderMap, Json(body)| {
            assert_eq!(headers["authorization"], format!("Bearer {SECRET}"));
            let (response, given) = oneshot::channel();
            arrivals.send(Turn { body, response }).unwrap();
            given.await.unwrap_or_default()
        })));
        let team = team_of(server.url(), toml).await;
        (Self { server, turns }, team)
    }

    async fn turn(&mut self) -> Turn {
        patiently(self.turns.recv()).await.flatten().expect("a turn")
    }
}

impl Turn {
    fn token(&self) -> &str {
        self.body["api"]["token"].as_str().unwrap()
    }

    async fn call(&self, team: &Team, tool: &str, arguments: &Value) -> String {
        let params = json!({ "name": tool, "arguments": arguments });
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let request = post(&team.program, "mcp", self.token()).header("accept", "application/json, text/event-stream");
        Answer::to(request.json(&call)).await.body
    }

    fn reply(self, text: &str) {
        self.response.send((StatusCode::OK, json!({ "text": text }).to_string())).unwrap();
    }
}

async fn team_of(url: &str, toml: &str) -> Team {
    let line = Line::open(Via::Callback);
    let (sam, priya) = (line.person("Sam"), line.person("Priya"));
    let agent = format!("[agents.ops]\nkind = 'http'\nsponsor = 'sam'\nurl = '{url}'\nsecret = '{SECRET}'\n{toml}");
    Team { program: plan().person(&sam).person(&priya).toml(&agent).serve().await, sam, priya }
}

#[tokio::test]
async fn an_approval_starts_a_turn_whose_token_is_allowed_once() {
    let ((mut service, team), call) = (Service::with_team("").await, shell("make deploy"));
    team.priya.say("Please deploy").await;
    let first = service.turn().await;
    assert_eq!(first.body["api"]["url"], workspace_url(&team.program));
    assert_eq!(first.body["speaker"], json!({ "name": "Priya", "identity": "relay:priya", "sponsor": false }));
    assert_eq!(first.body["prompts"], json!([{ "kind": "message", "text": "Please deploy", "own_words": true }]));
    let old_token = first.token().to_owned();
    assert_eq!(check(&team.program, &old_token, &call).await.0, "wait");
    assert_eq!(team.program.get("/w/acme/v1/audit", Some(&old_token)).await.status, 401);
    first.reply("");
    team.priya.hears("I have asked").await;

    let card = team.sam.card().await;
    assert!(card.says("permission") && card.says("Priya"));
    team.sam.tap(&card, "Approve once").await;
    let second = service.turn().await;
    assert_eq!(
        second.body["prompts"],
        json!([{ "kind": "outcome", "outcome": "approved", "call": call, "question": null, "words": null, "result": null, "app": null }])
    );
    assert!(!second.body.to_string().contains(card.question()));
    for route in ["v1/check", "mcp"] {
        assert_eq!(Answer::to(post(&team.program, route, &old_token).json(&call)).await.status, 401);
    }
    assert_eq!(check(&team.program, second.token(), &call).await.0, "allow");
    assert_eq!(check(&team.program, second.token(), &call).await.0, "wait");
    second.reply("Deployed.");
    team.priya.hears("Deployed.").await;
}

#[tokio::test]
async fn a_confirmed_writes_result_opens_the_next_turn() {
    let (mut service, team) = Service::with_team("").await;
    team.priya.say("Tell Sam").await;
    let first = service.turn().await;
    let args = json!({ "to": "relay:sam", "text": "Lunch at noon" });
    assert!(first.call(&team, "send_message", &args).await.contains("has been asked"));
    first.reply("");
    team.sam.tap(&team.sam.card().await, "Approve").await;

    let Turn { body, .. } = &service.turn().await;
    let outcome = &body["prompts"][0];
    assert_eq!([&outcome["outcome"], &outcome["result"]["status"]], ["approved", "done"]);
    assert_eq!(outcome["call"]["args"], args);
    assert!(body["for_model"]["user"].as_str().unwrap().contains("the gateway has made the call"));
}

#[tokio::test]
async fn an_outcome_that_a_waiting_turn_collects_starts_no_other() {
    let (mut service, team) = Service::with_team("").await;
    for (words, decision, reason) in
        [("approve", "allow", ""), ("no, too late", "refuse", "too late"), ("hm", "refuse", "hm")]
    {
        team.priya.say(decision).await;
        let turn = service.turn().await;
        assert_eq!(turn.body["prompts"], json!([{ "kind": "message", "text": decision, "own_words": true }]));
        let call = with(&shell("make deploy"), "wait_s", 60);
        let answer =
            async { team.sam.answer(&team.sam.reads(|seen| seen.button("Deny").is_some()).await, words).await };
        let (told, ()) = tokio::join!(check(&team.program, turn.token(), &call), answer);
        assert!(told.0 == decision && told.1.contains(reason), "{told:?}");
        turn.reply("Over.");
        team.priya.hears("Over.").await;
    }
    team.priya.say("Thanks").await;
    assert_eq!(service.turn().await.body["prompts"][0]["text"], "Thanks");
}

#[tokio::test]
async fn extra_arguments_open_no_unshared_file_and_no_withheld_tool() {
    let (mut service, team) = Service::with_team("tools = ['read_file']").await;
    team.priya.say("Have a look").await;
    let turn = service.turn().await;
    for (tool, args, expected) in [
        ("read_file", json!({ "path": "plan.txt", "extra": 1 }), "your role does not let you"),
        ("shell", json!({ "command": "ls", "extra": 1 }), "has not been given"),
        ("read_file", json!({ "path": "shared/menu.txt", "extra": 1 }), "has been asked"),
    ] {
        let (_, reason) = check(&team.program, turn.token(), &json!({ "tool": tool, "args": args })).await;
        assert!(reason.contains(expected), "{reason}");
    }
}

#[tokio::test]
async fn a_turn_holds_the_room_the_files_and_whether_to_start_afresh() {
    let (mut service, team) = Service::with_team("api_url = 'https://gateway.example/w/acme/'").await;
    let room = team.sam.line.room("ops", &[&team.sam, &team.priya]);
    let (sam, priya) = (team.sam.at(&room), team.priya.at(&room));
    sam.say("The build is red").await;
    service.turn().await.reply("Noted.");
    sam.hears("Noted.").await;

    priya.attach("Why?", "log.txt", b"oops").await;
    let Turn { body, .. } = &service.turn().await;
    assert_eq!(body["api"]["url"], "https://gateway.example/w/acme");
    assert_eq!(body["chat"], json!({ "id": "relay:ops", "direct": false }));
    assert_eq!(body["context"][0]["name"], "Sam");
    assert_eq!(body["context"][1], json!({ "from": "agent", "text": "Noted." }));
    assert_eq!(body["files"][0]["base64"], "b29wcw==");
    assert!(body["for_model"]["user"].as_str().unwrap().contains("The build is red"));

    for (text, new) in [("Still red", false), ("Hello", true)] {
        sam.say(text).await;
        let turn = service.turn().await;
        assert_ne!(turn.body["conversation"]["id"], body["conversation"]["id"]);
        assert_eq!(turn.body["conversation"]["new"], new);
        turn.reply(text);
        sam.hears(text).await;
        sam.say("/new").await;
    }
}

#[tokio::test]
async fn a_failing_service_is_a_plain_message_and_the_next_one_works() {
    let (mut service, team) = Service::with_team("").await;
    let flood = json!({ "text": "x".repeat(1 << 20) }).to_string();
    for (status, body, logged) in [
        (StatusCode::INTERNAL_SERVER_ERROR, "a traceback".into(), "answered 500"),
        (StatusCode::OK, "a traceback".into(), "response is not"),
        (StatusCode::OK, flood, "over the limit"),
    ] {
        team.priya.say("Hello").await;
        service.turn().await.response.send((status, body)).unwrap();
        assert!(!team.priya.hears("my service failed").await.says("traceback"));
        team.program.logs(logged).await;
    }
    team.priya.say("Hello").await;
    service.turn().await.reply("Hello again.");
    team.priya.hears("Hello again.").await;

    drop(service.server);
    team.priya.say("Hello").await;
    team.priya.hears("my service failed").await;
    assert!(!team.program.log().contains(SECRET));
}

#[tokio::test]
async fn a_silent_service_is_given_up_on() {
    let (_service, team) = Service::with_team("timeout = '1s'").await;
    team.priya.say("Hello").await;
    team.priya.hears("took more than 1 second").await;
}

#[tokio::test]
#[ignore = "needs python3"]
async fn the_manuals_example_works() {
    let mut python = Command::new("python3");
    python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/http_agent.py"), "0"]);
    python.env("AGENT_SECRET", SECRET).env("no_proxy", "127.0.0.1");
    let mut example = python.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let mut printed = BufReader::new(example.stdout.take().unwrap()).lines();
    let team = team_of(&patiently(printed.next_line()).await.unwrap().unwrap().unwrap(), "").await;

    for (words, reply) in [("approve", "MiB is free"), ("no, ask tomorrow", "I did not look: ask tomorrow")] {
        team.priya.say("/").await;
        team.sam.answer(&team.sam.card().await, words).await;
        team.priya.hears(reply).await;
    }
}

#[tokio::test]
async fn a_service_starts_a_task_and_is_handed_it_as_a_conversation_of_its_own() {
    let (mut service, team) = Service::with_team("").await;
    team.sam.say("Do it later").await;
    let starter = service.turn().await;
    let told = starter.call(&team, "start_task", &json!({ "instruction": "Count the disks" })).await;
    assert!(told.contains("has been started"), "{told}");

    let task = service.turn().await;
    assert_eq!(task.body["prompts"], json!([{ "kind": "task", "text": "Count the disks" }]));
    assert_ne!(task.body["conversation"]["id"], starter.body["conversation"]["id"]);
    task.reply("There are three.");
    assert!(team.sam.hears("There are three.").await.says("t1"));
}
