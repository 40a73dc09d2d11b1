//! `countersign init`, by flags.

use std::{fs, os::unix::fs::PermissionsExt};

use countersign_testkit::{
    model::{Api, KEY},
    program::{Ended, Line, Plan, Team, Via},
};

use super::model_rating;
use crate::plan;

on!(two_commands_lead_to_an_approved_one: telegram TelegramPolling, discord Discord, slack SlackSocket);

/// Runs `init` with the emulator's tokens in their usual variables, which `plan` itself goes without.
async fn init_for(line: &Line, plan: &Plan, flags: &[&str]) -> Ended {
    let settings: toml::Table = line.emulator().unwrap().settings().parse().unwrap();
    let tokens = settings.iter().filter(|(key, _)| key.ends_with("token"));
    let plan = tokens.fold(plan.clone(), |plan, (key, token)| {
        let key = if key == "token" { "bot_token" } else { key };
        plan.env(&format!("{}_{key}", line.name()).to_uppercase(), token.as_str().unwrap())
    });
    init(&plan, &[&["--api-url", settings["api_url"].as_str().unwrap()], flags].concat()).await
}

async fn init(plan: &Plan, flags: &[&str]) -> Ended {
    plan.run_with(&[&["init", "--timeout=1h"], flags].concat()).await
}

fn written(plan: &Plan) -> String {
    fs::read_to_string(plan.path("team.toml")).unwrap()
}

async fn assert_valid(plan: &Plan) {
    let checked = plan.run_with(&["check", "--config", "team.toml"]).await;
    assert!(checked.status.success(), "{checked:?}");
}

async fn two_commands_lead_to_an_approved_one(via: Via) {
    let (line, plan) = (Line::open(via), plan());
    let ended = init_for(&line, &plan, &["--save-secrets"]).await;
    assert!(ended.status.success(), "{ended:?}");
    assert_eq!(ended.printed.contains("oauth2/authorize?client_id="), via == Via::Discord);
    assert!(line.secrets().iter().all(|secret| !format!("{ended:?}{}", written(&plan)).contains(secret)));
    for file in fs::read_dir(plan.path("team.secrets")).unwrap() {
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_valid(&plan).await;

    let (_, flags) = ended.printed.lines().find_map(|line| line.split_once(" serve ")).unwrap();
    let program = plan.flags(flags.split(' ')).serve().await;
    let (sam, priya) = (line.person("Sam"), line.person("Priya"));
    sam.say(&program.prints("/pair ").await.trim().replace('/', "!")).await;
    sam.hears("sponsor").await;
    priya.say("hello").await;
    sam.tap(&sam.card().await, "Teammate").await;
    priya.hears("admitted as a teammate").await;
    let team = Team { program, sam, priya };
    team.sam.tap(&team.ask(Team::COUNTED).await, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
}

#[tokio::test]
async fn a_token_in_a_variable_stays_there() {
    let (line, plan) = (Line::open(Via::TelegramPolling), plan());
    let ended = init_for(&line, &plan, &[]).await;
    assert!(ended.printed.contains("with TELEGRAM_BOT_TOKEN set"), "{ended:?}");
    assert!(written(&plan).contains(r#"token = { env = "TELEGRAM_BOT_TOKEN" }"#));
    assert!(!plan.path("team.secrets").exists());
}

#[tokio::test]
async fn a_bad_token_is_named_and_nothing_is_written() {
    let (line, plan) = (Line::open(Via::Discord), plan());
    line.emulator().unwrap().revoke_token();
    let ended = init_for(&line, &plan, &["--save-secrets"]).await;
    assert!(!ended.status.success() && ended.printed.contains("Reset Token"), "{ended:?}");
    assert!(!plan.path("team.toml").exists() && !plan.path("team.secrets").exists());
}

#[tokio::test]
async fn without_its_tokens_slack_gets_its_manifest() {
    let ended = init(&plan(), &["--channel", "Slack"]).await;
    assert!(ended.printed.contains(include_str!("../../deploy/slack-manifest.yaml")), "{ended:?}");
    assert!(!ended.status.success() && ended.log.contains("SLACK_BOT_TOKEN is not set"), "{ended:?}");
}

#[tokio::test]
async fn a_file_is_replaced_only_by_force() {
    let plan = plan();
    plan.write("team.toml", "mine");
    assert!(init(&plan, &[]).await.log.contains("--force"));
    assert_eq!(written(&plan), "mine");
    assert!(init(&plan, &["--force"]).await.status.success());
    assert_valid(&plan).await;
    assert!(init(&plan, &["--config", "my team.toml"]).await.log.contains("named after its file"));
}

#[tokio::test]
async fn keys_and_installed_agents_are_noticed_and_can_be_used() {
    let plan = plan();
    plan.write("bin/claude-agent-acp", "");
    let plan = plan.clone().env("PATH", plan.path("bin")).env("ANTHROPIC_API_KEY", KEY);
    let printed = init(&plan, &[]).await.printed;
    assert!(printed.contains("--model anthropic:NAME") && printed.contains("--acp claude"), "{printed}");
    assert!(!printed.contains("openai") && !printed.contains("codex"), "{printed}");
    assert!(init(&plan, &["--force", "--acp", "codex"]).await.log.contains("`codex-acp` is not on the PATH"));

    let reviewer = model_rating("high");
    let url = reviewer.base_url(Api::Anthropic);
    let flags = ["--force", "--acp", "claude", "--review-model", "anthropic:careful", "--review-model-url", &url];
    assert!(init(&plan, &flags).await.status.success());
    assert!(written(&plan).contains("review_model = \"review\"") && !written(&plan).contains(KEY));
    assert_valid(&plan).await;
}

#[tokio::test]
async fn only_a_fit_model_is_made_the_reviewer_and_its_name_stays_text() {
    const NAME: &str = "odd\"\n[agents.evil]\u{1b}[2J\u{7f}'";
    for (risk, review) in [("high", "model"), ("low", "ask")] {
        let (model, plan) = (model_rating(risk), plan().env("OPENAI_API_KEY", KEY));
        let ended =
            init(&plan, &["--model", &format!("openai:{NAME}"), "--model-url", &model.base_url(Api::Chat)]).await;
        assert!(ended.status.success() && !ended.printed.contains('\u{1b}'), "{ended:?}");
        let file: toml::Table = written(&plan).parse().unwrap();
        assert_eq!(file["models"]["main"]["name"].as_str(), Some(NAME));
        assert_eq!(file["agents"]["ops"]["review"].as_str(), Some(review));
        assert_valid(&plan).await;
    }
}
