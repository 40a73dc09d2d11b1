//! Who may ask, who may answer, and who needs no answer.

use countersign_testkit::{
    Say, Standing,
    program::{Line, Person, Team, Via},
};

use crate::{outcomes, plan};

on_every_channel!(
    a_stranger_reaches_nothing_until_admitted,
    only_the_sponsor_can_answer,
    the_sponsors_own_command_runs_unasked,
);
on_every_platform!(a_forwarded_or_quoted_command_is_not_the_sponsors_own, a_question_that_cannot_be_shown_is_dropped);
on!(the_teams_members_are_admitted_and_outsiders_are_not:
    discord Discord, slack_socket SlackSocket, slack_events SlackEvents);

async fn a_stranger_reaches_nothing_until_admitted(via: Via) {
    let team = Team::on(plan(), via).await;
    let eve = team.sam.line.person("Eve");
    eve.say(&format!("run {}", Team::COUNTED)).await;
    eve.hears("have not been admitted").await;
    eve.say("hello?").await;
    let knock = team.sam.card().await;
    assert!(knock.says(&eve.identity()) && !knock.says(Team::COUNTED), "{knock}");

    team.sam.tap(&knock, "Teammate").await;
    eve.hears("You have been admitted as a teammate").await;
    let card = team.ask_as(&eve, Team::COUNTED).await;
    assert_eq!(team.runs(), 0);
    team.sam.tap(&card, "Approve once").await;
    eve.hears(Team::OUTPUT).await;

    assert_eq!(team.runs(), 1);
    for person in [&eve, &team.sam] {
        assert_eq!(person.catches_up().await.iter().filter(|seen| seen.says("not been admitted")).count(), 1);
    }
}

async fn only_the_sponsor_can_answer(via: Via) {
    let line = Line::open(via);
    let (sam, priya, eve) = (line.person("Sam"), line.person("Priya"), line.person("Eve"));
    let room = line.room("ops", &[&sam, &priya, &eve]);
    let plan = plan().sponsor(&sam).person(&priya).toml(&format!("agents.ops.reports_to = '{}:{room}'", line.name()));
    let team = Team { program: plan.serve().await, sam: sam.at(&room), priya };
    let card = team.ask(Team::COUNTED).await;

    for other in [&team.priya, &eve] {
        other.at(&room).tap(&card, "Always allow").await;
        other.at(&room).hears("Only the agent's sponsor can answer").await;
        other.answer(&card, "approve").await;
        other.hears("Only the agent's sponsor can answer").await;
    }
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    assert_eq!(outcomes(&team).await, ["approved"]);
}

async fn the_sponsors_own_command_runs_unasked(via: Via) {
    let team = Team::on(plan(), via).await;
    let room = team.sam.line.room("ops", &[&team.sam]);
    for sam in [&team.sam, &team.sam.at(&room)] {
        sam.say(&format!("run {}", Team::COUNTED)).await;
        sam.hears(Team::OUTPUT).await;
    }
    assert_eq!(team.runs(), 2);
    assert!(team.program.audit("event=asked").await.is_empty());
}

async fn a_forwarded_or_quoted_command_is_not_the_sponsors_own(via: Via) {
    let team = Team::on(plan(), via).await;
    let Person { line, id, spot, .. } = &team.sam;
    for manner in [Say::forwarded, Say::quoted] {
        line.emulator().unwrap().post(manner(Say::new(id, spot, format!("run {}", Team::COUNTED))));
        team.sam.reads(|_| true).await;
    }
    // One conversation's turns keep their order, so the earlier ones are over when this one is.
    team.sam.say("run echo $((1 + 1)) later").await;
    team.sam.hears("2 later").await;
    assert_eq!(team.runs(), 0);
}

async fn a_question_that_cannot_be_shown_is_dropped(via: Via) {
    let team = Team::on(plan(), via).await;
    team.sam.line.emulator().unwrap().block_bot(&team.sam.id);
    for _ in 0..2 {
        team.priya.say(&format!("run {}", Team::COUNTED)).await;
        team.priya.hears("The sponsor could not be reached").await;
    }
    assert_eq!(team.runs(), 0);
    assert_eq!(outcomes(&team).await, ["dropped", "dropped"]);
}

async fn the_teams_members_are_admitted_and_outsiders_are_not(via: Via) {
    let line = Line::open(via);
    let team =
        Team::across(plan().toml(&format!("channels.{}.members_are = 'teammate'", line.name())), &line, &line).await;
    let member = line.person("Mo");
    let card = team.ask_as(&member, Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    member.hears(Team::OUTPUT).await;

    let outsider = Person::new(&line, line.emulator().unwrap().account("Olga", Standing::Outsider), "Olga");
    outsider.say(&format!("run {}", Team::COUNTED)).await;
    outsider.hears("have not been admitted").await;
    assert_eq!(team.runs(), 1);
}
