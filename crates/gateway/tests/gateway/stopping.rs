//! A clean stop, and the start that follows it.

use countersign_channel::NotStored;
use countersign_gateway::Fault;
use countersign_testkit::patiently;

use crate::{
    harness::{BEN, Site, bide},
    platform::Mood,
};

#[tokio::test]
async fn a_clean_stop_repeats_no_send() {
    let site = Site::new();
    let numbers: Vec<_> = (0..10).map(|number| number.to_string()).collect();
    for number in &numbers {
        let gateway = site.start().await.unwrap();
        site.platform.say(BEN, &format!("shout {number}")).await;
        site.platform.sees(BEN, number).await;
        gateway.stop().await;
    }
    let _gateway = site.start().await.unwrap();
    assert_eq!(site.transcript(BEN).await, numbers);
}

#[tokio::test]
async fn a_send_that_finishes_during_a_stop_is_not_repeated() {
    let (site, gateway) = Site::started().await;
    site.platform.set_mood(BEN, Mood::Stuck);
    site.platform.say(BEN, "shout slow").await;
    site.platform.attempted(BEN, 1).await;
    tokio::join!(biased; gateway.stop(), async {
        bide().await;
        site.platform.set_mood(BEN, Mood::Willing);
    });
    let _gateway = site.start().await.unwrap();
    assert_eq!(site.transcript(BEN).await, ["SLOW"]);
}

#[tokio::test]
async fn a_stop_waits_for_no_stuck_send_or_turn_and_the_next_start_takes_them_up() {
    let (site, gateway) = Site::started().await;
    site.platform.set_mood(BEN, Mood::Stuck);
    for text in ["shout one", "shout two", "ponder", "shout three"] {
        site.platform.say(BEN, text).await;
    }
    site.agent.began(3).await;
    patiently(gateway.stop()).await.expect("the stop hung");
    assert_eq!(site.platform.offer(BEN, "shout late").await, Err(NotStored));
    assert!(matches!(gateway.broken().await, Fault::Ended));

    site.platform.set_mood(BEN, Mood::Willing);
    site.agent.end_pondering();
    let _gateway = site.start().await.unwrap();
    assert_eq!(site.transcript(BEN).await, ["ONE", "TWO", "Eureka", "THREE"]);
}

#[tokio::test]
async fn a_turn_that_never_outlives_the_gateway_is_given_up() {
    let site = Site::new();
    for attempt in 1..=4 {
        let gateway = site.start().await.unwrap();
        site.platform.say(BEN, "ponder").await;
        site.agent.began(attempt).await;
        gateway.stop().await;
    }
    let _gateway = site.start().await.unwrap();
    site.platform.sees(BEN, "given up").await;
    assert_eq!(site.agent.heard().len(), 4);
}

#[tokio::test]
async fn a_gateway_stops_while_its_store_is_failing() {
    let (site, gateway) = Site::started().await;
    site.disk.memory.fail_commits(true);
    assert_eq!(site.platform.offer(BEN, "shout lost").await, Err(NotStored));
    patiently(gateway.stop()).await.expect("the stop hung");
}
