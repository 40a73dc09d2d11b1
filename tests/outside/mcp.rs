//! MCP clients, at the endpoint and through `countersign mcp`.

use countersign_testkit::{
    components, eventually, patiently,
    program::{Answer, Team},
};
use rmcp::{
    RoleClient,
    model::{CallToolRequestParams, ProtocolVersion},
    service::{ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig},
};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::{TOKEN, client, post, team, workspace_url};

type Client = RunningService<RoleClient, ()>;

fn greetings() -> [ClientLifecycleMode; 2] {
    let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    [ClientLifecycleMode::Initialize, discover]
}

async fn by_url(team: &Team, greeting: ClientLifecycleMode) -> Client {
    #[expect(deprecated, reason = "the provider that the program uses")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let config =
        StreamableHttpClientTransportConfig::with_uri(workspace_url(&team.program) + "/mcp").auth_header(TOKEN);
    ().serve_with_lifecycle(StreamableHttpClientTransport::from_config(config), greeting).await.unwrap()
}

async fn by_command(mut command: Command, greeting: ClientLifecycleMode) -> (Client, Child) {
    let mut child = command.spawn().unwrap();
    let pipes = (child.stdout.take().unwrap(), child.stdin.take().unwrap());
    (().serve_with_lifecycle(pipes, greeting).await.unwrap(), child)
}

/// Whether it is an error, and its text.
async fn call(client: &Client, tool: &'static str, arguments: Value) -> (bool, String) {
    let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
    let result = patiently(client.call_tool(request)).await.unwrap().unwrap();
    (result.is_error == Some(true), result.content[0].as_text().unwrap().text.clone())
}

async fn lists_and_calls(team: &Team, client: &Client) {
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["shell", "ask_primary"]);
    assert_eq!(tools[0].input_schema["required"], json!(["command"]));
    assert!(call(client, "read_file", json!({ "path": "tally" })).await.0);

    let (runs, counted) = (team.runs(), json!({ "command": Team::COUNTED }));
    let (failed, text) = call(client, "shell", counted.clone()).await;
    assert!(!failed && text.contains("sponsor has been asked"), "{text}");
    assert_eq!(team.runs(), runs);
    team.sam.tap(&team.sam.card().await, "Approve once").await;
    let (failed, text) = call(client, "shell", counted).await;
    assert!(!failed && text.starts_with("[gateway] The command exited") && text.contains(Team::OUTPUT), "{text}");
    assert_eq!(team.runs(), runs + 1);
}

const TWO_TOOLS: &str = "agents.ops.tools = ['shell', 'ask_primary']";

#[tokio::test]
async fn a_client_lists_and_calls_tools_at_the_endpoint() {
    let team = team(TWO_TOOLS).await;
    for greeting in greetings() {
        lists_and_calls(&team, &by_url(&team, greeting).await).await;
    }
}

#[tokio::test]
async fn a_client_lists_and_calls_tools_through_the_command_which_ends_with_it() {
    let team = team(TWO_TOOLS).await;
    for greeting in greetings() {
        let (client, mut child) = by_command(client("mcp", &workspace_url(&team.program)), greeting).await;
        lists_and_calls(&team, &client).await;
        client.cancel().await.unwrap();
        assert!(patiently(child.wait()).await.unwrap().unwrap().success());
    }
}

#[tokio::test]
async fn the_command_says_why_the_gateway_cannot_be_used() {
    let mut team = team("").await;
    let mut command = client("mcp", &workspace_url(&team.program));
    command.env("COUNTERSIGN_TOKEN", "wrong");
    let (client, _child) = by_command(command, ClientLifecycleMode::Initialize).await;
    assert!(client.list_all_tools().await.unwrap_err().to_string().contains("token is missing or wrong"));
    team.program.kill().await;
    let (failed, text) = call(&client, "shell", json!({ "command": "df" })).await;
    assert!(failed && text.contains("the gateway at"), "{text}");
}

#[tokio::test]
async fn a_request_needs_no_session_and_may_name_any_host() {
    let team = team("").await;
    let request = post(&team.program, "mcp", TOKEN).header("host", "gateway.example");
    let request = request.header("accept", "application/json, text/event-stream");
    let answer = Answer::to(request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }))).await;
    assert_eq!(answer.json()["result"]["tools"][0]["name"], "shell");
}

#[tokio::test]
async fn a_command_ends_when_its_caller_goes_away() {
    let team = team("agents.ops.review = 'off'").await;
    let (client, mut child) =
        by_command(client("mcp", &workspace_url(&team.program)), ClientLifecycleMode::Initialize).await;
    tokio::select! {
        result = call(&client, "shell", json!({ "command": "echo run >> tally; sleep 600" })) => panic!("{result:?}"),
        began = eventually(async || (team.runs() == 1).then_some(())) => began.unwrap(),
    }
    child.kill().await.unwrap();
    let ended = eventually(async || team.program.audit("event=run_ended").await.pop()).await.unwrap();
    assert_eq!(ended["detail"], "stopped");
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn the_typescript_client_lists_and_calls_tools_both_ways() {
    let team = team("").await;
    team.program.plan.write("work/note.txt", "The key is under the mat.");
    let mut node = Command::new(components::find("node"));
    node.args(["--input-type=module", "--eval", include_str!("mcp_client.mjs")]);
    node.args([env!("CARGO_BIN_EXE_countersign"), &workspace_url(&team.program)]);
    // A script that is given as text finds its packages from the working folder.
    node.current_dir(components::find("node").parent().unwrap()).env_clear().env("COUNTERSIGN_TOKEN", TOKEN);
    let output = patiently(node.kill_on_drop(true).output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let reports: [Value; 2] = serde_json::from_slice(&output.stdout).unwrap();
    for report in reports {
        assert!(report["tools"].as_array().unwrap().contains(&json!("read_file")));
        assert!(report["read"].as_str().unwrap().contains("under the mat"));
        assert!(report["ran"].as_str().unwrap().contains("sponsor has been asked"));
    }
    assert!(team.sam.card().await.says("make deploy"));
}
