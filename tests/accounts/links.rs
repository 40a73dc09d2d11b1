//! The link, and the way back from the app.

use countersign_testkit::{eventually, oauth::GuardedApp};
use rustix::process::Signal;

use super::{FOUND, Scene};

const SPENT: &str = "This link does not work";

#[tokio::test]
async fn a_link_and_its_state_each_work_once_and_outlive_a_kill() {
    let (mut scene, app) = Scene::with_app("").await;
    let link = scene.ask_for_link().await;
    scene.team.program.restart().await;
    for _ in 0..2 {
        assert!(scene.open(&link).await.text.contains("Connect wiki"), "looking spends nothing");
    }
    let callback = scene.sign_in(&link).await;
    scene.team.program.restart().await;
    assert!(scene.browser.press(&scene.team.program, &link).await.text.contains(SPENT));

    let route = callback.split_once('?').unwrap().0;
    let code_as_state = format!("{route}?code=x&state={}", link.rsplit_once('/').unwrap().1);
    for wrong in [callback.replace("state=", "state=x"), route.into(), code_as_state, link] {
        let page = scene.open(&wrong).await;
        assert!(page.status == 400 && page.text.contains(SPENT), "{wrong}: {page:?}");
    }
    assert!(scene.open(&callback).await.text.contains("wiki is connected"));
    assert!(scene.open(&callback).await.text.contains(SPENT));
    scene.team.sam.hears(FOUND).await;
    assert_eq!(app.authority().scopes, ["pages"]);
}

#[tokio::test]
async fn a_reload_waits_for_a_sign_in_that_is_getting_its_tokens() {
    let (mut scene, app) = Scene::with_app("").await;
    let link = scene.ask_for_link().await;
    scene.team.program.plan = scene.team.program.plan.clone().env("COUNTERSIGN_GRACE", "1h");
    scene.team.program.restart().await;
    let callback = scene.sign_in(&link).await;

    let (program, desk) = (&scene.team.program, app.authority().token_desk.clone());
    let held = desk.lock().await;
    let (page, ()) = tokio::join!(scene.browser.open(program, &callback), async {
        eventually(async || (app.authority().token_requests > 0).then_some(())).await.unwrap();
        program.plan.write("acme.toml", program.plan.text() + "# changed");
        program.signal(Signal::HUP);
        program.health_when(|health| health["workspaces"]["acme"]["state"] == "draining").await;
        drop(held);
    });
    assert!(page.text.contains("wiki is connected"), "{page:?}");
    scene.team.sam.hears(FOUND).await;
}

#[tokio::test]
async fn a_link_expires_and_the_agent_is_told() {
    let (mut scene, _app) = Scene::with_app("timeouts.sign_in = '1s'").await;
    let link = scene.ask_for_link().await;
    scene.team.sam.hears("still not connected").await;
    assert!(scene.open(&link).await.text.contains(SPENT));
}

#[tokio::test]
async fn a_link_outlasts_a_failing_app_and_a_no_at_the_app_reaches_the_agent() {
    let (mut scene, app) = Scene::with_app("").await;
    let link = scene.ask_for_link().await;
    app.authority().is_failing = true;
    assert!(scene.browser.press(&scene.team.program, &link).await.text.contains("Your link still works"));
    scene.team.program.logs("oauth.client_id").await;
    app.authority().is_failing = false;
    app.authority().declines = true;
    assert!(scene.follow(&link).await.text.contains("declined"));
    scene.team.sam.hears("The sponsor refused").await;
}

#[tokio::test]
async fn an_answer_from_another_issuer_connects_nothing() {
    let (mut scene, app) = Scene::with_app("").await;
    let link = scene.ask_for_link().await;
    let callback = scene.sign_in(&link).await;
    assert_eq!(scene.open(&format!("{callback}%2Fother")).await.status, 502);
    scene.team.sam.hears("still not connected").await;
    assert!(app.authority().access_tokens.is_empty());
}

#[tokio::test]
async fn the_admins_own_client_and_scopes_are_used() {
    let (id, secret) = GuardedApp::CLIENT;
    let oauth = format!("apps.wiki.oauth = {{ client_id = '{id}', client_secret = '{secret}', scopes = ['a', 'b'] }}");
    let (mut scene, app) = Scene::with_app(&oauth).await;
    scene.connect().await;
    assert_eq!(app.authority().scopes, ["a b"]);
    assert!(app.authority().refresh_tokens.values().eq([id]));
    assert!(
        crate::apps::call(&scene.team, "wiki__search", serde_json::json!({ "q": secret })).await.contains("secrets")
    );
}
