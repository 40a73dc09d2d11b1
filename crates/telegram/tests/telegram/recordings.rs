//! Real payloads through the adapter.

use std::time::Duration;

use countersign_channel::{Adapter, Platform, SendResult, Target};
use countersign_telegram::Telegram;
use countersign_testkit::{Rig, specs, telegram::TelegramEmulator};
use countersign_types::{
    Arrival, Attachment, Author, Chat, DeliveryId, Incoming, Place, Provenance, Quoted, Sender, Text,
};

use crate::{connected, idle};

const PERSON: &str = "100200300";

fn direct(number: u32, name: &str, text: &str) -> Incoming {
    let chat = Chat { channel: Rig::CHANNEL.into(), place: Place::Direct(PERSON.into()), thread: None };
    let id = Some(format!("{PERSON}:{number}").as_str().into());
    Incoming { id, ..Incoming::new(chat, Sender::new(PERSON.into(), name), text) }
}

fn in_forum(number: u32, topic: Option<&str>, text: &str) -> Incoming {
    let place = Place::Room("-1001000000001".into());
    Incoming {
        chat: Chat { channel: Rig::CHANNEL.into(), place, thread: topic.map(Into::into) },
        chat_name: Some("Example supergroup".into()),
        id: Some(format!("-1001000000001:{number}").as_str().into()),
        addressed: false,
        ..direct(number, "Priya Example", text)
    }
}

fn file(name: &str, media_type: &str, size: u64, id: &str) -> Vec<Attachment> {
    let (name, media_type, source) = (name.into(), Some(media_type.into()), format!("FILE_ID_{id}"));
    vec![Attachment { name, media_type, size: Some(size), source }]
}

fn priyas(id: &str, text: &str) -> Quoted {
    Quoted { id: id.into(), author: Author::Person(PERSON.into()), text: text.into() }
}

/// What each recorded update comes to, apart from its `dedup`.
fn expected(recording: &str) -> Option<Arrival> {
    let incoming = match recording {
        "private-text" => direct(6557, "Priya", "hello there"),
        "private-mention" => direct(133, "Priya", "hi"),
        "command-addressed" => direct(428_640, "Priya Example", "/test"),
        "sticker" => direct(199_787, "Priya Example", ""),
        "photo" => {
            Incoming { attachments: file("photo.jpg", "image/jpeg", 173_215, "4005726c43"), ..direct(17, "Priya", "") }
        }
        "document" => Incoming {
            attachments: file("document.pdf", "application/pdf", 123_456, "44142aabe9"),
            ..direct(123, "Priya", "")
        },
        "voice" => Incoming {
            attachments: file("voice.ogg", "audio/ogg", 6448, "dbf3035372"),
            ..direct(123_456, "Priya Example", "")
        },
        "album-item" => Incoming {
            attachments: file("video.mp4", "video/mp4", 1_381_334, "bc3c796d12"),
            album: Some("12543417770506682".into()),
            ..direct(198_283, "Priya Example", "")
        },
        "tap" => Incoming { id: None, ..direct(0, "Priya", "thedata") },
        "edited" => Incoming {
            provenance: Provenance::Edited,
            replied_to: Some(priyas("100200300:23758", "This message")),
            ..direct(23762, "Priya", "Editing this message")
        },
        "forwarded" => Incoming { provenance: Provenance::Secondhand, ..direct(123, "Priya", "Ciao") },
        "general-topic" => in_forum(35, None, "foo"),
        "topic-reply" => {
            Incoming { replied_to: Some(priyas("-1001000000001:70", "aaaa")), ..in_forum(72, Some("33"), "bbbb") }
        }
        "migrate-to" => {
            let (from, to) = ("-500000001".into(), "-1001000000002".into());
            return Some(Arrival::Moved { channel: Rig::CHANNEL.into(), from, to });
        }
        "anonymous-service" => return Some(Arrival::FromBot(in_forum(0, None, "").chat)),
        // The recorded rich message is the bot's own.
        "bot-blocked" | "channel-post" | "reaction" | "rich-message" | "topic-created" => {
            return None;
        }
        _ => unreachable!("nothing is expected yet of the recording {recording}"),
    };
    Some(Arrival::Message(incoming.into()))
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn every_recorded_update_is_understood_in_both_modes() {
    for mode in [TelegramEmulator::polling, TelegramEmulator::webhook] {
        let (telegram, rig) = connected(mode).await;
        for (name, update) in specs::load_all("telegram/updates") {
            let before = rig.inbox.record().arrivals.len();
            telegram.inject(update);
            telegram.confirmed().await;
            let mut arrivals = rig.inbox.record().arrivals.split_off(before);
            if let [Arrival::Message(message)] = &mut arrivals[..] {
                assert!(message.dedup.take().unwrap().starts_with("900000001:"));
            }
            assert_eq!(arrivals, Vec::from_iter(expected(&name)), "{name}");
        }
        assert_eq!(rig.inbox.record().arrivals.len(), 15);
    }
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn every_recorded_error_is_understood() {
    let (telegram, rig) = idle(TelegramEmulator::polling);
    let adapter = Telegram::new(rig.site.clone(), rig.settings.clone().try_into().unwrap()).unwrap();
    let chat = &rig.chat(&rig.person("Priya").1);
    let target = Target { chat, reply_to: None, replaces: None, delivery: DeliveryId(1), piece: 0, maybe_sent: false };
    let mut results = Vec::new();
    for (name, body) in specs::load_all("telegram/errors") {
        telegram.answer_next("sendMessage", body);
        results.push((name, adapter.send(target, &adapter.render(chat, &Text::from("hello").into())[0]).await));
    }
    let wait =
        SendResult::Retry { after: Some(Duration::from_secs(14)), reason: "Telegram asked for a wait of 14 s".into() };
    let expected = [
        ("too-long".to_owned(), SendResult::Rejected("Bad Request: message is too long".into())),
        ("too-many-requests".to_owned(), wait),
        ("user-deactivated".to_owned(), SendResult::Rejected("Forbidden: user is deactivated".into())),
    ];
    assert_eq!(results, expected);
}
