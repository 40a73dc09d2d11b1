//! Routines of the `commands` agent, from the file and from chat.

use countersign_testkit::program::{Line, Team, Via};
use jiff::{Timestamp, ToSpan};

use crate::plan;

#[tokio::test]
async fn a_single_time_that_passed_before_the_start_runs_once_and_reports_in_its_room() {
    let line = Line::open(Via::TelegramPolling);
    let (sam, priya) = (line.person("Sam"), line.person("Priya"));
    let room = line.room("deploys", &[&sam, &priya]);
    let file = format!(
        "[routines.Count]\nschedule = '{}'\ntimezone = 'UTC'\ninstruction = 'run {}'\nchat = '{}:{}'",
        (Timestamp::now() - 1.hour()).strftime("%F %R"),
        Team::COUNTED,
        line.name(),
        room.id()
    );
    let mut team = Team { program: plan().sponsor(&sam).person(&priya).toml(&file).serve().await, sam, priya };
    assert!(team.priya.at(&room).hears(Team::OUTPUT).await.says("count"));

    team.program.restart().await;
    team.sam.say("/routines").await;
    team.sam.hears("without a run to come").await;
    assert_eq!((team.runs(), team.program.audit("event=task_started").await.len()), (1, 1));
}

#[tokio::test]
async fn a_routine_from_chat_runs_when_its_time_comes() {
    let team = Team::on(plan(), Via::SlackSocket).await;
    team.sam.say(&format!("!routines add in 1 second, run {}", Team::COUNTED)).await;
    team.sam.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_command_that_keeps_failing_has_its_routine_paused() {
    let team = Team::on(plan().toml("limits.routine_failures = 2"), Via::Callback).await;
    team.sam.say("/routines add broken: 0 9 29 2 *, run exit 3").await;
    for _ in 0..2 {
        team.sam.say("/routines run broken").await;
        team.sam.hears("status 3").await;
    }
    team.sam.hears("has been paused").await;
}
