//! What is particular to Socket Mode.

use std::time::Duration;

use countersign_channel::ChannelState;
use countersign_slack::Slack;
use countersign_testkit::{Commits, Emulator, Rig, hurry, slack::SlackEmulator};
use serde_json::json;

use crate::{connected, unstarted, until};

#[tokio::test]
async fn a_connection_is_replaced_before_it_ends_and_no_tap_is_lost() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (sam, direct) = rig.person("Sam");
    let card = slack.say(&sam, &direct, "a card");
    rig.inbox.next().await;
    hurry(tokio::time::sleep(Duration::from_secs(11))).await;

    slack.send_frame(&json!({ "type": "disconnect", "reason": "warning" }));
    slack.tap_payload(&sam, &card, "while leaving");
    rig.inbox.wait("the next connection", |record| (record.states.len() >= 4).then_some(())).await;
    assert_eq!(slack.sockets(), (2, 2));
    for payload in ["over one", "over the other"] {
        slack.tap_payload(&sam, &card, payload);
        rig.inbox.next_saying(payload).await;
    }
    until("the old connection to close", || slack.sockets() == (1, 2)).await;
    let record = rig.inbox.record();
    assert!(record.texts().contains(&"while leaving"));
    assert_eq!(
        record.states[2..],
        [ChannelState::Connected { reason: None }, ChannelState::Connected { reason: None }]
    );
}

#[tokio::test]
async fn a_quiet_connection_is_kept() {
    let (slack, _rig) = connected(SlackEmulator::socket_mode).await;
    hurry(tokio::time::sleep(Duration::from_mins(2))).await;
    assert_eq!(slack.sockets(), (1, 1));
}

#[tokio::test]
async fn envelopes_are_acknowledged_only_once_stored_and_share_commits() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, direct) = rig.person("Priya");
    rig.inbox.set_commits(Commits::Hold);
    let texts: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    for text in &texts {
        slack.say(&priya, &direct, text);
    }
    rig.inbox.wait("an offer", |record| (record.offered > 0).then_some(())).await;
    hurry(tokio::time::sleep(Duration::from_secs(1))).await;
    assert_eq!(slack.outstanding(), 200);

    rig.inbox.set_commits(Commits::Succeed);
    slack.quiet().await;
    let record = rig.inbox.record();
    assert_eq!(record.texts(), texts);
    assert!(record.commits < 20, "{} commits", record.commits);
}

#[tokio::test]
async fn switching_socket_mode_off_stops_the_channel() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    slack.send_frame(&json!({ "type": "disconnect", "reason": "link_disabled" }));
    assert!(rig.inbox.stopped().await.contains("Socket Mode is off"));
}

#[tokio::test]
async fn another_program_on_the_same_app_is_reported() {
    let (slack, _first) = connected(SlackEmulator::socket_mode).await;
    let second = Rig::connected::<Slack>(slack).await;
    assert!(second.inbox.connected().await.unwrap().contains("another program"));
}

/// rustls panics at its first use unless the build has exactly one crypto provider.
#[tokio::test]
async fn a_secure_socket_gets_as_far_as_its_handshake() {
    let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
    slack.claim_tls();
    rig.start();
    let reason = rig.inbox.retrying().await;
    assert!(reason.contains("corrupt message"), "{reason}");
}
