//! What routines that are not due, and tasks that wait, cost an idle gateway and a message.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use countersign_testkit::{
    model::{Answer, Api, Request, ScriptedModel},
    program::{Team, Via},
};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use crate::{
    Sizes,
    measure::{Floor, Series, cpu_time, rounds, rss, table},
    plan,
    waiting::post,
};

/// For what follows the last commit, such as the store's own flush.
const SETTLING: Duration = Duration::from_secs(1);

pub(crate) async fn report(sizes: &Sizes) {
    table(
        "Routines and waiting tasks",
        &format!(
            "Idle CPU is of one core over {} s, in steps of 10 ms. The rest are milliseconds, as p50 / p99. A message is \
             a turn of the scripted model on a reply-only webhook.",
            sizes.idle.as_secs()
        ),
        &["Routines", "Waiting tasks", "Idle CPU", "Rounds", "Bare sync", "Message", "Restart", "RSS, MiB"],
    );
    for (routines, tasks) in [(0, 0), (sizes.routines, sizes.tasks)] {
        row(routines, tasks, sizes).await;
    }
}

/// Starts a task when told to delegate, and in a task wants a command run that takes a card.
fn script(request: &Request) -> Answer {
    match (request.result(), request.news()) {
        (Some(_), _) => Answer::text(""),
        (None, news) if news.contains("delegate") => Answer::call("start_task", json!({ "instruction": "clean up" })),
        (None, news) if news.contains("clean up") => Answer::call("shell", json!({ "command": "rm -r build" })),
        (None, _) => Answer::text("pong"),
    }
}

/// Daily routines, none of which is due for some hours.
fn file(routines: usize) -> String {
    let hour = (Timestamp::now().to_zoned_datetime(TimeZone::UTC).hour() + 12) % 24;
    let mut toml = "limits.unfinished_tasks = 100000\nlimits.held_messages = 100000\n".to_owned();
    for number in 0..routines {
        let minute = number % 60;
        writeln!(
            toml,
            "routines.r{number} = {{ schedule = '{minute} {hour} * * *', instruction = 'check disk {number}' }}"
        )
        .unwrap();
    }
    toml
}

async fn row(routines: usize, tasks: usize, sizes: &Sizes) {
    let model = ScriptedModel::start(script);
    let mut team = Team::with_model(plan().toml(&file(routines)), Via::ReplyOnly, &model, Api::Chat).await;
    let hook = team.sam.line.hook();
    let say = async |chat: Option<usize>, text: &str| {
        post(&hook, json!({ "from": { "id": "sam" }, "chat": chat, "text": text })).await
    };
    for chat in 0..tasks {
        say(Some(chat), "delegate").await;
    }
    let mut cards = 0;
    while cards < tasks {
        let collected = post(&hook, json!({ "from": { "id": "sam" }, "wait_s": 30 })).await;
        cards += collected.iter().filter(|message| message.button("Approve once").is_some()).count();
    }
    let listing = say(None, "/tasks").await;
    assert!(listing[0].says(&format!("{tasks} unfinished tasks")), "{listing:?}");

    tokio::time::sleep(SETTLING).await;
    let before = cpu_time(&team.program);
    tokio::time::sleep(sizes.idle).await;
    let idle = cpu_time(&team.program).saturating_sub(before).div_duration_f64(sizes.idle) * 100.0;

    let (mut floor, mut messages) = (Floor::beside(&team.program), Series::default());
    for round in rounds(sizes.rounds) {
        floor.sample();
        let began = Instant::now();
        let reply = say(Some(tasks + round), "ping").await;
        messages.0.push(began.elapsed());
        assert!(reply[0].says("pong"), "{reply:?}");
    }
    let (memory, count) = (rss(&team.program), messages.0.len());
    let restart = crate::footprint::stop_and_start(&mut team.program).await.as_millis();
    println!("| {routines} | {tasks} | {idle:.3}% | {count} | {} | {messages} | {restart} | {memory} |", floor.syncs);
}
