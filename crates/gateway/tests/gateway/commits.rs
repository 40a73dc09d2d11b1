//! Nothing is acknowledged, sent or run ahead of its commit.

use futures_util::{FutureExt, future::join_all};

use crate::harness::{ADA, BEN, COUNTED_OUTPUT, COUNTED_RUN, CY, Site, bide};

#[tokio::test]
async fn a_message_is_neither_acknowledged_nor_heard_until_it_is_committed() {
    let (site, _gateway) = Site::started().await;
    let (hold, platform) = (site.disk.hold("shout hello"), site.platform.clone());
    let offer = tokio::spawn(async move { platform.offer(BEN, "shout hello").await });
    let commit = hold.await;
    bide().await;
    assert!(!offer.is_finished());
    assert!(site.agent.heard().is_empty());

    drop(commit);
    assert_eq!(offer.await.unwrap(), Ok(()));
    site.platform.sees(BEN, "HELLO").await;
}

#[tokio::test]
async fn a_reply_or_a_card_is_not_sent_until_it_is_committed() {
    for (message, stored, reader) in [("shout hello", "HELLO", BEN), (COUNTED_RUN, "Approve", ADA)] {
        let (site, _gateway) = Site::started().await;
        let hold = site.disk.hold(stored);
        site.platform.say(BEN, message).await;
        let commit = hold.await;
        bide().await;
        assert!(site.platform.shown(ADA).is_empty() && site.platform.shown(BEN).is_empty());

        drop(commit);
        site.platform.sees(reader, "").await;
    }
}

#[tokio::test]
async fn a_command_does_not_run_until_its_start_is_committed() {
    let (site, _gateway) = Site::started().await;
    let approval = site.ask().await;
    let hold = site.disk.hold("run_started");
    site.platform.say(ADA, &approval).await;
    let commit = hold.await;
    bide().await;
    assert_eq!(site.runs(), 0);

    drop(commit);
    site.platform.sees(BEN, COUNTED_OUTPUT).await;
    assert_eq!(site.runs(), 1);
}

#[tokio::test]
async fn messages_that_come_during_a_commit_share_the_next() {
    let (site, _gateway) = Site::started().await;
    let hold = site.disk.hold("FIRST");
    site.platform.say(CY, "shout first").await;
    let commit = hold.await;
    let before = site.disk.memory.commits();

    let texts: Vec<_> = (0..50).map(|number| format!("ponder {number}")).collect();
    let mut offers: Vec<_> = texts.iter().map(|text| Box::pin(site.platform.offer(BEN, text))).collect();
    assert!(offers.iter_mut().all(|offer| tokio::task::unconstrained(offer).now_or_never().is_none()));
    drop(commit);
    assert!(join_all(offers).await.iter().all(Result::is_ok));
    // The held one, theirs, and perhaps the note that the first reply went out.
    assert!(site.disk.memory.commits() - before <= 3);
}

#[tokio::test]
async fn a_redelivery_is_dropped_in_the_same_commit_later_and_after_a_restart() {
    let (site, gateway) = Site::started().await;
    let offer = || site.platform.offer(BEN, "shout once");
    assert_eq!(tokio::join!(offer(), offer()), (Ok(()), Ok(())));
    site.platform.sees(BEN, "ONCE").await;
    offer().await.unwrap();
    gateway.stop().await;

    let _gateway = site.start().await.unwrap();
    offer().await.unwrap();
    assert_eq!(site.transcript(BEN).await, ["ONCE"]);
}
