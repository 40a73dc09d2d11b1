//! What a chat sees of a turn that takes its time.

use countersign_testkit::hurry;

use crate::harness::{BEN, Site, eventually};

#[tokio::test]
async fn a_long_turn_keeps_one_status_line_and_closes_it() {
    let (site, _gateway) = Site::started().await;
    site.platform.say(BEN, "ponder").await;
    site.platform.at_work(1).await;
    let line = hurry(site.platform.sees(BEN, "Still working")).await;
    hurry(eventually("an edit", async || site.platform.shown(BEN).into_iter().nth(1))).await;

    site.agent.end_pondering();
    let reply = site.platform.sees(BEN, "Eureka").await;
    site.platform.sees(BEN, "Worked for").await;
    site.platform.at_work(0).await;
    let shown = site.platform.shown(BEN);
    assert!(shown.iter().all(|shown| shown.id == line.id || shown.id == reply.id), "{shown:#?}");
    assert_ne!(reply.id, line.id);
}

#[tokio::test]
async fn a_stopped_turn_is_no_longer_shown_as_at_work() {
    let (site, _gateway) = Site::started().await;
    site.platform.say(BEN, "ponder").await;
    let line = hurry(site.platform.sees(BEN, "Still working")).await;
    site.platform.say(BEN, "stop").await;
    assert_eq!(site.platform.sees(BEN, "Worked for").await.id, line.id);
    site.platform.at_work(0).await;
}
