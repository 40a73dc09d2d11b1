//! Pages, filters, export and verification on a long audit log, and chat meanwhile.

mod filling;

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use countersign_testkit::program::{Plan, Program, Team, Via};
use jiff::Timestamp;
use serde_json::Value;
use tokio::process::Command;

use crate::{
    Sizes,
    measure::{Series, anonymous_of, rounds, table},
    plan,
};

const ROUNDS: usize = 10;
/// Between two messages, so that chat leaves the machine to the work that is being timed.
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) async fn report(sizes: &Sizes) {
    let mut team = Team::on(plan(), Via::TelegramPolling).await;
    team.program.stop().await;
    let (began, sponsor) = (Instant::now(), team.sam.identity().parse().unwrap());
    filling::fill(&team.program.plan.path("data/acme/store"), &sponsor, sizes.records);
    let filled = began.elapsed().as_secs_f64();
    // The first start after so many writes has them all to read.
    drop(countersign_store::SledStore::open(&team.program.plan.path("data/acme/store")).unwrap());
    team.program.restart().await;

    let head = get(&team.program, "audit?limit=1").await["head"]["seq"].as_u64().unwrap();
    table(
        "The audit log",
        &format!("{head} records over 300 days, made in {filled:.0} s. Milliseconds for a page through the API."),
        &["Query", "Records", "First time", "p50 / p99"],
    );
    for (label, query) in queries(&team.program, head, &filling::asker(&sponsor, 7).to_string()).await {
        let (mut series, mut found) = (Series::default(), 0);
        for _ in rounds(ROUNDS) {
            let began = Instant::now();
            let answer = team.program.get(&format!("/w/acme/v1/{query}"), Some(Plan::ADMIN_TOKEN)).await;
            series.0.push(began.elapsed());
            assert_eq!(answer.status, 200, "{}", answer.body);
            found = answer.json()["records"].as_array().map_or(0, Vec::len);
        }
        println!("| {label} | {found} | {:.2} | {series} |", series.0[0].as_secs_f64() * 1e3);
    }

    table(
        "Going through the whole audit log",
        "Chat is a message's round trip on Telegram, in milliseconds as p50 / p99. Memory is the most that was \
         anonymous, in MiB.",
        &["Work", "Seconds", "Chat", "Gateway's memory", "Client's memory"],
    );
    meanwhile(&team, "Nothing", None, tokio::time::sleep(Duration::from_secs(2))).await;
    for route in ["audit/export", "audit/verify"] {
        meanwhile(&team, &format!("`GET {route}`"), None, download(&team.program, route)).await;
    }
    for line in ["audit export", "audit export --csv", "audit verify"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
        command.args(line.split(' ')).args(["--url", team.program.url()]).stdout(Stdio::null());
        let mut child = command.env_clear().env("COUNTERSIGN_ADMIN_TOKEN", Plan::ADMIN_TOKEN).spawn().unwrap();
        let pid = child.id();
        meanwhile(&team, &format!("`{line}`"), pid, async { assert!(child.wait().await.unwrap().success()) }).await;
    }
}

async fn get(program: &Program, route: &str) -> Value {
    program.get(&format!("/w/acme/v1/{route}"), Some(Plan::ADMIN_TOKEN)).await.json()
}

async fn queries(program: &Program, head: u64, person: &str) -> Vec<(&'static str, String)> {
    let midway = &get(program, &format!("audit?event=asked&limit=1&after={}", head / 2)).await["records"][0];
    let [request, question, at] = ["request", "question", "at"].map(|field| midway[field].as_str().unwrap());
    let early = Timestamp::now() - filling::SPAN / 10 * 9;
    let newest = |filter: &str| format!("audit?order=newest&limit=100&{filter}");
    vec![
        ("The first 1,000", "audit".into()),
        ("The latest 100", newest("")),
        ("100 from the middle", newest(&format!("after={}", head / 2))),
        ("A common event", newest("event=closed")),
        ("A rare event", newest("event=role_changed")),
        ("An outcome", newest("outcome=refused")),
        ("An agent", newest("agent=ops")),
        ("A person", newest(&format!("person={person}"))),
        ("A person, outcome and agent", newest(&format!("person={person}&outcome=refused&agent=ops"))),
        ("The same, 1,000 of them", format!("audit?person={person}&outcome=refused&agent=ops")),
        ("A request's trail", format!("audit?request={request}")),
        ("A question", format!("audit?question={question}")),
        ("Since a time", format!("audit?limit=100&since={at}")),
        ("Until a time, long ago", newest(&format!("until={early}"))),
        (
            "Five filters that nothing passes",
            newest(&format!("person={person}&outcome=refused&event=closed&agent=ops&until=2001-01-01")),
        ),
        ("A year's daily figures", "days?count=365".into()),
    ]
}

async fn download(program: &Program, route: &str) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = client.get(format!("{}/w/acme/v1/{route}", program.url())).bearer_auth(Plan::ADMIN_TOKEN);
    let mut response = request.send().await.unwrap().error_for_status().unwrap();
    while response.chunk().await.unwrap().is_some() {}
}

/// Chats, and watches the memory, for as long as `work` lasts.
async fn meanwhile(team: &Team, label: &str, client: Option<u32>, work: impl Future<Output = ()>) {
    let (began, took) = (Instant::now(), std::cell::OnceCell::new());
    let (mut chat, mut most) = (Series::default(), [0.0_f64; 2]);
    let chatting = async {
        while took.get().is_none() || chat.0.is_empty() {
            let began = Instant::now();
            team.priya.say("/whoami").await;
            chat.0.push(team.priya.hears("You are").await.arrived - began);
            for (most, pid) in most.iter_mut().zip([Some(team.program.pid()), client]) {
                *most = most.max(pid.and_then(anonymous_of).unwrap_or_default());
            }
            tokio::time::sleep(PAUSE).await;
        }
    };
    tokio::join!(chatting, async {
        work.await;
        took.get_or_init(|| began.elapsed());
    });
    let clients = client.map(|_| format!("{:.1}", most[1])).unwrap_or_default();
    println!("| {label} | {:.1} | {chat} | {:.1} | {clients} |", took.get().unwrap().as_secs_f64(), most[0]);
}
