//! Order within a chat, and independence between chats.

use std::time::Duration;

use crate::{
    harness::{ADA, BEN, COUNTED_RUN, CY, Site, audited, eventually},
    platform::Mood,
};

#[tokio::test]
async fn a_chat_that_takes_nothing_holds_up_no_other_and_keeps_its_order() {
    for mood in [Mood::Stuck, Mood::Failing] {
        let (site, _gateway) = Site::started().await;
        site.platform.set_mood(BEN, mood);
        let numbers: Vec<_> = (0..20).map(|number| number.to_string()).collect();
        for number in &numbers {
            site.platform.say(BEN, &format!("shout {number}")).await;
            site.platform.say(CY, &format!("shout {number}")).await;
        }
        assert_eq!(site.transcript(CY).await, numbers);
        assert!(site.platform.shown(BEN).is_empty());

        site.platform.set_mood(BEN, Mood::Willing);
        assert_eq!(site.transcript(BEN).await, numbers);
    }
}

#[tokio::test]
async fn a_rejection_is_recorded_and_final_even_across_a_restart() {
    let (site, gateway) = Site::started().await;
    site.platform.set_mood(BEN, Mood::Rejecting);
    site.platform.say(BEN, "shout unwanted").await;
    let record = eventually("a record", async || audited(&gateway, "undelivered").await.pop()).await;
    assert_eq!(record["detail"], "the bot is blocked");
    assert!(site.transcript(CY).await.is_empty());
    gateway.stop().await;

    site.platform.set_mood(BEN, Mood::Willing);
    let _gateway = site.start().await.unwrap();
    assert!(site.transcript(BEN).await.is_empty());
}

#[tokio::test]
async fn a_rejected_card_drops_its_question_and_the_asker_is_told() {
    let (site, _gateway) = Site::started().await;
    site.platform.set_mood(ADA, Mood::Rejecting);
    site.platform.say(BEN, COUNTED_RUN).await;
    site.platform.sees(BEN, "could not be reached").await;
    assert_eq!(site.runs(), 0);
}

#[tokio::test]
async fn a_send_that_is_stuck_past_its_time_is_given_up_and_frees_its_chat() {
    let mut site = Site::new();
    site.settings.timeouts.delivery = Duration::from_millis(50);
    site.platform.set_mood(BEN, Mood::Stuck);
    let gateway = site.start().await.unwrap();
    site.platform.say(BEN, "shout stale").await;
    let record = eventually("a record", async || audited(&gateway, "undelivered").await.pop()).await;
    assert_eq!(record["detail"], "it could not be sent in time");

    // On a slow machine a later message may run out of time too, so they keep coming until one is tried.
    let more = async {
        for number in 0.. {
            site.platform.say(BEN, &format!("shout {number}")).await;
        }
    };
    tokio::select! {
        () = site.platform.attempted(BEN, 2) => {}
        () = more => {}
    }
}
