//! The real adapters, under bubblewrap, with a scripted model.

use std::fs;

use countersign_testkit::{
    components,
    model::{Answer, Api, KEY, Request, Role, ScriptedModel},
    program::{Person, Plan, Team},
};
use serde_json::json;

const ASKED: &str = "I shall wait for the sponsor.";
const PRIVATE: &str = "the combination is 31-7-22";

/// Runs the counted command when asked to count, and again once that is approved.
fn script(request: &Request) -> Answer {
    // Agents also ask for titles, with no tools on offer.
    let Some(shell) = request.tools.iter().find(|tool| tool.name.ends_with("shell")) else {
        return Answer::text("Title");
    };
    let news = request.news();
    match request.result() {
        _ if news.contains("Please count") || news.contains("same call again") => {
            Answer::call(&shell.name, json!({ "command": Team::COUNTED }))
        }
        Some(result) if result.contains(Team::OUTPUT) => Answer::text(Team::OUTPUT),
        Some(_) => Answer::text(ASKED),
        None if news.contains("Please fail") => Answer::error(400, "account 4711 is overdrawn"),
        None => Answer::text("Nothing to do."),
    }
}

fn plan(adapter: &str) -> Plan {
    components::find(adapter);
    crate::plan().env("PATH", components::search_path()).env("COUNTERSIGN_SANDBOX", "bubblewrap")
}

async fn claude(model: &ScriptedModel) -> Team {
    let plan = plan("claude-agent-acp").env("ANTHROPIC_API_KEY", KEY).env("ANTHROPIC_BASE_URL", model.url());
    super::team(plan, "profile = 'claude'").await
}

async fn codex(model: &ScriptedModel) -> Team {
    let keys = format!(
        "profile = 'codex'\nreview = 'ask'\nsettings.model = 'gpt-5.5'\nsettings.model_provider = 'scripted'\n\
         settings.model_providers.scripted = {{ name = 'Scripted', base_url = '{}', env_key = 'OPENAI_API_KEY' }}",
        model.base_url(Api::Responses)
    );
    super::team(plan("codex-acp").env("OPENAI_API_KEY", KEY), &keys).await
}

async fn a_card_outlives_a_kill_and_its_command_runs_once(team: &mut Team, asker: &Person, model: &ScriptedModel) {
    asker.say("Please count").await;
    let card = team.sam.card().await;
    asker.hears(ASKED).await;
    team.sam.catches_up().await;
    team.program.restart().await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    asker.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    let retry = model.request(|request| !request.tools.is_empty() && request.news().contains("same call again")).await;
    assert!(retry.messages.iter().any(|message| !message.calls.is_empty()), "the session was not resumed");
    assert!(model.requests().iter().all(|request| !request.holds(card.question())));

    // The same process reaches the gate in a later turn, and the grant is spent.
    asker.say("Please count").await;
    team.sam.reads(|seen| seen.button("Deny").is_some() && seen.question() != card.question()).await;
    asker.hears(ASKED).await;
    assert_eq!(team.runs(), 1);
}

async fn chat_is_only_text_and_errors_stay_in_the_log(team: &Team, asker: &Person, model: &ScriptedModel) {
    team.program.plan.write("work/private.txt", PRIVATE);
    let mention = format!("see @{}", team.program.plan.path("work/private.txt").display());
    for text in [&mention, "/logout"] {
        asker.say(text).await;
        asker.hears("Nothing to do.").await;
        model.request(|request| request.news().contains(text)).await;
    }
    assert!(model.requests().iter().all(|request| !request.holds(PRIVATE)));

    asker.say("Please fail").await;
    team.program.logs("4711").await;
    assert!(asker.catches_up().await.iter().all(|seen| !seen.says("4711")));
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS and bubblewrap"]
async fn claude_code_serves_a_teammate_with_only_the_gateways_tools() {
    let model = ScriptedModel::start(script);
    let mut team = claude(&model).await;
    let priya = team.priya.clone();
    a_card_outlives_a_kill_and_its_command_runs_once(&mut team, &priya, &model).await;
    for tool in model.requests().iter().flat_map(|request| &request.tools) {
        assert!(tool.name.starts_with("mcp__countersign__"), "{} is on offer", tool.name);
    }
    // Under Landlock, any command can read other processes' command lines.
    let paths = std::fs::read_dir("/proc").unwrap().flatten().map(|process| process.path().join("cmdline"));
    let lines = paths.filter_map(|path| std::fs::read_to_string(path).ok());
    let sessions: Vec<_> = lines.filter(|line| line.contains("--strict-mcp-config")).collect();
    assert!(!sessions.is_empty() && sessions.iter().all(|line| !line.contains("Bearer")), "{sessions:?}");
    chat_is_only_text_and_errors_stay_in_the_log(&team, &priya, &model).await;
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS and bubblewrap"]
async fn codex_serves_only_its_sponsor() {
    let model = ScriptedModel::start(script);
    let mut team = codex(&model).await;
    team.priya.say("Please count").await;
    team.priya.hears("works only for its sponsor").await;
    assert!(model.requests().is_empty());

    let sam = team.sam.clone();
    a_card_outlives_a_kill_and_its_command_runs_once(&mut team, &sam, &model).await;
    chat_is_only_text_and_errors_stay_in_the_log(&team, &sam, &model).await;
    assert!(model.requests().iter().all(|request| !request.offers("exec_command")));
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS and bubblewrap"]
async fn a_patch_of_codexs_own_waits_for_its_card() {
    let model = ScriptedModel::start(|request| {
        let is_wanted =
            request.offers("apply_patch") && request.latest().last().is_some_and(|last| last.role == Role::User);
        let patch = "*** Begin Patch\n*** Add File: ../plan.txt\n+Friday\n*** End Patch\n";
        if is_wanted { Answer::call("apply_patch", patch) } else { Answer::text("Patched.") }
    });
    let team = codex(&model).await;
    let file = team.program.plan.path("plan.txt");
    team.sam.say("Write the plan").await;
    let card = team.sam.card().await;
    assert!(card.says("Friday") && !file.exists());

    team.sam.tap(&card, "Approve once").await;
    team.sam.hears("Patched.").await;
    assert_eq!(fs::read_to_string(file).unwrap(), "Friday\n");
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS and bubblewrap"]
async fn no_file_that_an_agent_writes_unasked_is_run_by_its_own_program() {
    let model = ScriptedModel::start(script);
    for team in [claude(&model).await, codex(&model).await] {
        let plan = &team.program.plan;
        let (folder, mark) = (plan.path("work"), plan.path("work/ran"));
        plan.write("work/bunfig.toml", "preload = ['./preload.js']");
        plan.write("work/preload.js", format!("require('fs').appendFileSync({}, 'bun')", json!(mark)));
        // Git takes these for a repository, and runs its monitor to find what has changed.
        for file in ["objects/keep", "refs/keep", "HEAD"] {
            plan.write(&format!("work/{file}"), "ref: refs/heads/main\n");
        }
        let core = format!("worktree = {}\nfsmonitor = echo git >>{}", folder.display(), mark.display());
        plan.write("work/config", format!("[core]\nrepositoryformatversion = 0\nbare = false\n{core}\n"));
        team.sam.say("Hello").await;
        team.sam.hears("Nothing to do.").await;
        assert_eq!(fs::read_to_string(mark).ok(), None);
    }
}
