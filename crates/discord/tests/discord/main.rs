//! The Discord adapter against its emulator.

#![expect(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, reason = "a panic here is how a test fails")]

mod catch_up;
mod inbound;
mod members;
mod outbound;
mod recorded;
mod sessions;
mod settings;
mod strictness;
mod taps;

use std::{sync::Arc, time::Duration};

use countersign_discord::Discord;
use countersign_testkit::{Emulator, Rig, discord::DiscordEmulator, hurry, patiently};

countersign_testkit::conformance!(conformance, Discord, DiscordEmulator::start);

/// An emulator, and a rig that has yet to be started.
fn unstarted() -> (Arc<DiscordEmulator>, Rig) {
    let discord = Arc::new(DiscordEmulator::start());
    (Arc::clone(&discord), Rig::new::<Discord>(discord))
}

async fn connected() -> (Arc<DiscordEmulator>, Rig) {
    let (discord, mut rig) = unstarted();
    restart(&mut rig).await;
    (discord, rig)
}

/// Returns what the channel says works less well than it could.
async fn restart(rig: &mut Rig) -> Option<String> {
    rig.start();
    hurry(rig.inbox.connected()).await
}

/// Stops the adapter for so long that nothing will be replayed.
fn long_downtime(discord: &DiscordEmulator, rig: &mut Rig) {
    rig.kill();
    discord.stage().wire.cut();
    discord.expire_sessions();
}

/// Waits, in real time, for something that nothing announces.
async fn until(what: &str, holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    assert!(patiently(poll).await.is_some(), "gave up waiting until {what}");
}

async fn pass(time: Duration) {
    hurry(tokio::time::sleep(time)).await;
}
