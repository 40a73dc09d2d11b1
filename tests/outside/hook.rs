//! `countersign hook` allows in silence, and blocks on everything else.

use std::{future::pending, path::Path, process::Stdio};

use axum::{Router, http::StatusCode};
use countersign_testkit::{patiently, program::Team};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command};

use super::{TOKEN, client, serve, team, workspace_url};

const SHELLS: [(&str, &str); 3] = [("claude", "Bash"), ("codex", "Bash"), ("gemini", "run_shell_command")];

pub(super) fn hook(host: &str, url: &str) -> Command {
    let mut command = client("hook", url);
    command.arg(host);
    command
}

pub(super) fn event(host: &str, cwd: &Path, tool: &str, input: &Value) -> String {
    let name = if host == "gemini" { "BeforeTool" } else { "PreToolUse" };
    json!({ "session_id": "s", "cwd": cwd, "hook_event_name": name, "tool_name": tool, "tool_input": input })
        .to_string()
}

fn make() -> String {
    event("claude", Path::new("/project"), "Bash", &json!({ "command": "make" }))
}

/// What a host makes of the hook: `Ok` to run the call, or else the reason. Any ending that a host could misread panics.
pub(super) async fn verdict(command: &mut Command, input: &str) -> Result<(), String> {
    let mut child = command.spawn().unwrap();
    // A hook with a bad flag ends without reading.
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.ok();
    ending(child).await
}

async fn ending(child: tokio::process::Child) -> Result<(), String> {
    let output = patiently(child.wait_with_output()).await.expect("the hook ends").unwrap();
    let reason = String::from_utf8(output.stderr).unwrap();
    assert!(output.stdout.is_empty() && !reason.contains(TOKEN), "{reason}");
    match (output.status.code(), reason.trim().is_empty()) {
        (Some(0), true) => Ok(()),
        (Some(2), false) => Err(reason),
        _ => panic!("{}: {reason}", output.status),
    }
}

async fn blocks(command: &mut Command, input: &str, expected: &str) {
    let reason = verdict(command, input).await.expect_err(expected);
    assert!(reason.contains(expected), "{expected:?} is not in {reason:?}");
}

/// What `--print-settings` prints for this team's gateway, with the token in a file whose name needs quoting.
pub(super) async fn settings(team: &Team, host: &str) -> Value {
    team.program.plan.write("sam's token", format!("{TOKEN}\n"));
    let mut command = hook(host, &workspace_url(&team.program));
    command.args(["--print-settings", "--token-file", "sam's token"]).current_dir(team.program.plan.path(""));
    serde_json::from_slice(&command.output().await.unwrap().stdout).unwrap()
}

#[tokio::test]
async fn the_printed_command_waits_for_the_sponsor_in_every_host() {
    let team = team("").await;
    for ((host, tool), timeout) in SHELLS.into_iter().zip([600, 600, 600_000]) {
        let settings = settings(&team, host).await;
        let installed = &settings["hooks"].as_object().unwrap().values().next().unwrap()[0]["hooks"][0];
        assert_eq!(installed["timeout"], timeout);
        assert!(!settings.to_string().contains(TOKEN));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", installed["command"].as_str().unwrap()]).env_clear();
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);

        let input = event(host, &team.program.plan.path("work"), tool, &json!({ "command": format!("make {host}") }));
        let answer = async |words| team.sam.answer(&team.sam.card().await, words).await;
        assert_eq!(tokio::join!(verdict(&mut shell, &input), answer("approve")).0, Ok(()));
        tokio::join!(blocks(&mut shell, &input, "once was enough"), answer("no, once was enough"));
    }
}

#[tokio::test]
async fn at_its_deadline_it_blocks_and_a_later_approval_still_counts() {
    let team = team("").await;
    let mut command = hook("claude", &workspace_url(&team.program));
    command.args(["--wait", "1"]);
    let described = |words| {
        event("claude", &team.program.plan.path("work"), "Bash", &json!({ "command": "make", "description": words }))
    };
    blocks(&mut command, &described("Build it"), "same call again later").await;
    team.sam.tap(&team.sam.card().await, "Approve once").await;
    assert_eq!(verdict(&mut command, &described("Try again")).await, Ok(()));
}

#[tokio::test]
async fn a_wrong_token_or_a_gateway_that_goes_down_blocks() {
    let mut team = team("").await;
    let url = workspace_url(&team.program);
    blocks(hook("claude", &url).env("COUNTERSIGN_TOKEN", "wrong"), &make(), "401").await;
    blocks(&mut hook("claude", team.program.url()), &make(), "404").await;
    let crash = async {
        team.sam.card().await;
        team.program.kill().await;
    };
    tokio::join!(async { blocks(&mut hook("claude", &url), &make(), "did not answer").await }, crash);
    blocks(&mut hook("claude", &url), &make(), "the gateway at").await;
}

#[tokio::test]
async fn bad_flags_and_bad_input_block_even_if_the_gateway_would_allow() {
    let gateway = serve(Router::new().fallback(async || r#"{"decision": "allow"}"#));
    let (claude, make) = (|| hook("claude", gateway.url()), make());
    assert_eq!(verdict(&mut claude(), &make).await, Ok(()));

    blocks(&mut client("hook", gateway.url()), &make, "<HOST>").await;
    blocks(&mut hook("clod", gateway.url()), &make, "clod").await;
    blocks(claude().args(["--token", "x"]), &make, "--token").await;
    blocks(claude().args(["--wait", "soon"]), &make, "--wait").await;
    blocks(claude().args(["--url", "acme"]), &make, "http://").await;
    blocks(claude().env_remove("COUNTERSIGN_URL"), &make, "--url").await;
    blocks(claude().env_remove("COUNTERSIGN_TOKEN"), &make, "there is no token").await;
    blocks(claude().env("COUNTERSIGN_TOKEN", " "), &make, "empty").await;
    blocks(claude().args(["--token-file", "no-such-file"]), &make, "cannot be read").await;
    blocks(&mut hook("gemini", gateway.url()), &make, "BeforeTool").await;

    let call = |cwd, tool, input| event("claude", Path::new(cwd), tool, &input);
    for (input, expected) in [
        (String::new(), "not a tool call"),
        ("{}".into(), "missing field"),
        ("[".repeat(100_000), "not a tool call"),
        (" ".repeat(17 << 20), "over the limit"),
        (call("/project", "Bash", json!("make")), "not a tool call"),
        (call("project", "Bash", json!({ "command": "make" })), "not absolute"),
        (call("/project", "Read", json!({})), "no `file_path`"),
        (call("/project", "Read", json!({ "file_path": 7 })), "not text"),
    ] {
        blocks(&mut claude(), &input, expected).await;
    }
}

#[tokio::test]
async fn nonsense_from_the_gateway_blocks() {
    for (status, body) in [
        (StatusCode::OK, ""),
        (StatusCode::OK, "<p>allow</p>"),
        (StatusCode::OK, "{}"),
        (StatusCode::OK, r#"["allow"]"#),
        (StatusCode::OK, r#"{"decision": "Allow"}"#),
        (StatusCode::FOUND, r#"{"decision": "allow"}"#),
        (StatusCode::SERVICE_UNAVAILABLE, r#"{"decision": "allow"}"#),
    ] {
        let gateway = serve(Router::new().fallback(async move || (status, body)));
        blocks(&mut hook("claude", gateway.url()), &make(), "the gateway").await;
    }
}

#[tokio::test]
async fn silence_from_the_gateway_or_the_host_blocks() {
    let gateway = serve(Router::new().fallback(pending::<()>));
    let mut command = hook("claude", gateway.url());
    let mut unfed = command.args(["--wait", "0"]).spawn().unwrap();
    let _open = unfed.stdin.take();
    blocks(&mut command, &make(), "did not answer in time").await;
    assert!(ending(unfed).await.unwrap_err().contains("did not end in time"));
}
