//! Apps that hang, crash, flood or never start.

use std::time::Duration;

use countersign_tools::SandboxChoice;
use serde_json::json;
use tokio::time::Instant;

use crate::{
    fake_app::{CALL_TIME, app, mail, script},
    site::{SPONSOR, Site, skip, with_and_without_bubblewrap},
};

with_and_without_bubblewrap!(a_hung_app_is_ended_with_its_children, a_crash_or_a_flood_costs_only_its_own_call);

async fn assert_recovers_with_no_repeat(site: &Site, tool: &str, said: &str) {
    assert!(said.contains("may or may not have taken effect"), "{tool}: {said}");
    assert_eq!(site.make("mail__send", json!({}), SPONSOR).await, "done");
    assert_eq!(site.calls().iter().map(|call| &call["name"]).collect::<Vec<_>>(), [tool, "send"]);
}

async fn a_hung_app_is_ended_with_its_children(sandbox: SandboxChoice) {
    let site = Site::with_apps(sandbox, [mail()]);
    let mut alive = site.listen("alive");
    let (said, ()) = tokio::join!(site.make("mail__hang", json!({}), SPONSOR), async {
        alive.next().await.unwrap();
        skip(CALL_TIME).await;
    });
    assert_eq!(alive.next().await, None);
    assert_recovers_with_no_repeat(&site, "hang", &said).await;
}

async fn a_crash_or_a_flood_costs_only_its_own_call(sandbox: SandboxChoice) {
    for tool in ["crash", "flood", "chatter"] {
        let mut mail = mail();
        mail.call_time = Duration::from_hours(1);
        let site = Site::with_apps(sandbox, [mail]);
        let said = site.make(&format!("mail__{tool}"), json!({}), SPONSOR).await;
        assert_recovers_with_no_repeat(&site, tool, &said).await;
    }
}

#[tokio::test]
async fn an_app_that_keeps_failing_is_tried_less_often_and_comes_back() {
    let site = Site::with_apps(SandboxChoice::Off, [mail()]);
    let send = || site.make("mail__send", json!({}), SPONSOR);
    site.write("broken", "");
    for _ in 0..8 {
        skip(Duration::from_mins(1)).await;
        assert!(send().await.contains("is not running"));
    }
    std::fs::remove_file(site.folder.join("broken")).unwrap();
    assert!(send().await.contains("is not running"));
    assert_eq!(site.starts(), 8);
    skip(Duration::from_mins(1)).await;
    assert_eq!(send().await, "done");
}

#[tokio::test]
async fn a_broken_app_hides_no_other_and_is_waited_for_only_once() {
    let apps = [app("mute", script("sleep 600")), app("gone", script("exit 1")), mail()];
    let site = Site::with_apps(SandboxChoice::Off, apps);
    site.toolbox.prepare("mail__send").await.unwrap();
    tokio::time::pause();
    let offered = site.app_tools().await;
    assert!(offered.contains(&"mail__send".into()) && offered.iter().all(|name| name.starts_with("mail__")));
    let before = Instant::now();
    assert_eq!((site.app_tools().await, Instant::now()), (offered, before));
}
