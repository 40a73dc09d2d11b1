//! Only what Slack signed just now gets in.

use std::time::{SystemTime, UNIX_EPOCH};

use countersign_testkit::{
    Commits, Rig,
    slack::{SIGNING_SECRET, SlackEmulator, signature},
};
use serde_json::json;

use crate::connected;

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

fn message(text: &str) -> String {
    let event = json!({ "type": "message", "channel": "D1", "user": "U1", "ts": "1700000000.000100", "text": text });
    json!({ "type": "event_callback", "event": event }).to_string()
}

async fn post(rig: &Rig, time: u64, signature: &str, body: &str) -> (u16, String) {
    let request = reqwest::Client::builder().no_proxy().build().unwrap().post(rig.hook_url()).body(body.to_owned());
    let response = request.header("x-slack-request-timestamp", time).header("x-slack-signature", signature).send();
    let response = response.await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn post_signed(rig: &Rig, body: &str) -> (u16, String) {
    let time = now();
    post(rig, time, &signature(SIGNING_SECRET, time, body), body).await
}

#[tokio::test]
async fn a_forged_altered_or_stale_request_is_refused() {
    let (_, rig) = connected(SlackEmulator::events_api).await;
    let (body, now) = (message("#k7mq approve"), now());
    for (time, signature, told) in [
        (now, String::new(), "signature"),
        (now, signature("another secret", now, &body), "signature"),
        (now, signature(SIGNING_SECRET, now, &message("#k7mq no")), "signature"),
        (now, signature(SIGNING_SECRET, now - 600, &body), "signature"),
        (now - 600, signature(SIGNING_SECRET, now - 600, &body), "five minutes"),
        (now + 600, signature(SIGNING_SECRET, now + 600, &body), "five minutes"),
    ] {
        let (status, answer) = post(&rig, time, &signature, &body).await;
        assert!(status == 401 && answer.contains(told), "{status} {answer}");
    }
    assert_eq!(rig.inbox.record().offered, 0);
    assert_eq!(post_signed(&rig, &body).await.0, 200);
    assert_eq!(rig.inbox.record().texts(), ["#k7mq approve"]);
}

#[tokio::test]
async fn the_challenge_is_echoed() {
    let (_, rig) = connected(SlackEmulator::events_api).await;
    let challenge = json!({ "type": "url_verification", "challenge": "3eZbrw" }).to_string();
    assert_eq!(post_signed(&rig, &challenge).await, (200, "3eZbrw".into()));
}

#[tokio::test]
async fn an_event_that_was_not_stored_is_not_acknowledged() {
    let (_, rig) = connected(SlackEmulator::events_api).await;
    rig.inbox.set_commits(Commits::Fail);
    assert_eq!(post_signed(&rig, &message("hello")).await.0, 503);
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused() {
    let (_, mut rig) = connected(SlackEmulator::events_api).await;
    rig.site.body_limit = 1000;
    rig.start();
    assert_eq!(post_signed(&rig, &message(&"a".repeat(1000))).await.0, 413);
}

#[tokio::test]
async fn in_socket_mode_there_is_no_hook() {
    let (_, rig) = connected(SlackEmulator::socket_mode).await;
    assert_eq!(post_signed(&rig, &message("hello")).await.0, 404);
}
