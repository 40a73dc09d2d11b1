//! An account's tokens: kept, refreshed, hidden and ended.

use countersign_testkit::{oauth::GuardedApp, program::Via};
use futures_util::future::join_all;

use super::{FOUND, Scene};

#[tokio::test]
async fn racing_calls_share_one_refresh_and_each_runs_once() {
    let (mut scene, app) = Scene::with_app("").await;
    scene.connect().await;
    app.authority().access_tokens.clear();
    for result in join_all((0..4).map(|_| scene.call("wiki__search"))).await {
        assert!(result.contains(FOUND), "{result}");
    }
    let authority = app.authority();
    assert_eq!((authority.refreshes, authority.calls.len()), (1, 5));
}

#[tokio::test]
async fn a_token_is_replaced_when_its_time_is_up_and_the_new_one_outlives_a_kill() {
    let (mut scene, app) = Scene::with_app("").await;
    app.authority().token_life = Some(0);
    scene.connect().await;
    app.authority().token_life = None;
    let before = app.authority().refreshes;
    assert!(before > 0 && scene.call("wiki__search").await.contains(FOUND));
    scene.team.program.restart().await;
    app.authority().access_tokens.clear();
    assert!(scene.call("wiki__search").await.contains(FOUND));
}

#[tokio::test]
async fn a_revoked_account_leads_to_a_fresh_card() {
    let (mut scene, app) = Scene::with_app("").await;
    scene.connect().await;
    app.authority().access_tokens.clear();
    app.authority().refresh_tokens.clear();
    assert!(scene.call("wiki__search").await.contains("sponsor"));
    assert_eq!(scene.team.program.audit("event=disconnected").await.len(), 1);
    scene.connect().await;
}

#[tokio::test]
async fn a_refresh_that_fails_leads_to_a_card_and_loses_no_token() {
    let (mut scene, app) = Scene::with_app("").await;
    scene.connect().await;
    app.authority().access_tokens.clear();
    app.authority().is_failing = true;
    scene.call("wiki__search").await;
    assert!(scene.call("wiki__search").await.contains("asked to connect"));
    scene.team.program.restart().await;
    app.authority().is_failing = false;
    assert!(scene.call("wiki__search").await.contains(FOUND));
}

#[tokio::test]
async fn disconnecting_acts_at_once() {
    let (mut scene, app) = Scene::with_app("").await;
    scene.connect().await;
    scene.team.sam.say("/disconnect wiki").await;
    scene.team.sam.hears("no longer connected").await;
    assert!(scene.call("wiki__search").await.contains("asked to connect"));
    assert_eq!(app.authority().calls.len(), 1);
}

#[tokio::test]
async fn no_token_follows_an_apps_name_to_another_address() {
    let (first, second) = (GuardedApp::start(), GuardedApp::start());
    let mut scene = Scene::start(Via::TelegramPolling, &first.url(), "").await;
    scene.connect().await;
    second.authority().access_tokens.clone_from(&first.authority().access_tokens);
    scene.team.program.plan.replace(&first.url(), &second.url());
    scene.team.program.restart().await;
    assert!(scene.call("wiki__search").await.contains("asked to connect"));
}

#[tokio::test]
async fn no_link_or_token_reaches_a_model_a_log_or_the_audit_log() {
    let (mut scene, app) = Scene::with_app("").await;
    let link = scene.ask_for_link().await;
    scene.team.sam.say(&format!("is this right? {link}")).await;
    assert!(scene.team.sam.hears("is this right?").await.says("[gateway secret]"));
    scene.follow(&link).await;
    scene.team.sam.hears(FOUND).await;
    app.authority().access_tokens.clear();
    assert!(scene.call("wiki__whoami").await.contains("you are [gateway secret]"));

    scene.team.program.restart().await;
    let refresh_token = app.authority().refresh_tokens.keys().next().unwrap().clone();
    scene.team.sam.say(&format!("and this? {refresh_token}")).await;
    scene.team.sam.hears("and this?").await;
    let program = &scene.team.program;
    let seen = format!("{:?} {} {:?}", scene.model.requests(), program.log(), program.audit("").await);
    for secret in app.authority().issued.iter().map(String::as_str).chain(link.rsplit('/').next()) {
        assert!(!seen.contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn a_connected_app_is_classified_through_the_running_gateway() {
    let (mut scene, _app) = Scene::with_app("").await;
    scene.connect().await;
    let proposed = scene.team.program.plan.run("apps classify wiki").await;
    assert!(proposed.printed.contains("[apps.wiki.tools.post]\neffect = \"visible\""), "{proposed:?}");
}
