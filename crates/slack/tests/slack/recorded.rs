//! Payloads that the real Slack sent.

use std::collections::BTreeMap;

use countersign_testkit::{
    Emulator,
    slack::{BOT, SlackEmulator},
    specs,
};
use countersign_types::{Author, Incoming, Provenance};
use serde_json::Value;

use crate::{MODES, connected};

/// What each recording comes to, as [`summary`] writes it. An empty one is acknowledged and skipped.
const EXPECTED: &[(&str, &str)] = &[
    ("events/app-home-opened", ""),
    ("events/bot-joined-channel", ""),
    ("events/channel-mention-as-app-mention", "U00FAKEUSER1 to the bot in team:C00FAKECHAN1: 1"),
    ("events/channel-mention-as-message", "U00FAKEUSER1 to the bot in team:C00FAKECHAN1: 1"),
    (
        "events/channel-token",
        "U00FAKEUSER1 to the bot in team:C00FAKECHAN1: Can you see the name of this channel: #releases?",
    ),
    ("events/classic-bot", ""),
    ("events/deleted", ""),
    ("events/direct-message", "U00FAKEUSER1 to the bot in team:U00FAKEUSER1: hello hello"),
    ("events/direct-message-app-context", "U00FAKEUSER1 to the bot in team:U00FAKEUSER1: summarize this"),
    ("events/edited", "UXXXXXXXXXX editing in team:CXXXXXXXXXX: edited message"),
    ("events/file-share", "U111 in team:C111: Hi there! +file.png"),
    (
        "events/mention-with-file",
        "U00FAKEUSER2 to the bot in team:C00FAKECHAN3: [AI] I don't really understand this explanation. +image.png",
    ),
    ("events/other-bot", ""),
    ("events/own-edit-echo", ""),
    ("events/own-message-echo", ""),
    ("events/shared-channel-outsider", "W00OUTSIDER in team:C00SHARED01: hello"),
    ("events/thread-reply", "U00FAKEUSER1 under U00FAKEUSER1 in team:C00FAKECHAN1/1766458026.240809: 2"),
    ("events/tokens-revoked", ""),
    ("interactions/slash-command", ""),
    ("interactions/tap-in-thread", "U08REALUSER1 to the bot in team:C08REALCHAN1/1775407823.782829: option-a"),
    ("socket/event", "U111 to the bot in team:C111: hey"),
    ("socket/hello", ""),
    ("socket/slash-command", ""),
    ("socket/tap", "U111 to the bot in team:C111: underlying"),
];

fn recordings() -> BTreeMap<String, Value> {
    let in_folder = |folder| {
        specs::load_all(&format!("slack/{folder}"))
            .into_iter()
            .map(move |(name, json)| (format!("{folder}/{name}"), json))
    };
    ["events", "interactions", "socket"].into_iter().flat_map(in_folder).collect()
}

fn summary(message: &Incoming) -> String {
    let mut words = vec![message.sender.id.to_string()];
    words.extend(message.addressed.then(|| "to the bot".into()));
    words.extend((message.provenance == Provenance::Edited).then(|| "editing".into()));
    if let Some(Author::Person(author)) = message.replied_to.as_ref().map(|root| &root.author) {
        words.push(format!("under {author}"));
    }
    words.push(format!("in {}: {}", message.chat, message.text));
    words.extend(message.attachments.iter().map(|file| format!("+{}", file.name)));
    words.join(" ")
}

/// Sends one recording to a new adapter, and returns all that came of it.
async fn replay(mode: fn() -> SlackEmulator, recording: &Value) -> Vec<Incoming> {
    let (slack, rig) = connected(mode).await;
    slack.room_with_id("C00FAKECHAN2", "releases");
    // The recordings of sockets know the bot by another id.
    let recording: Value = serde_json::from_str(&recording.to_string().replace("U222", BOT)).unwrap();
    if recording["type"] == "hello" {
        slack.send_frame(&recording);
    } else {
        slack.send_payload(recording.get("payload").unwrap_or(&recording)).await;
    }
    let (someone, direct) = rig.person("Someone");
    let heard = rig.settled(&someone, &direct).await;
    assert_eq!(slack.screen().everything().len(), 0);
    heard
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn every_recording_comes_to_what_it_should_in_both_modes() {
    for mode in MODES {
        let mut results = Vec::new();
        for (name, recording) in recordings() {
            results.push((name, replay(mode, &recording).await.iter().map(summary).collect::<String>()));
        }
        assert_eq!(results.iter().map(|(name, result)| (&**name, &**result)).collect::<Vec<_>>(), EXPECTED);
    }
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn both_copies_of_a_recorded_mention_come_out_alike() {
    let copy =
        async |kind| replay(MODES[0], &specs::load(&format!("slack/events/channel-mention-as-{kind}.json"))).await;
    assert_eq!(copy("message").await, copy("app-mention").await);
}
