//! The emulator refuses what Discord refuses. Otherwise the other tests would prove little.

use std::time::Duration;

use countersign_testkit::{Emulator, Ping, Rig, Spot};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::{
    connect_async,
    tungstenite::{Message, protocol::CloseFrame},
};

use crate::{pass, unstarted, until};

fn setting<'a>(rig: &'a Rig, key: &str) -> &'a str {
    rig.settings[key].as_str().unwrap()
}

/// Returns the error code, if there is one.
async fn post(rig: &Rig, room: &Spot, body: &Value) -> Option<u64> {
    let request = reqwest::Client::new().post(format!("{}/api/v10/channels/{room}/messages", setting(rig, "api_url")));
    let request = request.header("authorization", format!("Bot {}", setting(rig, "token")));
    let response = request.header("user-agent", "DiscordBot (test, 1)").json(body).send().await.unwrap();
    response.json::<Value>().await.unwrap()["code"].as_u64()
}

/// Sends one frame after the greeting, takes the answer, and closes with `code`.
async fn visit(rig: &Rig, door: &str, frame: Value, code: u16) -> Value {
    let url = format!("{}/{door}?v=10&encoding=json", setting(rig, "api_url").replacen("http", "ws", 1));
    let (mut socket, _) = connect_async(url).await.unwrap();
    socket.send(Message::text(frame.to_string())).await.unwrap();
    let answer = (&mut socket).skip(1).next().await.unwrap().unwrap();
    socket.close(Some(CloseFrame { code: code.into(), reason: "".into() })).await.unwrap();
    socket.count().await;
    serde_json::from_str(answer.to_text().unwrap()).unwrap()
}

fn identify(rig: &Rig) -> Value {
    let properties = json!({ "os": "linux", "browser": "test", "device": "test" });
    json!({ "op": 2, "d": { "token": setting(rig, "token"), "intents": 4609, "properties": properties } })
}

#[tokio::test]
async fn a_message_past_a_limit_is_refused_and_a_careless_one_pings() {
    let (discord, rig) = unstarted();
    let room = discord.room("Ops", &[]);
    let button = json!({ "type": 2, "style": 1, "label": "Go", "custom_id": "go" });
    for (body, code) in [
        (json!({ "content": "a".repeat(2001) }), 50_035),
        (json!({ "content": " " }), 50_006),
        (json!({ "content": "a", "nonce": "1".repeat(26) }), 50_035),
        (json!({ "content": "a", "components": [{ "type": 1, "components": [button, button] }] }), 50_035),
        (json!({ "content": "a", "message_reference": { "message_id": "1" } }), 50_035),
    ] {
        assert_eq!(post(&rig, &room, &body).await, Some(code), "{body}");
        assert_eq!(discord.stage().violations.take().len(), 1);
    }
    assert_eq!(post(&rig, &room, &json!({ "content": "@everyone https://a.example" })).await, None);
    let seen = discord.screen().messages(&room).remove(0).look;
    assert_eq!((seen.pings, seen.previews), (vec![Ping::Others("@everyone".into())], vec!["https://a.example".into()]));
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn a_request_that_breaks_the_published_description_is_refused() {
    let (discord, rig) = unstarted();
    let body = json!({ "content": "a", "allowed_mentions": { "parse": ["nobody"] } });
    assert_eq!(post(&rig, &discord.room("Ops", &[]), &body).await, Some(50_035));
    assert!(discord.stage().violations.take()[0].contains("allowed_mentions"));
}

#[tokio::test]
async fn a_session_ends_with_a_normal_close_or_with_time() {
    let (discord, rig) = unstarted();
    for (code, minutes, resumes) in [(4000, 1, true), (1000, 1, false), (4000, 10, false)] {
        let ready = visit(&rig, "new", identify(&rig), code).await;
        assert_eq!(visit(&rig, "new", identify(&rig), code).await["op"], 9, "that was too soon");
        discord.stage().clock.advance(Duration::from_mins(minutes));
        let resume = json!({ "token": setting(&rig, "token"), "session_id": ready["d"]["session_id"], "seq": 1 });
        let answer = visit(&rig, "resume", json!({ "op": 6, "d": resume }), 1000).await;
        assert_eq!(answer["t"] == "GUILD_CREATE", resumes, "{answer}");
    }
}

#[tokio::test]
async fn a_connection_without_heartbeats_is_closed() {
    let (discord, rig) = unstarted();
    let url = format!("{}/new?v=10&encoding=json", setting(&rig, "api_url").replacen("http", "ws", 1));
    let (mut socket, _) = connect_async(url).await.unwrap();
    socket.next().await;
    pass(Duration::from_secs(61)).await;
    until("it is closed", || discord.tally().missed_heartbeats == 1).await;
}
