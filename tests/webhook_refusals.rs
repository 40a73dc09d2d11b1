//! Requests that a webhook channel refuses. None of them starts anything.

use countersign_testkit::{
    File,
    program::{Answer, Hook, Plan, Team, Via},
};
use reqwest::multipart::Form;
use serde_json::json;

use crate::{SLOW, plan, webhook::from};

#[track_caller]
fn assert_refused(answer: &Answer, status: u16, words: &str) {
    assert!(answer.status == status && answer.json()["error"].as_str().unwrap().contains(words), "{answer:?}");
}

#[tokio::test]
async fn a_wrong_secret_is_401_and_a_wrong_address_404() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let (hook, body) = (team.sam.line.hook(), from("sam", json!({ "text": format!("run {}", Team::COUNTED) })));
    for secret in ["", "wrong", hook.secret.trim_end_matches("tests"), &format!("{}x", hook.secret), Plan::ADMIN_TOKEN]
    {
        assert_refused(&Hook::new(&hook.url, secret).post(&body).await, 401, "missing or wrong");
    }
    for (right, wrong, what) in [("/desk", "/dusk", "no such channel"), ("/acme/", "/other/", "no such workspace")] {
        assert_refused(&Hook::new(&hook.url.replace(right, wrong), &hook.secret).post(&body).await, 404, what);
    }
    assert_refused(&team.program.get("/w/acme/hooks/desk", Some(&hook.secret)).await, 405, "that method");
    assert!(team.sam.catches_up().await.is_empty());
    assert_eq!(team.runs(), 0);
}

#[tokio::test]
async fn a_bad_body_is_400_and_names_what_is_wrong() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let hook = team.sam.line.hook();
    for (body, words) in [
        ("", "cannot be read"),
        ("text=run+df", "cannot be read"),
        (r#"["run df"]"#, "expected an object such as"),
        (r#"{"text": "run df"}"#, "`from` is missing"),
        (r#"{"from": "sam", "text": "run df"}"#, "`from` to be an object"),
        (r#"{"from": {"id": "sam "}, "text": "run df"}"#, "`from.id` is not valid"),
        (r#"{"from": {"id": "sam\u200b"}, "text": "run df"}"#, "`from.id` must be visible text"),
        (r#"{"from": {"id": "sam"}, "txt": "run df"}"#, "`txt` is not a known field"),
        (r#"{"from": {"id": "sam"}, "text": "a", "text": "run df"}"#, "duplicate field `text`"),
        (r#"{"from": {"id": "sam"}, "text": "run df", "chat": ""}"#, "`chat` must be visible text"),
        (r#"{"from": {"id": "sam"}, "text": "run df", "id": 1.5}"#, "a string or a whole number"),
        (r#"{"from": {"id": "sam"}, "text": "run df", "wait_s": -1}"#, "`wait_s` must be a number from 0 to 600"),
        (r#"{"from": {"id": "sam"}, "text": "run df", "wait_s": "3"}"#, "`wait_s` must be a number from 0 to 600"),
    ] {
        assert_refused(&Answer::to(hook.request().body(body)).await, 400, words);
    }
    for (form, words) in
        [(Form::new().text("text", "run df"), "must be a file"), (Form::new().text("message", "{"), "cannot be read")]
    {
        assert_refused(&Answer::to(hook.request().multipart(form)).await, 400, words);
    }
    assert!(team.sam.catches_up().await.is_empty());
}

#[tokio::test]
async fn too_much_in_one_request_is_413_and_names_the_limit() {
    let team = Team::on(plan().toml("limits = { body = '1 KiB', attachment = '2 KiB' }"), Via::ReplyOnly).await;
    let hook = team.sam.line.hook();
    let (long, short) = (from("sam", json!({ "text": "x".repeat(1024) })), from("sam", json!({})));
    let files = |count, size| vec![File { name: "a.bin".into(), bytes: vec![7; size].into() }; count];
    assert_refused(&hook.post(&long).await, 413, "1024 bytes");
    assert_refused(&hook.post_with_files(&long, files(1, 1)).await, 413, "1024 bytes");
    assert_refused(&hook.post_with_files(&short, files(1, 2049)).await, 413, "2048 bytes");
    assert_refused(&hook.post_with_files(&short, files(11, 1)).await, 413, "10 files");
    assert!(team.sam.catches_up().await.is_empty());

    assert_eq!(hook.post_with_files(&short, files(10, 2048)).await.messages()[0].text.matches("a.bin").count(), 10);
}

#[tokio::test]
async fn a_full_queue_is_429_and_the_same_request_works_later() {
    let team = Team::on(plan().toml("limits.queued_messages = 1"), Via::ReplyOnly).await;
    team.sam.say(&format!("run {SLOW}")).await;
    team.wait_for_file("started").await;
    team.sam.say("run echo $((1 + 1)) later").await;
    let (hook, body) =
        (team.sam.line.hook(), from("sam", json!({ "id": "m-1", "text": format!("run {}", Team::COUNTED) })));
    assert_refused(&hook.post(&body).await, 429, "limit of 1 queued message");

    team.program.plan.write("work/go", "");
    team.sam.hears("2 later").await;
    assert!(hook.post(&body).await.body.contains(Team::OUTPUT));
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_channel_that_does_not_trust_its_senders_links_nobody() {
    let open = "channels.open = { kind = 'webhook', secret = 'the-open-secret' }";
    let team = Team::on(plan().toml(open), Via::ReplyOnly).await;
    team.sam.say("/link").await;
    let offer = team.sam.hears("/pair").await;
    let order = offer.text.split('`').nth(1).unwrap();
    let answer = team.program.hook("open", "the-open-secret").post(&from("sam", json!({ "text": order }))).await;
    assert!(answer.body.contains("can claim to be anyone"), "{answer:?}");
    assert!(team.program.audit("event=linked").await.is_empty());
}
