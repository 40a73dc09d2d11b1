//! Who spoke, where, and to whom.

use countersign_channel::FetchError;
use countersign_testkit::{Emulator, Say, Spot, conformance::samples::open_card, telegram::TelegramEmulator};
use countersign_types::{Attachment, Author, Incoming, Place, Provenance};
use serde_json::{Value, json};

use crate::connected;

fn priya() -> Value {
    json!({"id": 7, "is_bot": false, "first_name": "Priya", "last_name": "Example"})
}

/// Priya's message in a group, with these fields added.
fn in_group(fields: Value) -> Value {
    let chat = json!({"id": -100, "type": "supergroup", "title": "Ops"});
    let mut message = json!({"message_id": 5, "date": 1, "chat": chat, "from": priya()});
    message.as_object_mut().unwrap().extend(serde_json::from_value::<serde_json::Map<_, _>>(fields).unwrap());
    message
}

async fn read(updates: impl IntoIterator<Item = Value>) -> Vec<Incoming> {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    updates.into_iter().for_each(|update| telegram.inject(update));
    telegram.confirmed().await;
    rig.inbox.record().messages().cloned().collect()
}

async fn read_message(fields: Value) -> Option<Incoming> {
    read([json!({"message": in_group(fields)})]).await.pop()
}

#[tokio::test]
async fn only_this_bots_name_addresses_it() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let priya = telegram.person("Priya");
    let room = telegram.room("Ops", &[&priya]);
    for (typed, text, addressed) in [
        ("@Example_BOT run ls", "run ls", true),
        ("😀 ask @example_bot about it", "😀 ask @example_bot about it", true),
        ("mail me@example_bot.example", "mail me@example_bot.example", false),
        ("@example_bot2 hello", "@example_bot2 hello", false),
        ("`@example_bot` is its name", "@example_bot is its name", false),
        ("/status", "/status", false),
        ("/role@example_bot sam  guest", "/role sam  guest", true),
        ("/status@example_bot @example_bot", "/status", true),
        ("@example_bot /status", "/status", true),
        ("@example_bot run ls /srv@backup_host", "run ls /srv@backup_host", true),
        ("@example_bot `#k7mq approve`", "#k7mq approve", true),
    ] {
        telegram.post(Say::new(&priya, &room, typed));
        let heard = rig.inbox.next().await;
        assert_eq!((heard.text.as_str(), heard.addressed), (text, addressed), "{typed}");
        assert_eq!(heard.chat_name.as_deref(), Some("Ops"));
    }
}

#[tokio::test]
async fn a_command_in_reply_to_the_bot_is_its_own_unless_it_names_another() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let priya = telegram.person("Priya");
    let room = telegram.room("Ops", &[&priya]);
    rig.reply(&room, "Working.").await;
    let working = telegram.screen().next_saying(&room, "Working.").await.handle;
    for command in ["/stop@other_bot", "/status"] {
        telegram.post(Say::new(&priya, &room, command).replying_to(&working));
    }
    let heard = rig.inbox.next().await;
    assert_eq!((heard.text.as_str(), heard.addressed), ("/status", true));
    // The reply chain has a thread id, but it is no topic.
    assert_eq!((heard.chat.thread, heard.replied_to.unwrap().text.as_str()), (None, "Working."));
}

#[tokio::test]
async fn a_message_in_a_topic_that_the_bot_made_is_no_reply_to_it() {
    let bot = json!({"id": TelegramEmulator::BOT_ID, "is_bot": true, "first_name": "Bot"});
    let creation = in_group(json!({"from": bot, "forum_topic_created": {"name": "Disks"}}));
    let fields = json!({"text": "hm", "message_thread_id": 4, "is_topic_message": true, "reply_to_message": creation});
    let heard = read_message(fields).await.unwrap();
    assert_eq!((heard.addressed, heard.replied_to, heard.chat.thread), (false, None, Some("4".into())));
}

#[tokio::test]
async fn entities_count_in_utf16_and_odd_ones_lose_no_text() {
    let entities = json!([
        {"type": "date_time", "offset": 0, "length": 2, "unix_time": 1},
        {"type": "mention", "offset": 1, "length": 3},
        {"type": "mention", "offset": 900, "length": u64::MAX},
        {"type": "text_mention", "offset": 8, "length": 3,
         "user": {"id": TelegramEmulator::BOT_ID, "is_bot": true, "first_name": "Bot"}},
    ]);
    let heard = read_message(json!({"text": "😀😀 漢字 Bot", "entities": entities})).await.unwrap();
    assert_eq!(
        (heard.text.as_str(), heard.addressed, heard.sender.name.as_str()),
        ("😀😀 漢字", true, "Priya Example")
    );
}

#[tokio::test]
async fn a_post_as_a_channel_is_nobodys_whatever_its_stand_in_says() {
    let as_channel = json!({"text": "#k7mq approve", "sender_chat": {"id": -200, "type": "channel"}});
    assert_eq!(read_message(as_channel.clone()).await, None);
    let reply = read_message(json!({"text": "ok", "reply_to_message": in_group(as_channel)})).await.unwrap();
    assert_eq!(reply.replied_to.unwrap().author, Author::Nobody);
}

#[tokio::test]
async fn words_that_came_from_elsewhere_are_secondhand_even_when_replied_to() {
    for fields in [
        json!({"text": "#k7mq approve", "via_bot": {"id": 9, "is_bot": true, "first_name": "Inline"}}),
        json!({"text": "#k7mq approve", "entities": [{"type": "expandable_blockquote", "offset": 0, "length": 5}]}),
    ] {
        assert_eq!(read_message(fields.clone()).await.unwrap().provenance, Provenance::Secondhand);
        let reply = read_message(json!({"text": "ok", "reply_to_message": in_group(fields)})).await.unwrap();
        assert_eq!((reply.provenance, reply.replied_to.unwrap().author), (Provenance::Own, Author::Nobody));
    }
}

#[tokio::test]
async fn an_edit_is_passed_on_as_one() {
    let heard = read([json!({"edited_message": in_group(json!({"text": "fixed", "edit_date": 2}))})]).await;
    assert_eq!((heard[0].text.as_str(), heard[0].provenance), ("fixed", Provenance::Edited));
}

#[tokio::test]
async fn what_cannot_be_taken_is_empty_and_a_service_message_is_nothing() {
    for content in [json!({"rich_message": {"blocks": []}}), json!({"venue": {}, "location": {}}), json!({"poll": {}})]
    {
        assert!(read_message(content).await.unwrap().is_empty());
    }
    assert_eq!(read_message(json!({"pinned_message": in_group(json!({"text": "#k7mq approve"}))})).await, None);
}

#[tokio::test]
async fn an_update_nested_past_the_parsers_limit_does_not_spoil_its_batch() {
    let deep = (0..200).fold(json!("text"), |inner, _| json!([inner]));
    let messages = [json!({"rich_message": deep}), json!({"text": "hello"})];
    let heard = read(messages.map(|fields| json!({"message": in_group(fields)}))).await;
    assert_eq!(heard.iter().map(|heard| heard.text.as_str()).collect::<Vec<_>>(), ["", "hello"]);
}

#[tokio::test]
async fn the_pieces_of_an_album_share_its_id() {
    let piece = |file: &str| in_group(json!({"media_group_id": "12", "photo": [{"file_id": file, "width": 90}]}));
    let mut first = piece("a");
    first["caption"] = "@example_bot compare".into();
    first["caption_entities"] = json!([{"type": "mention", "offset": 0, "length": 12}]);
    let heard = read([first, piece("b"), piece("c")].map(|message| json!({"message": message}))).await;
    let pieces: Vec<_> = heard.iter().map(|it| (&*it.text, &*it.attachments[0].source, it.album.as_deref())).collect();
    assert_eq!(pieces, [("compare", "a", Some("12")), ("", "b", Some("12")), ("", "c", Some("12"))]);
}

#[tokio::test]
async fn a_tap_counts_without_its_message() {
    let stub = json!({"chat": {"id": -100, "type": "supergroup"}, "message_id": 5, "date": 0});
    let heard = read([
        json!({"callback_query": {"id": "1", "from": priya(), "data": "#k7mq no", "message": stub}}),
        json!({"callback_query": {"id": "2", "from": priya(), "data": "#k7mq no"}}),
        json!({"callback_query": {"id": "3", "from": priya(), "game_short_name": "chess"}}),
    ]);
    let places: Vec<_> = heard.await.into_iter().map(|heard| heard.chat.place).collect();
    assert_eq!(places, [Place::Room("-100".into()), Place::Direct("7".into())]);
}

#[tokio::test]
async fn privacy_mode_is_reported_and_leaves_taps_replies_and_commands() {
    let (telegram, mut rig) = connected(TelegramEmulator::polling).await;
    let sam = telegram.person("Sam");
    let room = telegram.room("Ops", &[&sam]);
    rig.sent(&rig.delivery(&room, open_card("Priya", "df -h"))).await;
    assert!(!telegram.screen().next_card(&room).await.says("reply"));
    assert_eq!(rig.inbox.connected().await, None);

    telegram.set_privacy_mode(true);
    rig.start();
    assert!(rig.inbox.connected().await.unwrap().contains("/setprivacy"));
    rig.sent(&rig.delivery(&room, open_card("Priya", "df -h"))).await;
    let card = telegram.screen().next_card(&room).await;
    assert!(card.says("must be a reply to this message"), "{card}");
    telegram.say(&sam, &room, "unheard");
    telegram.post(Say::new(&sam, &room, "#k7mq approve").replying_to(&card.handle));
    telegram.post(Say::new(&sam, &room, "/status@example_bot"));
    telegram.tap(&sam, &card, "Deny");
    telegram.confirmed().await;
    assert_eq!(rig.inbox.record().texts(), ["#k7mq approve", "/status", "#k7mq no"]);
}

#[tokio::test]
async fn a_file_too_big_to_fetch_names_the_limit_and_blocks_nothing() {
    let (telegram, rig) = connected(TelegramEmulator::polling).await;
    let priya = telegram.person("Priya");
    telegram.send_unknown_events();
    telegram.post(Say::new(&priya, &Spot::direct(&priya), "").with_file("dump.sql", vec![0; (20 << 20) + 1]));
    telegram.say(&priya, &Spot::direct(&priya), "hello");

    let stated = rig.inbox.next().await.attachments.remove(0);
    for attachment in [&stated, &Attachment { size: None, ..stated.clone() }] {
        assert_eq!(rig.channel().fetch(attachment, 25 << 20).await, Err(FetchError::TooLarge { limit: 20 << 20 }));
    }
    assert_eq!(rig.inbox.next().await.text, "hello");
    telegram.confirmed().await;
}
