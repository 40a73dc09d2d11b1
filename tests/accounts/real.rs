//! Signing in at an authorization server that others wrote.

use std::process::Stdio;

use countersign_testkit::{components, patiently, program::Via};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use super::{FOUND, Scene};

#[tokio::test]
#[ignore = "needs COUNTERSIGN_COMPONENTS"]
async fn a_sign_in_at_oidc_provider_outlives_restarts_and_is_refreshed_until_it_is_revoked() {
    let node = components::find("node");
    let mut command = Command::new(&node);
    command.args(["--input-type=module", "--eval", include_str!("oidc_app.mjs")]).current_dir(node.parent().unwrap());
    let mut server = command.env_clear().stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let origin = patiently(lines.next_line()).await.unwrap().unwrap().expect("the server starts");

    let mut scene = Scene::start(Via::TelegramPolling, &format!("{origin}/mcp"), "").await;
    let link = scene.ask_for_link().await;
    scene.team.program.restart().await;
    let callback = scene.sign_in(&link).await;
    scene.team.program.restart().await;
    let page = scene.open(&callback).await;
    assert!(page.text.contains("wiki is connected"), "{page:?}\n{}", scene.team.program.log());
    scene.team.sam.hears(FOUND).await;

    // Each refresh rotates the token, and the use of an old one would revoke them all.
    for refreshes in 1..=2 {
        scene.open(&format!("{origin}/destroy/access")).await;
        assert!(scene.call("wiki__search").await.contains(FOUND));
        assert_eq!(scene.team.program.audit("event=refreshed").await.len(), refreshes);
        scene.team.program.restart().await;
    }
    scene.open(&format!("{origin}/destroy/access")).await;
    scene.open(&format!("{origin}/destroy/refresh")).await;
    assert!(scene.call("wiki__search").await.contains("asked to connect"));
}
