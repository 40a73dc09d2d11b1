//! Hundreds of workspaces in one process, each on sled and polling a Telegram emulator of its own.

use std::{
    fmt::Write,
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use countersign_testkit::program::{Hook, Line, Person, Via};
use futures_util::future::join_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::{
    Sizes,
    measure::{Series, anonymous, rounds, rss, table},
    plan,
};

const REPLY: &str = "lists the rest";
const SECRET: &str = "the-flooded-workspaces-secret";

pub(crate) async fn report(sizes: &Sizes) {
    // Each emulator holds a few sockets.
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let plan = plan().on_sled().without_env("COUNTERSIGN_SANDBOX").env("COUNTERSIGN_CONFIG", "teams");
    let sponsors: Vec<_> = (0..sizes.workspaces).map(|_| Line::open(Via::TelegramPolling).person("Sam")).collect();
    for (number, sam) in sponsors.iter().enumerate() {
        let (identity, channel) = (sam.identity(), sam.line.settings());
        let mut file = format!(
            "people.sam = {{ name = 'Sam', identities = ['{identity}'] }}
             agents.ops = {{ kind = 'commands', sponsor = 'sam' }}
             [channels.telegram]\npace = false\n{channel}\n"
        );
        if number == 0 {
            writeln!(file, "[channels.desk]\nkind = 'webhook'\nsecret = '{SECRET}'").unwrap();
            writeln!(file, "[people.priya]\nname = 'Priya'\nidentities = ['desk:priya']").unwrap();
        }
        plan.write(&format!("teams/team{number}.toml"), file);
    }
    let began = Instant::now();
    let program = plan.serve().await;
    table(
        &format!("{} workspaces", sizes.workspaces),
        &format!(
            "All had connected after {:.1?}. Latency is from a message to its reply, in the workspaces that are not \
             flooded. The flood is {} chats in one workspace, each writing again as soon as it has its reply.",
            began.elapsed(),
            sizes.chats
        ),
        &["When", "RSS, MiB", "Heap and stacks, MiB", "Threads", "Latency, p50 / p99 ms"],
    );
    let row = |when: &str, latency: String| {
        let threads = fs::read_dir(format!("/proc/{}/task", program.pid())).unwrap().count();
        println!("| {when} | {} | {} | {threads} | {latency} |", rss(&program), anonymous(&program));
    };
    row("Idle", String::new());
    for sam in &sponsors {
        exchange(sam).await;
    }
    let others = &sponsors[1..];
    row("Quiet, after a message to each", latency(others, sizes).await.to_string());

    let (hook, chats) = (format!("{}/w/team0/hooks/desk", program.url()), sizes.chats);
    let is_over = Arc::new(AtomicBool::new(false));
    let flooding = thread::spawn({
        let is_over = Arc::clone(&is_over);
        move || flood(&hook, chats, &is_over)
    });
    let flooded = latency(others, sizes).await;
    is_over.store(true, Ordering::Relaxed);
    row(&format!("During a flood of {:.0} messages a second", flooding.join().unwrap()), flooded.to_string());
}

async fn exchange(sam: &Person) -> Duration {
    let began = Instant::now();
    sam.say("hello").await;
    sam.hears(REPLY).await;
    began.elapsed()
}

async fn latency(people: &[Person], sizes: &Sizes) -> Series {
    let mut series = Series::default();
    for round in rounds(sizes.turns) {
        series.0.push(exchange(&people[round % people.len()]).await);
    }
    series
}

/// On a thread of its own, so that the emulators do not wait for it. Returns its rate.
#[tokio::main(flavor = "current_thread")]
async fn flood(url: &str, chats: usize, is_over: &AtomicBool) -> f64 {
    let (hook, began) = (Hook::new(url, SECRET), Instant::now());
    let chat = async |chat: usize| {
        let mut answered = 0;
        while !is_over.load(Ordering::Relaxed) {
            let message = json!({ "from": { "id": "priya" }, "chat": chat.to_string(), "text": "hello" });
            answered += u32::from(hook.post(&message).await.body.contains(REPLY));
        }
        answered
    };
    f64::from(join_all((0..chats).map(chat)).await.into_iter().sum::<u32>()) / began.elapsed().as_secs_f64()
}
