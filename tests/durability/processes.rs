//! However a command's time comes, all of its processes end.

use countersign_testkit::{
    eventually,
    program::{Plan, Team, Via},
};
use rustix::{
    fs::{Mode, OFlags},
    io::Errno,
};

use super::NOT_RUN_AGAIN;
use crate::{
    apps::{TOKEN, call},
    plan,
};

/// A shell, a child and a grandchild, which ignore polite signals. Each holds a pipe open for as long as it lives.
const FAMILY: &str =
    "trap '' HUP INT TERM; mkfifo alive; exec 3<> alive; sleep 300 & (sleep 300 & echo run >> tally; wait) & wait";

on_every_channel!(a_kill_ends_the_command_and_it_is_not_run_again);

/// Unlike a list of process ids, this also sees into a sandbox.
fn any_lives(team: &Team) -> bool {
    let pipe =
        rustix::fs::open(team.program.plan.path("work/alive"), OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    pipe.and_then(|pipe| rustix::io::read(pipe, &mut [0])) == Err(Errno::AGAIN)
}

async fn approved(plan: Plan, via: Via) -> Team {
    let team = Team::on(plan, via).await;
    let card = team.ask(FAMILY).await;
    team.sam.tap(&card, "Approve once").await;
    team
}

async fn running(plan: Plan, via: Via) -> Team {
    let team = approved(plan, via).await;
    eventually(async || (team.runs() == 1).then_some(())).await.expect("the command never started");
    assert!(any_lives(&team));
    team
}

async fn all_end(team: &Team) {
    eventually(async || (!any_lives(team)).then_some(())).await.expect("a process outlives its command");
}

async fn is_reported_and_not_run_again(mut team: Team) {
    team.program.restart().await;
    assert!(team.priya.hears(NOT_RUN_AGAIN).await.says("mkfifo alive"));
    team.priya.catches_up().await;
    assert_eq!(team.program.audit("event=run_started").await.len(), 1);
    assert_eq!(team.program.audit("event=run_ended").await.len(), 1);
    assert_eq!(team.runs(), 1);
}

async fn ends_with_a_kill(plan: Plan, via: Via) {
    let mut team = running(plan, via).await;
    team.program.kill().await;
    all_end(&team).await;
    is_reported_and_not_run_again(team).await;
}

async fn ends_with_sigterm(plan: Plan) {
    let mut team = running(plan, Via::TelegramPolling).await;
    assert!(team.program.stop().await.status.success());
    all_end(&team).await;
    is_reported_and_not_run_again(team).await;
}

async fn ends_with_stop(plan: Plan) {
    let team = running(plan, Via::TelegramPolling).await;
    team.priya.say("stop").await;
    team.priya.hears("Stopped.").await;
    all_end(&team).await;
}

async fn ends_at_the_time_limit(plan: Plan) {
    let team = approved(plan.toml("timeouts.command = '1s'"), Via::TelegramPolling).await;
    team.priya.hears("limit of 1 second").await;
    all_end(&team).await;
}

async fn a_kill_ends_the_command_and_it_is_not_run_again(via: Via) {
    ends_with_a_kill(plan(), via).await;
}

#[tokio::test]
async fn sigterm_ends_the_command_and_it_is_not_run_again() {
    ends_with_sigterm(plan()).await;
}

#[tokio::test]
async fn stop_ends_the_command() {
    ends_with_stop(plan()).await;
}

#[tokio::test]
async fn the_time_limit_ends_the_command() {
    ends_at_the_time_limit(plan()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs bubblewrap and Landlock"]
async fn a_command_ends_in_the_same_ways_in_each_sandbox() {
    for sandbox in ["bubblewrap", "landlock"] {
        let plan = || plan().env("COUNTERSIGN_SANDBOX", sandbox);
        ends_with_a_kill(plan(), Via::TelegramPolling).await;
        ends_with_sigterm(plan()).await;
        ends_with_stop(plan()).await;
        ends_at_the_time_limit(plan()).await;
    }
}

#[tokio::test]
async fn a_kill_ends_an_app_and_its_children() {
    let script = format!("cd \"$0\"; {FAMILY}");
    let plan = plan().toml(&format!(
        "agents.ops.token = '{TOKEN}'\nagents.ops.apps = ['app']\napps.app.command = ['sh', '-c', {script:?}, '.']"
    ));
    let mut team = Team::on(plan, Via::ReplyOnly).await;
    tokio::select! {
        result = call(&team, "app__tool", serde_json::json!({})) => panic!("it never answers: {result}"),
        started = eventually(async || (team.runs() == 1).then_some(())) => assert!(started.is_some() && any_lives(&team)),
    }
    team.program.kill().await;
    all_end(&team).await;
}
