//! `people`, `rules` and `pending`, with the gateway running and stopped.

use countersign_testkit::program::{Line, Team, Via};

use super::{HOSTILE, as_json, fails, printed, team};
use crate::plan;

#[tokio::test]
async fn the_lists_are_the_same_whether_or_not_the_gateway_runs() {
    let file = "agents.ops.allow = [{ who = 'teammate', shell = 'df *' }]\nagents.ops.deny = [{ shell = 'rm *' }]";
    let mut team = Team::on(plan().toml(file).toml("timezone = 'Europe/Paris'"), Via::ReplyOnly).await;
    team.ask("uptime").await;
    let lists = async |team: &Team| {
        let plan = &team.program.plan;
        [as_json(plan, "people").await, as_json(plan, "rules list").await, as_json(plan, "audit").await]
    };
    let running = lists(&team).await;
    assert_eq!(running[1][0]["covers"], "df *");

    team.program.kill().await;
    assert_eq!(lists(&team).await, running);
    assert!(printed(&team.program.plan, "pending").await.contains("uptime"));
}

#[tokio::test]
async fn changes_made_while_the_gateway_is_stopped_hold_and_leave_what_waits_alone() {
    let mut team = team().await;
    team.sam.say("/allow priya df *").await;
    team.sam.hears("r1").await;
    let card = team.ask(Team::COUNTED).await;
    team.program.stop().await;

    let plan = &team.program.plan;
    assert_eq!(printed(plan, "rules revoke r1").await, "r1 is revoked.\n");
    assert!(printed(plan, "people role priya Guest").await.contains("is now a guest"));
    assert_eq!(team.runs(), 0);

    team.program.restart().await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(printed(&team.program.plan, "rules").await, "There are no rules.\n");
    assert_eq!(team.program.audit("event=role_changed").await[0]["by"], "(admin):token");
}

#[tokio::test]
async fn a_stranger_is_admitted_and_made_the_sponsor() {
    let line = Line::open(Via::ReplyOnly);
    let program = plan().channel(&line).toml("agents.ops.kind = 'commands'").serve().await;
    let sam = line.person("Sam");
    sam.say("hello").await;
    sam.hears("no sponsor yet").await;
    assert!(printed(&program.plan, "people").await.contains("STRANGER"));

    printed(&program.plan, &format!("people set-sponsor {}", sam.identity())).await;
    sam.hears("made you the sponsor").await;
    assert!(printed(&program.plan, "people list").await.contains("sponsor of ops"));
}

#[tokio::test]
async fn peoples_text_stays_text_in_the_terminal() {
    let team = team().await;
    team.ask(&format!("{HOSTILE}\necho second")).await;
    let plan = &team.program.plan;
    let id = as_json(plan, "pending").await[0]["id"].as_str().unwrap().to_owned();
    let commands = ["pending", "pending --json", "audit", "audit --json", "audit export", "audit export --csv"];
    for line in commands.map(String::from).into_iter().chain([format!("pending #{id}"), format!("audit trail {id}")]) {
        let shown = printed(plan, &line).await;
        assert!(shown.contains("[2J") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202E}']), "{line}: {shown:?}");
    }
    assert_eq!(printed(plan, "audit --event decided").await.lines().count(), 2);
}

#[tokio::test]
async fn a_mistake_names_its_fix() {
    fails(&plan(), "people", "run `countersign serve` first").await;
    let mut team = team().await;
    for _running_and_then_stopped in 0..2 {
        for (line, words) in [
            ("people --workspace other", "only acme"),
            ("people role priya boss", "teammate, guest or blocked"),
            ("people role no/body guest", "I know nobody"),
            ("people set-sponsor priya", "change its `sponsor` key"),
            ("rules revoke r9", "no such rule"),
            ("pending k7mq", "is not waiting"),
        ] {
            fails(&team.program.plan, line, words).await;
        }
        team.program.stop().await;
    }
    assert!(!team.program.plan.path("data/other").exists());
}

#[tokio::test]
async fn a_gateway_elsewhere_is_reached_by_its_address_and_token() {
    let team = team().await;
    let line = format!("people --url {}", team.program.url());
    assert!(printed(&plan(), &line).await.contains("Priya"));
    fails(&plan().env("COUNTERSIGN_ADMIN_TOKEN", "wrong"), &line, "another admin token").await;
    fails(&plan().without_env("COUNTERSIGN_ADMIN_TOKEN"), &line, "set COUNTERSIGN_ADMIN_TOKEN").await;
}

#[tokio::test]
async fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(printed(&plan(), &format!("completions {shell}")).await.contains("set-sponsor"), "{shell}");
    }
}
