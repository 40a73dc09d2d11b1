//! What is particular to Discord's messages.

use std::time::Duration;

use countersign_channel::FetchError;
use countersign_testkit::{
    Emulator, Say,
    discord::{BOT, BOT_ROLE},
};
use countersign_types::{Author, Provenance};
use serde_json::{Value, json};

use crate::{connected, restart};

/// A direct message, with `fields` in place of the usual ones.
fn message(id: u64, fields: Value) -> Value {
    let mut message = json!({
        "id": id.to_string(), "channel_id": "77", "type": 0, "content": "",
        "author": { "id": "100", "username": "sam" },
        "timestamp": "2026-01-05T00:49:53.676000+00:00", "tts": false, "pinned": false, "mention_everyone": false,
        "mentions": [], "mention_roles": [], "attachments": [], "embeds": [],
    });
    message.as_object_mut().unwrap().extend(serde_json::from_value::<serde_json::Map<_, _>>(fields).unwrap());
    message
}

#[tokio::test]
async fn only_this_bot_and_its_own_role_address_it() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    // The second time, the role has to be looked up.
    for _ in 0..2 {
        for (typed, text, addressed) in [
            (format!("<@&{BOT_ROLE}> run df"), "run df".into(), true),
            (format!("<@!{BOT}>, run df"), "run df".into(), true),
            (format!("ask <@{BOT}> first"), "ask @countersign first".into(), true),
            ("<@&1234> run df".into(), "<@&1234> run df".into(), false),
            (format!("<@{BOT}1> run df"), format!("<@{BOT}1> run df"), false),
            ("@Countersign @here run df".into(), "@Countersign @here run df".into(), false),
        ] {
            discord.post(Say::new(&priya, &room, typed));
            let heard = rig.inbox.next().await;
            assert_eq!((heard.text, heard.addressed), (text, addressed));
        }
        restart(&mut rig).await;
    }
}

#[tokio::test]
async fn people_channels_and_emoji_arrive_as_they_were_typed() {
    let (discord, rig) = connected().await;
    let ((priya, direct), (sam, _)) = (rig.person("Priya"), rig.person("Sam"));
    let room = discord.room("k7mq", &[&priya]);
    discord.say(&priya, &direct, &format!("<#{room}> ask <@{sam}> <:ship_it:99> <#5>"));
    assert_eq!(rig.inbox.next().await.text, "#k7mq ask @sam :ship_it: <#5>");
}

#[tokio::test]
async fn a_thread_has_its_rooms_name_and_its_first_message_after_a_restart_too() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let thread = discord.thread(&discord.room("Ops", &[&priya]), &priya);
    let first = rig.inbox.next().await;
    for _ in 0..2 {
        let heard = rig.hear(&priya, &thread, "in the thread").await;
        assert_eq!((heard.chat, heard.chat_name.as_deref()), (rig.chat(&thread), Some("Ops")));
        let quoted = heard.replied_to.unwrap();
        assert_eq!((Some(quoted.id), quoted.author), (first.id.clone(), Author::Person(priya.clone())));
        assert_eq!(quoted.text, first.text);
        restart(&mut rig).await;
    }
}

#[tokio::test]
async fn a_reply_to_a_deleted_message_is_a_plain_message() {
    let (discord, rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    let gone = discord.post(Say::new(&priya, &room, "oops"));
    discord.delete(&gone);
    discord.post(Say::new(&priya, &room, "what was that?").replying_to(&gone));
    let heard = rig.inbox.next_saying("what was that?").await;
    assert_eq!((heard.addressed, heard.replied_to), (false, None));
}

#[tokio::test]
async fn each_edit_arrives_unaddressed_under_the_originals_id() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let posted = discord.say(&priya, &direct, "frist");
    let original = rig.inbox.next().await;
    for text in ["first", "first!"] {
        discord.stage().clock.advance(Duration::from_secs(1));
        discord.edit(&posted, text);
        let heard = rig.inbox.next().await;
        assert_eq!((heard.text.as_str(), heard.addressed, heard.provenance), (text, false, Provenance::Edited));
        assert_eq!(heard.id, original.id);
    }
}

#[tokio::test]
async fn previews_webhooks_and_notices_are_nobody_speaking() {
    let (discord, rig) = connected().await;
    discord.dispatch("MESSAGE_UPDATE", message(1, json!({ "content": "a link", "embeds": [{ "type": "link" }] })));
    discord.dispatch("MESSAGE_CREATE", message(2, json!({ "content": "hook", "webhook_id": "5" })));
    discord.dispatch("MESSAGE_CREATE", message(3, json!({ "content": "A thread", "type": 18 })));
    discord.dispatch("MESSAGE_CREATE", message(4, json!({ "author": { "id": "9", "username": "d", "system": true } })));
    discord.dispatch("INTERACTION_CREATE", json!({ "id": "5", "type": 2, "token": "t", "data": { "name": "ping" } }));
    let (priya, direct) = rig.person("Priya");
    assert_eq!(rig.settled(&priya, &direct).await, []);
}

#[tokio::test]
async fn a_sticker_arrives_with_no_text() {
    let (discord, rig) = connected().await;
    discord.dispatch(
        "MESSAGE_CREATE",
        message(1, json!({ "sticker_items": [{ "id": "3", "name": "Hi", "format_type": 1 }] })),
    );
    let heard = rig.inbox.next().await;
    assert_eq!((heard.text.as_str(), heard.addressed, heard.attachments), ("", true, vec![]));
}

#[tokio::test]
async fn novelties_in_unread_parts_do_not_cost_the_message() {
    let (discord, rig) = connected().await;
    let author = json!({ "id": "100", "username": "sam", "avatar": "new-style", "collectibles": { "nameplate": 7 } });
    let novel = json!({ "content": "hello", "author": author, "embeds": [{ "fields": 1 }], "poll": [], "novel": 1 });
    discord.dispatch("MESSAGE_CREATE", message(1, novel));
    assert_eq!(rig.inbox.next().await.text, "hello");
}

#[tokio::test]
async fn a_forward_brings_its_text_and_its_file() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    discord.post(Say::new(&priya, &direct, "see the log").with_file("app.log", "boom").forwarded());
    let heard = rig.inbox.next().await;
    assert_eq!((heard.text.as_str(), heard.replied_to), ("see the log", None));
    assert_eq!(rig.channel().fetch(&heard.attachments[0], 100).await.unwrap(), "boom");
}

#[tokio::test]
async fn a_file_whose_address_has_expired_is_fetched_for_as_long_as_its_message_exists() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let posted = discord.post(Say::new(&priya, &direct, "later").with_file("app.log", "boom"));
    let attachment = rig.inbox.next().await.attachments.remove(0);
    discord.stage().clock.advance(Duration::from_hours(25));
    assert_eq!(rig.channel().fetch(&attachment, 100).await.unwrap(), "boom");
    discord.delete(&posted);
    let gone = rig.channel().fetch(&attachment, 100).await;
    assert!(matches!(&gone, Err(FetchError::Failed(reason)) if reason.contains("Unknown Message")), "{gone:?}");
}
