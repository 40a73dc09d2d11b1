//! From a message to its card, and from a tap to the command's result.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use countersign_testkit::{
    Seen,
    program::{Team, Via},
};

use crate::{
    Sizes,
    measure::{Floor, Series, rounds, table},
    name, plan,
};

const COMMAND: &str = "echo $((6 * 7)) done";
const OUTPUT: &str = "42 done";
/// Lets the last step's traffic end, and a reader on a reply-only webhook open their request.
const PAUSE: Duration = Duration::from_millis(2);

pub(crate) async fn report(sizes: &Sizes) {
    table(
        "Latency",
        "Milliseconds, as p50 / p99. Overhead is the p50 less two bare syncs for a card, and less three and the bare \
         command for a result. It includes the emulator's own time.",
        &[
            "Channel",
            "Sandbox",
            "Rounds",
            "Bare sync",
            "Bare command",
            "Message to card",
            "Overhead",
            "Tap to result",
            "Overhead",
        ],
    );
    for via in Via::PLATFORMS.into_iter().chain([Via::ReplyOnly, Via::Callback]) {
        row(via, "off", sizes).await;
    }
    for sandbox in ["landlock", "bubblewrap"] {
        row(Via::TelegramPolling, sandbox, sizes).await;
    }
}

async fn row(via: Via, sandbox: &str, sizes: &Sizes) {
    let team = Team::on(plan().env("COUNTERSIGN_SANDBOX", sandbox), via).await;
    team.sam.say(&format!("run {COMMAND}")).await;
    if !team.sam.hears("").await.says(OUTPUT) {
        return println!("| {} | {sandbox} does not work here | | | | | | | |", name(via));
    }
    let mut floor = Floor::beside(&team.program);
    let [mut command, mut to_card, mut to_result] = <[Series; 3]>::default();
    let request = format!("run {COMMAND}");
    for _ in rounds(sizes.rounds) {
        floor.sample();
        command.time(|| drop(Command::new("/bin/sh").args(["-c", COMMAND]).env_clear().output().unwrap()));
        let card = team.sam.reads(|seen| seen.button("Approve once").is_some());
        let card = timed(&mut to_card, team.priya.say(&request), card).await;
        team.priya.hears("I have asked").await;
        timed(&mut to_result, team.sam.tap(&card, "Approve once"), team.priya.hears(OUTPUT)).await;
    }
    let (count, sync) = (to_card.0.len(), floor.syncs);
    let card_overhead = to_card.median() - 2.0 * sync.median();
    let result_overhead = to_result.median() - 3.0 * sync.median() - command.median();
    println!(
        "| {} | {sandbox} | {count} | {sync} | {command} | {to_card} | {card_overhead:.2} | {to_result} | {result_overhead:.2} |",
        name(via)
    );
}

async fn timed(series: &mut Series, cause: impl Future<Output = ()>, effect: impl Future<Output = Seen>) -> Seen {
    let (seen, began) = tokio::join!(effect, async {
        tokio::time::sleep(PAUSE).await;
        let began = Instant::now();
        cause.await;
        began
    });
    series.0.push(seen.arrived - began);
    seen
}
