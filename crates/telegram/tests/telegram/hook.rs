//! Webhook mode's route and its registration.

use countersign_channel::ChannelState;
use countersign_testkit::{Emulator, Rig, hurry, telegram::TelegramEmulator};
use serde_json::json;

use crate::{connected, error, idle};

fn update() -> String {
    let from = json!({"id": 7, "is_bot": false, "first_name": "Sam"});
    let message = json!({"message_id": 1, "chat": {"id": 7, "type": "private"}, "from": from, "text": "#k7mq approve"});
    json!({"update_id": 1, "message": message}).to_string()
}

async fn post(rig: &Rig, secret: Option<&str>, body: String) -> u16 {
    let mut request = reqwest::Client::new().post(rig.hook_url()).body(body);
    if let Some(secret) = secret {
        request = request.header("X-Telegram-Bot-Api-Secret-Token", secret);
    }
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn only_a_well_formed_update_with_the_secret_is_taken() {
    let (_, mut rig) = idle(TelegramEmulator::webhook);
    rig.site.body_limit = 1000;
    rig.start();
    let secret = Some(TelegramEmulator::WEBHOOK_SECRET);
    for (secret, body, status) in [
        (None, update(), 401),
        (Some("emulated"), update(), 401),
        (secret, "{".into(), 400),
        (secret, "{}".into(), 400),
        (secret, update() + &" ".repeat(1000), 413),
    ] {
        assert_eq!(post(&rig, secret, body).await, status);
    }
    assert_eq!(rig.inbox.record().offered, 0);
    assert_eq!(post(&rig, secret, update()).await, 200);
    assert_eq!(rig.inbox.record().texts(), ["#k7mq approve"]);
}

#[tokio::test]
async fn a_polling_channel_has_no_hook() {
    let (_, rig) = connected(TelegramEmulator::polling).await;
    assert_eq!(post(&rig, Some(""), update()).await, 404);
}

#[tokio::test]
async fn an_address_that_telegram_refuses_stops_the_channel() {
    let (_, mut rig) = idle(TelegramEmulator::webhook);
    rig.settings.insert("webhook_url".into(), "https://gateway.example:8787/hook".into());
    rig.start();
    let reason = rig.inbox.stopped().await;
    assert!(reason.contains("`webhook_url`") && reason.contains("only on ports"), "{reason}");
}

#[tokio::test]
async fn a_name_that_does_not_resolve_yet_is_tried_again() {
    let (telegram, mut rig) = idle(TelegramEmulator::webhook);
    let unresolved = "Bad Request: bad webhook: Failed to resolve host: Name or service not known";
    telegram.answer_next("setWebhook", error(400, unresolved));
    rig.start();
    hurry(rig.inbox.connected()).await;
    assert!(rig.inbox.record().states.contains(&ChannelState::Retrying { reason: unresolved.into() }));
}

#[tokio::test]
async fn a_webhook_that_telegram_cannot_reach_is_reported() {
    let (telegram, rig) = connected(TelegramEmulator::webhook).await;
    let (priya, direct) = rig.person("Priya");
    telegram.set_hook_url(&format!("{}/elsewhere", rig.hook_url()));
    telegram.say(&priya, &direct, "hello");
    let reason = hurry(rig.inbox.retrying()).await;
    assert!(reason.contains("`webhook_url`") && reason.contains("404"), "{reason}");

    telegram.set_hook_url(rig.hook_url());
    hurry(rig.inbox.connected()).await;
    assert_eq!(rig.inbox.record().texts(), ["hello"]);
}

#[tokio::test]
async fn a_webhook_that_another_program_took_is_reported_and_set_again() {
    let (telegram, rig) = connected(TelegramEmulator::webhook).await;
    let (priya, direct) = rig.person("Priya");
    telegram.leave_settings(Some("https://other.example/hook"), &["message"]);
    hurry(rig.hear(&priya, &direct, "hello")).await;
    let blames_rival =
        |state: &_| matches!(state, ChannelState::Retrying { reason } if reason.contains("another program"));
    assert!(rig.inbox.record().states.iter().any(blames_rival));
}
