//! The real Claude Code, with the hook installed as `--print-settings` says.

use std::process::Stdio;

use countersign_testkit::{
    components,
    model::{Answer, KEY, ScriptedModel},
    patiently,
    program::Team,
};
use serde_json::json;
use tokio::process::Command;

use super::{hook::settings, team};

/// Has Claude Code try the counted command, and returns what its model was told of it.
async fn claude_tries(team: &Team) -> String {
    let model = ScriptedModel::start(|request| match request.result() {
        None if request.offers("Bash") => {
            Answer::call("Bash", json!({ "command": Team::COUNTED, "description": "Count" }))
        }
        result => Answer::text(result.unwrap_or_else(|| "A title".into())),
    });
    let mut claude = Command::new(components::find("claude"));
    claude.args(["--print", "Count", "--permission-mode", "default", "--allowedTools", "Bash"]);
    claude.current_dir(team.program.plan.path("work")).env_clear().env("PATH", components::search_path());
    claude.env("HOME", team.program.plan.path("home")).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    claude.env("ANTHROPIC_BASE_URL", model.url()).env("ANTHROPIC_API_KEY", KEY);
    let output = patiently(claude.stdin(Stdio::null()).kill_on_drop(true).output()).await.expect("it ends").unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn claude_code_runs_a_command_only_after_an_approval() {
    let mut team = team("").await;
    team.program.plan.write("home/.claude/settings.json", settings(&team, "claude").await.to_string());
    let answer = async |words| team.sam.answer(&team.sam.card().await, words).await;

    let (told, ()) = tokio::join!(claude_tries(&team), answer("approve"));
    assert!(told.contains(Team::OUTPUT), "{told}");
    assert_eq!(team.runs(), 1);

    let (told, ()) = tokio::join!(claude_tries(&team), answer("no, once was enough"));
    assert!(told.contains("once was enough"), "{told}");

    team.program.kill().await;
    let told = claude_tries(&team).await;
    assert!(told.contains("Countersign blocked this call: the gateway at"), "{told}");
    assert_eq!(team.runs(), 1);
}
