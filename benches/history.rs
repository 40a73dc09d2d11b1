//! What a turn of the `model` agent costs in a short conversation, and in a long one.

use std::time::{Duration, Instant};

use countersign_testkit::{
    model::{Answer, Api, ScriptedModel},
    program::{Team, Via},
};

use crate::{
    Sizes,
    measure::{Series, cpu_time, table},
    plan,
};

/// A conversation that starts anew this often has half as many turns of history, on average.
const SHORT: usize = 20;
const MESSAGE: &str = "Could you remind me what we decided about the release, and who is doing what?";
const REPLY: &str = "It goes out on Friday. Priya writes the notes, and Sam tags it.";

pub(crate) async fn report(sizes: &Sizes) {
    table(
        "History",
        "A turn of the `model` agent on Telegram, in milliseconds. CPU time is the gateway's own, summaries included. \
         The round trip, as p50 / p99, includes the emulator and the scripted model.",
        &["Turns of history", "Turns timed", "Round trip", "CPU time", "Ratio"],
    );
    let model = ScriptedModel::start(|_| Answer::text(REPLY));
    let team = Team::with_model(plan(), Via::TelegramPolling, &model, Api::Chat).await;

    let (short, base) = converse(&team, sizes.turns, SHORT).await;
    println!("| {} | {} | {short} | {:.2} | |", SHORT / 2, sizes.turns, base.as_secs_f64() * 1e3);
    converse(&team, sizes.turns, usize::MAX).await;
    let (long, cpu) = converse(&team, sizes.turns, usize::MAX).await;
    println!(
        "| {0} and on | {0} | {long} | {1:.2} | {2:.2} |",
        sizes.turns,
        cpu.as_secs_f64() * 1e3,
        cpu.div_duration_f64(base)
    );
}

/// Returns the round trips, and the gateway's CPU time for one turn.
async fn converse(team: &Team, turns: usize, anew_after: usize) -> (Series, Duration) {
    let (mut series, before) = (Series::default(), cpu_time(&team.program));
    for turn in 1..=turns {
        let began = Instant::now();
        team.priya.say(MESSAGE).await;
        series.0.push(team.priya.hears(REPLY).await.arrived - began);
        if turn % anew_after == 0 {
            team.priya.say("/new").await;
            team.priya.hears("").await;
        }
    }
    (series, cpu_time(&team.program).saturating_sub(before) / u32::try_from(turns).unwrap())
}
