//! `countersign hook`: puts a terminal agent's call to the gate.
//!
//! The hosts run a call after almost any failure of its hook. Only status 2 with a line on standard error blocks in all
//! of them, so everything but an allowance ends that way. That is also how clap ends on a bad flag.

mod hosts;
mod patch;
mod settings;
mod translate;

use std::{io::Write, panic, process::ExitCode, time::Duration};

use anyhow::{Context, bail, ensure};
use countersign_types::ToolCall;
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    time::{Instant, sleep_until, timeout_at},
};

use self::{hosts::Host, translate::Event};
use crate::{
    remote::{self, Remote, block_on},
    say,
};

const BLOCK: u8 = 2;
const INPUT_BYTES: u64 = 16 << 20;
/// How long past the wait the host's input and the gateway's answer may take.
const GRACE: Duration = Duration::from_secs(8);
/// Proxies commonly close a request that is silent for a minute.
const LONGEST_ASK: Duration = Duration::from_secs(50);
const SHORTEST_ASK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The agent that runs this hook
    host: Host,
    #[command(flatten)]
    gateway: remote::Options,
    /// How long to wait for the sponsor. Keep it 10 or more below the host's timeout [default: 540, or 50 for gemini]
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u16>,
    /// Print the settings that install this hook, with these flags
    #[arg(long)]
    print_settings: bool,
}

pub(crate) fn run(options: &Options) -> ExitCode {
    let work = || if options.print_settings { settings::of(options).map(say) } else { block_on(decide(options)) };
    let reason = match panic::catch_unwind(work) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => format!("{error:#}"),
        Err(_panic) => "the hook failed".into(),
    };
    writeln!(std::io::stderr(), "Countersign blocked this call: {reason}").ok();
    ExitCode::from(BLOCK)
}

async fn decide(options: &Options) -> anyhow::Result<()> {
    let until = Instant::now() + Duration::from_secs(options.wait.unwrap_or(options.host.usual_wait()).into());
    let event = timeout_at(until + GRACE, read_event()).await.context("the hook's input did not end in time")??;
    let Some(call) = event.into_call(options.host)? else { return Ok(()) };
    let gateway = Remote::new(&options.gateway)?;
    timeout_at(until + GRACE, ask(&gateway, &call, until)).await.context("the gateway did not answer in time")?
}

async fn read_event() -> anyhow::Result<Event> {
    let mut input = Vec::new();
    tokio::io::stdin()
        .take(INPUT_BYTES + 1)
        .read_to_end(&mut input)
        .await
        .context("the hook's input cannot be read")?;
    ensure!(input.len() as u64 <= INPUT_BYTES, "the hook's input is over the limit of {INPUT_BYTES} bytes");
    serde_json::from_slice(&input).context("the hook's input is not a tool call")
}

/// It sends no id: a host that repeated one would have one approval cover two runs.
async fn ask(gateway: &Remote, call: &ToolCall, until: Instant) -> anyhow::Result<()> {
    loop {
        let asked = Instant::now();
        let wait = until.saturating_duration_since(asked).min(LONGEST_ASK);
        let check = json!({ "tool": call.tool, "args": call.args, "wait_s": wait.as_secs_f64() });
        let answer: Value = gateway.post("v1/check", &check).await?;
        let text = |key| answer.get(key).and_then(Value::as_str);
        match text("decision") {
            Some("allow") => return Ok(()),
            Some("refuse") => bail!("{}", text("reason").unwrap_or("the gateway refused it")),
            Some("wait") => sleep_until(until.min(asked + SHORTEST_ASK)).await,
            _ => bail!("the answer from the gateway holds no decision"),
        }
        ensure!(
            Instant::now() < until,
            "the sponsor has been asked, and has not answered yet. Make exactly the same call again later, and do not \
             look for another way."
        );
    }
}
