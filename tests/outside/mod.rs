//! Agents outside the gateway, which reach it with a token.

mod check;
mod hook;
mod hook_calls;
mod hook_hosts;
mod mcp;
mod service;
mod settings;

use std::process::Stdio;

use axum::Router;
use countersign_testkit::{
    Loopback, Wire,
    program::{Answer, Plan, Program, Team, Via},
};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::plan;

const TOKEN: &str = "the-agents-token-for-the-tests";

/// The usual team, whose agent has [`TOKEN`].
async fn team(toml: &str) -> Team {
    Team::on(plan().toml(&format!("agents.ops.token = '{TOKEN}'")).toml(toml), Via::Callback).await
}

fn workspace_url(program: &Program) -> String {
    format!("{}/w/{}", program.url(), Plan::WORKSPACE)
}

fn post(program: &Program, route: &str, token: &str) -> RequestBuilder {
    let client = Client::builder().no_proxy().build().unwrap();
    client.post(format!("{}/{route}", workspace_url(program))).bearer_auth(token)
}

/// The gate's decision, with its reason if it gives one.
async fn check(program: &Program, token: &str, body: &Value) -> (String, String) {
    let answer = Answer::to(post(program, "v1/check", token).json(body)).await;
    assert_eq!(answer.status, 200, "{}", answer.body);
    let text = |key| answer.json()[key].as_str().unwrap_or_default().to_owned();
    (text("decision"), text("reason"))
}

fn shell(command: &str) -> Value {
    json!({ "tool": "shell", "args": { "command": command } })
}

fn with(call: &Value, key: &str, value: impl Into<Value>) -> Value {
    let mut call = call.clone();
    call[key] = value.into();
    call
}

/// One of the program's subcommands that reach a gateway, with nothing in its environment but how to.
fn client(subcommand: &str, url: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command.arg(subcommand).env_clear().env("COUNTERSIGN_URL", url).env("COUNTERSIGN_TOKEN", TOKEN);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command
}

fn serve(routes: Router) -> Loopback {
    Loopback::start(&Wire::default(), |_| routes)
}
