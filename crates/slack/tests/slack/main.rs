//! The Slack adapter against the emulator, in both of its modes.

#![expect(clippy::indexing_slicing, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod catch_up;
mod hook;
mod people;
mod recorded;
mod sending;
mod setup;
mod socket;

use std::{sync::Arc, time::Duration};

use countersign_slack::Slack;
use countersign_testkit::{Rig, conformance, hurry, patiently, slack::SlackEmulator};

conformance!(socket_mode, Slack, SlackEmulator::socket_mode);
conformance!(events_api, Slack, SlackEmulator::events_api);

const MODES: [fn() -> SlackEmulator; 2] = [SlackEmulator::socket_mode, SlackEmulator::events_api];

fn unstarted(mode: fn() -> SlackEmulator) -> (Arc<SlackEmulator>, Rig) {
    let slack = Arc::new(mode());
    (Arc::clone(&slack), Rig::new::<Slack>(slack))
}

/// Connected, and done with its first look through history.
async fn connected(mode: fn() -> SlackEmulator) -> (Arc<SlackEmulator>, Rig) {
    let (slack, mut rig) = unstarted(mode);
    restart(&mut rig).await;
    (slack, rig)
}

/// Starts a new adapter, and waits until it has been through history.
async fn restart(rig: &mut Rig) {
    let before = rig.inbox.record().marks.get("caught-up").cloned();
    rig.start();
    rig.inbox.wait("a catch-up", |record| (record.marks.get("caught-up") != before.as_ref()).then_some(())).await;
}

/// Waits, with the clock racing, for something that the emulator only counts.
async fn until(what: &str, holds: impl Fn() -> bool) {
    let watch = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    assert!(hurry(patiently(watch)).await.is_some(), "gave up waiting for {what}");
}
