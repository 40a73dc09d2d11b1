//! The real Claude Code and Codex, with the hook installed as `--print-settings` says.

use std::process::Stdio;

use countersign_testkit::{
    components,
    model::{Answer, Api, KEY, ScriptedModel},
    patiently,
    program::Team,
};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{hook::settings, team};

/// A model that makes one call, and then repeats what it was told of it.
fn model_calling(tool: &'static str, arguments: Value) -> ScriptedModel {
    ScriptedModel::start(move |request| match request.result() {
        None if request.offers(tool) => Answer::call(tool, arguments.clone()),
        result => Answer::text(result.unwrap_or_else(|| "A title".into())),
    })
}

fn host(name: &str, team: &Team) -> Command {
    let mut host = Command::new(components::find(name));
    host.current_dir(team.program.plan.path("work")).stdin(Stdio::null()).kill_on_drop(true);
    host.env_clear().env("PATH", components::search_path()).env("HOME", team.program.plan.path("home"));
    host
}

async fn last_word(host: &mut Command) -> String {
    let output = patiently(host.output()).await.expect("it ends").unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn runs_only_after_an_approval(mut team: Team, mut host: Command) {
    let answer = async |words| team.sam.answer(&team.sam.card().await, words).await;
    let (told, ()) = tokio::join!(last_word(&mut host), answer("approve"));
    assert!(told.contains(Team::OUTPUT), "{told}");
    assert_eq!(team.runs(), 1);

    let (told, ()) = tokio::join!(last_word(&mut host), answer("no, once was enough"));
    assert!(told.contains("once was enough"), "{told}");

    team.program.kill().await;
    let told = last_word(&mut host).await;
    assert!(told.contains("Countersign blocked this call: the gateway at"), "{told}");
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn claude_code_runs_a_command_only_after_an_approval() {
    let team = team("").await;
    team.program.plan.write("home/.claude/settings.json", settings(&team, "claude").await.to_string());
    let model = model_calling("Bash", json!({ "command": Team::COUNTED, "description": "Count" }));
    let mut claude = host("claude", &team);
    claude.args(["--print", "Count", "--permission-mode", "default", "--allowedTools", "Bash"]);
    claude.env("ANTHROPIC_BASE_URL", model.url()).env("ANTHROPIC_API_KEY", KEY);
    claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    runs_only_after_an_approval(team, claude).await;
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn codex_runs_a_command_only_after_an_approval() {
    let team = team("").await;
    team.program.plan.write("home/.codex/hooks.json", settings(&team, "codex").await.to_string());
    let model = model_calling("exec_command", json!({ "cmd": Team::COUNTED }));
    let config = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'scripted'\nanalytics.enabled = false\nfeatures.plugins = false\n\
         model_providers.scripted = {{ name = 'Scripted', base_url = '{}', env_key = 'OPENAI_API_KEY' }}",
        model.base_url(Api::Responses)
    );
    team.program.plan.write("home/.codex/config.toml", config);
    let mut codex = host("codex", &team);
    // With no sandbox of its own, and nobody to trust the hook by hand, only the hook stands before the command.
    codex.args(["exec", "--skip-git-repo-check", "--sandbox=danger-full-access", "--dangerously-bypass-hook-trust"]);
    codex.arg("Count").env("OPENAI_API_KEY", KEY);
    runs_only_after_an_approval(team, codex).await;
}
