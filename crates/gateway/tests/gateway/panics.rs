//! A bug in an agent or an adapter costs one message at most.

use countersign_channel::ChannelState;

use crate::{
    harness::{BEN, Site, audited, eventually},
    platform::Mood,
};

#[tokio::test]
async fn an_agent_that_panics_fails_its_turn_and_takes_the_next() {
    let (site, _gateway) = Site::started().await;
    site.platform.say(BEN, "panic").await;
    let told = site.transcript(BEN).await;
    assert!(matches!(&told[..], [only] if only.contains("failed on my side") && !only.contains("bug")), "{told:?}");
}

#[tokio::test]
async fn an_adapter_that_panics_on_a_send_loses_only_that_message() {
    let (site, gateway) = Site::started().await;
    site.platform.set_mood(BEN, Mood::Panicking);
    site.platform.say(BEN, "shout poison").await;
    eventually("a record", async || audited(&gateway, "undelivered").await.pop()).await;
    site.platform.set_mood(BEN, Mood::Willing);
    assert!(site.transcript(BEN).await.is_empty());
}

#[tokio::test]
async fn an_adapter_that_panics_while_receiving_shows_in_health_and_starts_again() {
    let (site, gateway) = Site::started().await;
    let state = || gateway.health().channels.into_values().next().unwrap();
    site.platform.say(BEN, "shout before").await;
    site.platform.crash_receiver(true);
    eventually("health to change", async || matches!(state(), ChannelState::Retrying { .. }).then_some(())).await;

    site.platform.crash_receiver(false);
    assert_eq!(site.transcript(BEN).await, ["BEFORE"]);
    assert_eq!(state(), ChannelState::Connected { reason: None });
}
