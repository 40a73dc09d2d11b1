//! Crashes and broken networks lose nothing that the platform still holds.

use std::time::Duration;

use countersign_types::Content;
use tokio::time::{sleep, timeout};

use crate::{Commits, Fault, Op, Rig, hurry};

/// More reads and writes than it takes any platform to pass one message on.
const STEPS: usize = 12;

pub async fn the_backlog_arrives_once_after_a_restart(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    rig.kill();
    rig.emulator.stage().wire.cut();
    for text in ["first", "second", "third"] {
        rig.emulator.say(&priya, &direct, text);
    }
    rig.start();
    hurry(rig.inbox.wait("the backlog", |record| (record.texts().len() >= 4).then_some(()))).await;
    let mut heard: Vec<_> = hurry(rig.settled(&priya, &direct)).await.into_iter().map(|heard| heard.text).collect();
    heard.sort();
    assert_eq!(heard, ["before", "first", "second", "third"]);
}

pub async fn a_crash_before_the_commit_loses_nothing(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    offer(&rig, Commits::Hold, || rig.emulator.say(&priya, &direct, "precious")).await;
    rig.kill();
    // The old adapter's tasks must be gone before commits go through again.
    hurry(sleep(Duration::from_secs(1))).await;
    assert_eq!(rig.inbox.record().texts(), ["before"]);
    rig.inbox.set_commits(Commits::Succeed);
    rig.start();
    hurry(rig.inbox.next_saying("precious")).await;
}

pub async fn a_failed_commit_is_not_acknowledged(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    offer(&rig, Commits::Fail, || rig.emulator.say(&priya, &direct, "precious")).await;
    rig.inbox.set_commits(Commits::Succeed);
    hurry(rig.inbox.next_saying("precious")).await;
    hurry(rig.inbox.connected()).await;
}

/// Has a message offered to an inbox that does not store it, and leaves time for a wrong acknowledgement to go out.
async fn offer<T>(rig: &Rig, commits: Commits, say: impl FnOnce() -> T) {
    let before = rig.inbox.record().offered;
    rig.inbox.set_commits(commits);
    say();
    rig.inbox.wait("the message to be offered", |record| (record.offered > before).then_some(())).await;
    hurry(sleep(Duration::from_secs(1))).await;
}

pub async fn a_cut_at_any_step_loses_no_message(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    for step in 0..STEPS {
        rig.emulator.stage().wire.cut_after(Some(step));
        hurry(rig.hear(&priya, &direct, &format!("while connected, step {step}."))).await;

        rig.kill();
        rig.emulator.stage().wire.cut();
        rig.emulator.stage().wire.cut_after(Some(step));
        rig.start();
        hurry(rig.hear(&priya, &direct, &format!("while connecting, step {step}."))).await;
        hurry(rig.inbox.connected()).await;
    }
    assert_eq!(hurry(rig.settled(&priya, &direct)).await.len(), 1 + 2 * STEPS);
}

pub async fn a_cut_at_any_step_loses_no_send(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    let texts: Vec<_> = (0..STEPS).map(|step| format!("step {step}")).collect();
    for (step, text) in texts.iter().enumerate() {
        rig.emulator.stage().wire.cut_after(Some(step));
        hurry(rig.reply(&direct, text)).await;
    }
    let mut shown = rig.shown(&direct);
    // A send that was in flight may be repeated, where the platform cannot tell.
    shown.dedup();
    assert_eq!(shown, texts);
}

pub async fn a_silent_connection_is_replaced(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    rig.emulator.stage().wire.silence();
    hurry(rig.hear(&priya, &direct, "anyone there?")).await;
    hurry(rig.inbox.connected()).await;
}

pub async fn an_outage_is_waited_out_with_backoff(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.emulator.stage().wire.set_down(true);
    rig.start();
    assert_ne!(hurry(rig.inbox.retrying()).await, "");

    let wire = &rig.emulator.stage().wire;
    let before = wire.connections();
    hurry(sleep(Duration::from_mins(3))).await;
    let tries = wire.connections() - before;
    assert!((2..40).contains(&tries), "{tries} connections were tried in three minutes");

    wire.set_down(false);
    hurry(rig.inbox.connected()).await;
    hurry(rig.hear(&priya, &direct, "back again")).await;
}

pub async fn faults_while_connecting_pass(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.kill();
    rig.emulator.stage().wire.cut();
    for fault in [Fault::ServerError, Fault::RateLimit(Duration::from_secs(7)), Fault::Hang, Fault::DropResponse] {
        rig.emulator.stage().faults.inject(Op::Receive, fault);
    }
    rig.start();
    hurry(rig.inbox.connected()).await;
    hurry(rig.hear(&priya, &direct, "hello")).await;
}

pub async fn a_bad_token_stops_the_channel_and_names_the_fix(mut rig: Rig) {
    rig.kill();
    rig.emulator.revoke_token();
    rig.start();
    let reason = hurry(rig.inbox.stopped()).await;
    assert!(rig.settings.keys().any(|key| key.contains("token") && reason.contains(key)), "{reason}");
}

pub async fn a_revoked_token_stops_the_channel_and_keeps_its_queue(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    rig.emulator.revoke_token();
    let delivery = rig.delivery(&direct, Content::Markdown("kept".into()));
    let (reason, delivered) =
        hurry(async { tokio::join!(rig.inbox.stopped(), timeout(Duration::from_mins(2), rig.deliver(&delivery))) })
            .await;
    assert!(reason.contains("token"), "{reason}");
    assert!(delivered.is_err(), "the delivery should still be waiting: {delivered:?}");
}
