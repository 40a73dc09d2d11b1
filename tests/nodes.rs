//! Two nodes on a PostgreSQL server of the test's own.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use countersign_testkit::{
    eventually,
    postgres::Postgres,
    program::{Hook, Line, Plan, Program, Team, Via},
};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    SLOW, plan,
    workspaces::{folder_of, works},
};

async fn until(node: &Program, state: &str) {
    node.health_when(|health| health["workspaces"]["acme"]["state"] == state).await;
}

/// Sam is on Telegram, and Priya on a webhook.
async fn team(plan: Plan, database: &Postgres) -> Team {
    let plan = plan.on_postgres(&database.url()).toml("agents.ops.allow = [{ who = 'priya', shell = 'mkdir *' }]");
    Team::across(plan, &Line::open(Via::TelegramPolling), &Line::open(Via::ReplyOnly)).await
}

/// From now on the webhook's requests go to this node.
async fn second_node(team: &Team) -> Program {
    team.program.plan.clone().env("COUNTERSIGN_LEASE", "1h").serve().await
}

/// Sends requests, each until it is acknowledged, for as long as `upset` takes. Then none is lost, and none ran twice.
async fn under_traffic(hook: &Hook, node: &Program, upset: impl Future<Output = ()>) {
    let is_over = AtomicBool::new(false);
    let send = async |number: usize| {
        let text = format!("run mkdir made{number}");
        let message =
            json!({ "id": number, "from": { "id": "priya" }, "chat": "traffic", "text": text, "wait_s": 600 });
        let acknowledged = async || Some(hook.post(&message).await).filter(|answer| answer.status == 200);
        eventually(acknowledged).await.expect("the request was never taken")
    };
    let mut answers = vec![send(0).await];
    tokio::join!(
        async {
            while !is_over.load(Ordering::Relaxed) {
                answers.push(send(answers.len()).await);
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        },
        async {
            upset.await;
            is_over.store(true, Ordering::Relaxed);
        }
    );
    for (number, answer) in answers.iter().enumerate() {
        assert_eq!(send(number).await, *answer);
    }
    let mut runs = node.audit("event=decided").await;
    runs.retain(|record| record["decision"] == "allow");
    for number in 0..answers.len() {
        let command = format!("mkdir made{number}\"");
        assert_eq!(runs.iter().filter(|record| record.to_string().contains(&command)).count(), 1, "{command}");
    }
}

async fn assert_card_is_answered(team: &Team, card: &countersign_testkit::Seen, node: &Program) {
    team.sam.tap(card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    let verification = node.get("/w/acme/v1/audit/verify", Some(Plan::ADMIN_TOKEN)).await.json();
    assert_eq!(verification["intact"], true, "{verification}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn killing_the_owner_moves_its_workspace_with_its_waiting_card() {
    let database = Postgres::start();
    let team = team(plan().without_env("COUNTERSIGN_LEASE"), &database).await;
    let card = team.ask(Team::COUNTED).await;
    let other = second_node(&team).await;
    under_traffic(&team.priya.line.hook(), &other, async {
        let killed = std::time::Instant::now();
        team.program.signal(Signal::KILL);
        until(&other, "serving").await;
        println!("with the usual lease, the workspace moved in {:.1?}", killed.elapsed());
    })
    .await;
    assert_card_is_answered(&team, &card, &other).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_clean_stop_hands_over_without_waiting_for_the_lease() {
    let database = Postgres::start();
    let team = team(plan().env("COUNTERSIGN_GRACE", "1h"), &database).await;
    let card = team.ask(Team::COUNTED).await;
    let other = second_node(&team).await;
    assert_eq!(other.health().await["workspaces"]["acme"], json!({ "state": "elsewhere", "node": team.program.url() }));
    under_traffic(&team.priya.line.hook(), &other, async {
        team.program.signal(Signal::TERM);
        until(&other, "serving").await;
    })
    .await;
    assert_card_is_answered(&team, &card, &other).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_owner_that_is_thawed_after_its_lease_commits_sends_and_runs_nothing() {
    let database = Postgres::start();
    let team = team(plan().env("COUNTERSIGN_LEASE", "3s").toml("limits.running_commands = 1"), &database).await;
    let (owner, wire) = (&team.program, &team.sam.line.stage().wire);

    // A command that has its permit waits for a slot, and a card waits for the network.
    team.sam.say(&format!("run {SLOW}")).await;
    team.wait_for_file("started").await;
    team.sam.at(&team.sam.line.room("Ops", &[&team.sam])).say("run touch stale").await;
    eventually(async || (owner.audit("event=run_started").await.len() == 2).then_some(())).await.unwrap();
    wire.set_down(true);
    team.priya.say(&format!("run {}", Team::COUNTED)).await;
    team.priya.hears("I have asked").await;

    owner.signal(Signal::STOP);
    let other = team.program.plan.clone().env("COUNTERSIGN_LEASE", "1h").listen().await;
    until(&other, "serving").await;
    wire.set_down(false);
    let card = team.sam.reads(|seen| seen.button("Approve once").is_some()).await;
    team.program.plan.write("work/go", "");
    let records = other.audit("").await;

    owner.signal(Signal::CONT);
    owner.logs("has lost the workspace").await;
    until(owner, "elsewhere").await;
    assert_eq!(owner.audit("").await, records);
    assert!(!team.program.plan.path("work/stale").exists());
    let cards = team.sam.catches_up().await.into_iter().filter(|seen| seen.button("Approve once").is_some());
    assert_eq!(cards.count(), 1);
    assert_card_is_answered(&team, &card, &other).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn restarting_the_database_loses_nothing_acknowledged() {
    let database = Postgres::start();
    let team = team(plan(), &database).await;
    let card = team.ask(Team::COUNTED).await;
    let other = second_node(&team).await;
    under_traffic(&team.priya.line.hook(), &other, async {
        database.crash();
        team.program.health_when(|health| health["ready"] == false && health["reason"].is_string()).await;
        database.resume();
        team.program.health_when(|health| health["ready"] == true).await;
    })
    .await;
    assert_card_is_answered(&team, &card, &other).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nodes_share_the_workspaces_and_each_answers_for_all() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let database = Postgres::start();
    let first = folder_of(plan().on_postgres(&database.url()), &NAMES).serve().await;
    let second = first.plan.clone().serve().await;
    let count =
        |health: &Value, state| NAMES.iter().filter(|name| health["workspaces"][name]["state"] == state).count();
    for node in [&first, &second] {
        node.health_when(|health| (count(health, "serving"), count(health, "elsewhere")) == (2, 2)).await;
        for name in NAMES {
            assert!(works(node, name).await, "{name}");
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_request_that_goes_round_in_a_circle_is_refused_with_the_fix() {
    let database = Postgres::start();
    let team = team(plan(), &database).await;
    let other = second_node(&team).await;
    let misdirect = format!("UPDATE countersign_nodes SET origin = '{}'", other.url());
    countersign_testkit::postgres::sql(&database.url(), &misdirect);
    other.health_when(|health| health["workspaces"]["acme"]["node"] == other.url()).await;
    let answer = other.get("/w/acme/v1/audit", Some(Plan::ADMIN_TOKEN)).await;
    assert!(answer.status == 503 && answer.body.contains("--node-url"), "{answer:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_password_reaches_no_command_line_child_or_error() {
    let database = Postgres::start();
    let team = Team::on(plan().flags(["--database-url", &database.url()]), Via::ReplyOnly).await;
    let command_line = std::fs::read_to_string(format!("/proc/{}/cmdline", team.program.pid())).unwrap();
    team.sam.say("run env > variables; echo $((6 * 7))done").await;
    team.sam.hears("42done").await;
    let variables = std::fs::read_to_string(team.program.plan.path("work/variables")).unwrap();

    let wrong = database.url().replace(Postgres::PASSWORD, &format!("{}-not", Postgres::PASSWORD));
    let refused = plan().sponsor(&team.sam).on_postgres(&wrong).run("serve").await;
    assert!(!refused.status.success() && refused.log.contains("password authentication failed"), "{refused:?}");
    for text in [command_line, variables, refused.log, refused.printed] {
        assert!(!text.contains(Postgres::PASSWORD), "{text}");
    }
}
