//! A sponsor who is away, or who has paused their agent.

use countersign_testkit::program::{Line, Team, Via};

use crate::plan;

on!(a_deputy_approves_while_the_sponsor_is_away_and_not_after: telegram TelegramPolling, discord Discord,
    slack SlackSocket, callback Callback);

async fn a_deputy_approves_while_the_sponsor_is_away_and_not_after(via: Via) {
    let line = Line::open(via);
    let lee = line.person("Lee");
    let mut team = Team::across(plan().person(&lee), &line, &line).await;
    team.sam.say("!away for 2 weeks deputy lee").await;
    lee.hears("their deputy").await;

    let ask = async |team: &Team| {
        team.priya.say(&format!("run {}", Team::COUNTED)).await;
        team.priya.hears("is away until").await;
        lee.reads(|seen| seen.button("Approve").is_some()).await
    };
    let card = ask(&team).await;
    lee.answer(&card, "always").await;
    lee.hears("only approve once or deny").await;
    lee.tap(&card, "Approve").await;
    team.priya.hears(Team::OUTPUT).await;
    let closed = &team.program.audit("event=closed").await[0];
    assert!(closed["by"] == lee.identity() && closed["on_behalf_of"] == "sam", "{closed}");

    let own = team.ask_as(&lee, Team::COUNTED).await;
    lee.answer(&own, "approve").await;
    lee.hears("Only the agent's sponsor").await;

    let card = ask(&team).await;
    team.sam.say("!away off").await;
    team.sam.reads(|seen| seen.says(card.question()) && seen.button("Always allow").is_some()).await;
    team.program.restart().await;
    lee.answer(&card, "approve").await;
    lee.hears("Only the agent's sponsor").await;
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn what_is_approved_during_a_pause_runs_once_after_it_even_across_a_restart() {
    let mut team = Team::on(plan(), Via::TelegramPolling).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.say("/pause").await;
    team.sam.hears("Paused").await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears("is paused").await;
    team.program.restart().await;
    team.priya.catches_up().await;
    assert!(team.program.audit("event=run_started").await.is_empty());

    team.sam.say("/resume").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
}
