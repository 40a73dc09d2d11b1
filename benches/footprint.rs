//! What the program costs before it does any work: memory, and time to start.

use std::time::{Duration, Instant};

use countersign_testkit::program::{Line, Plan, Program, Via};

use crate::{
    Sizes,
    measure::{Series, anonymous, pss, rounds, rss, table},
    name, plan,
    throughput::Crowd,
};

const ALL_THREE: [Via; 3] = [Via::TelegramPolling, Via::Discord, Via::SlackSocket];
/// For what follows a connection, such as catching up.
const SETTLING: Duration = Duration::from_millis(500);

/// With the default sandbox, as an admin would start it.
fn plan_with(channels: &[Via]) -> Plan {
    let lines: Vec<_> = channels.iter().map(|&via| Line::open(via)).collect();
    lines.iter().fold(plan().without_env("COUNTERSIGN_SANDBOX").sponsor(&lines[0].person("Sam")), Plan::channel)
}

pub(crate) async fn report_memory() {
    table("Idle memory", "MiB, once connected.", &["Channels", "RSS", "PSS", "Heap and stacks"]);
    for via in ALL_THREE.into_iter().chain([Via::ReplyOnly]) {
        memory_row(name(via), &[via]).await;
    }
    memory_row("Telegram, Discord and Slack", &ALL_THREE).await;
}

async fn memory_row(title: &str, channels: &[Via]) {
    let program = plan_with(channels).serve().await;
    tokio::time::sleep(SETTLING).await;
    println!("| {title} | {} | {} | {} |", rss(&program), pss(&program), anonymous(&program));
}

pub(crate) async fn report_startup(sizes: &Sizes) {
    table("Start-up", "Milliseconds from launch until it listens.", &["Start", "Starts", "p50", "Slowest"]);
    let (mut first, mut again) = (Series::default(), Series::default());
    for _ in rounds(sizes.starts) {
        let plan = plan_with(&ALL_THREE);
        let began = Instant::now();
        let mut program = plan.listen().await;
        first.0.push(began.elapsed());
        again.0.push(stop_and_start(&mut program).await);
    }
    startup_row("The first, with three platforms", &first);
    startup_row("The second", &again);

    let mut crowd = Crowd::on(Via::TelegramPolling, sizes).await;
    let messages = crowd.chat(sizes.messages_per_chat).await;
    crowd.program.kill().await;
    let after_kill = Series(vec![start(&mut crowd.program).await]);
    startup_row(&format!("After {messages} messages and `kill -9`"), &after_kill);
    let mut later = Series::default();
    for _ in rounds(sizes.starts) {
        later.0.push(stop_and_start(&mut crowd.program).await);
    }
    startup_row("Later ones, on that store", &later);
}

pub(crate) async fn stop_and_start(program: &mut Program) -> Duration {
    program.connected().await;
    program.stop().await;
    start(program).await
}

async fn start(program: &mut Program) -> Duration {
    let began = Instant::now();
    program.relisten().await;
    began.elapsed()
}

fn startup_row(title: &str, starts: &Series) {
    println!("| {title} | {} | {:.1} | {:.1} |", starts.0.len(), starts.median(), starts.percentile(100));
}
