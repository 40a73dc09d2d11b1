//! Measures the built program against the emulators on loopback, and prints Markdown tables. It needs Linux.
//!
//! `cargo bench --bench gateway` runs every scenario. Add `-- latency memory` to pick some, or `-- --quick` to try
//! them with tiny sizes.

#![expect(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::unwrap_used,
    reason = "a panic here is how a benchmark fails"
)]

mod audit;
mod background;
mod footprint;
mod history;
mod latency;
mod measure;
mod throughput;
mod waiting;
mod workspaces;

use std::{path::Path, time::Duration};

use clap::{Parser, ValueEnum};
use countersign_testkit::program::{Plan, Via};

/// In the build folder, because the temporary one may be in memory, where a sync costs nothing.
const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

#[derive(Parser)]
struct Arguments {
    /// Which to run [default: all]
    scenarios: Vec<Scenario>,
    /// Use tiny sizes, only to see that it works
    #[arg(long)]
    quick: bool,
    /// Passed by cargo.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scenario {
    Latency,
    Throughput,
    Memory,
    Startup,
    Waiting,
    History,
    Audit,
    Workspaces,
    Background,
}

struct Sizes {
    rounds: usize,
    chats: usize,
    messages_per_chat: usize,
    starts: usize,
    questions: usize,
    turns: usize,
    records: u64,
    workspaces: usize,
    routines: usize,
    tasks: usize,
    idle: Duration,
}

const FULL: Sizes = Sizes {
    rounds: 200,
    chats: 100,
    messages_per_chat: 40,
    starts: 10,
    questions: 10_000,
    turns: 1000,
    records: 1_000_000,
    workspaces: 500,
    routines: 10_000,
    tasks: 1000,
    idle: Duration::from_secs(90),
};
const QUICK: Sizes = Sizes {
    rounds: 5,
    chats: 10,
    messages_per_chat: 5,
    starts: 2,
    questions: 100,
    turns: 40,
    records: 20_000,
    workspaces: 10,
    routines: 100,
    tasks: 10,
    idle: Duration::from_secs(1),
};

fn plan() -> Plan {
    Plan::within(env!("CARGO_BIN_EXE_countersign"), Path::new(FOLDER))
}

fn name(via: Via) -> &'static str {
    match via {
        Via::TelegramPolling => "Telegram, polling",
        Via::TelegramWebhook => "Telegram, webhook",
        Via::Discord => "Discord",
        Via::SlackSocket => "Slack, Socket Mode",
        Via::SlackEvents => "Slack, Events API",
        Via::ReplyOnly => "Webhook, reply-only",
        Via::Callback => "Webhook, callback",
    }
}

/// The emulators and their people keep to one thread, which leaves the other cores to the program.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Arguments { scenarios, quick, .. } = Arguments::parse();
    let sizes = if quick { &QUICK } else { &FULL };
    for scenario in if scenarios.is_empty() { Scenario::value_variants() } else { &scenarios } {
        match scenario {
            Scenario::Latency => latency::report(sizes).await,
            Scenario::Throughput => throughput::report(sizes).await,
            Scenario::Memory => footprint::report_memory().await,
            Scenario::Startup => footprint::report_startup(sizes).await,
            Scenario::Waiting => waiting::report(sizes).await,
            Scenario::Audit => audit::report(sizes).await,
            Scenario::Background => background::report(sizes).await,
            Scenario::History => history::report(sizes).await,
            Scenario::Workspaces => workspaces::report(sizes).await,
        }
    }
}
