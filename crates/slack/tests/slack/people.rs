//! Who is speaking, and what they typed.

use std::time::Duration;

use axum::{Router, http::HeaderMap, routing::get};
use countersign_channel::FetchError;
use countersign_testkit::{
    Emulator, Fault, Loopback, Mention, Op, Say, hurry,
    slack::{Seat, SlackEmulator},
};
use countersign_types::{Membership, Provenance};
use serde_json::json;

use crate::{connected, restart, unstarted};

#[tokio::test]
async fn only_full_members_of_the_workspace_count_as_its_members() {
    let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
    rig.site.admits_members = true;
    restart(&mut rig).await;
    for (seat, expected) in [
        (Seat::Member, Membership::Yes),
        (Seat::Guest, Membership::No),
        (Seat::SingleChannelGuest, Membership::No),
        (Seat::OtherWorkspace, Membership::No),
    ] {
        let user = slack.seat("Priya", seat);
        let room = slack.room("shared", &[&user]);
        let posted = slack.say(&user, &room, "hello");
        assert_eq!(rig.inbox.next().await.sender.team_member, expected, "{seat:?}");
        slack.tap_payload(&user, &posted, "#k7mq approve");
        assert_eq!(rig.inbox.next().await.sender.team_member, expected, "{seat:?}");
    }
}

#[tokio::test]
async fn a_look_up_is_made_once_and_then_again_when_it_is_old() {
    let (slack, mut rig) = unstarted(SlackEmulator::events_api);
    rig.site.admits_members = true;
    restart(&mut rig).await;
    let (priya, _) = rig.person("Priya");
    let room = slack.room("ops", &[&priya]);
    rig.hear(&priya, &room, "first").await;
    assert_eq!(rig.hear(&priya, &room, "second").await.chat_name.as_deref(), Some("ops"));
    assert_eq!((slack.calls("users.info"), slack.calls("conversations.info")), (1, 1));

    slack.quiet().await;
    slack.reseat(&priya, Seat::Guest);
    tokio::time::pause();
    tokio::time::advance(Duration::from_mins(11)).await;
    tokio::time::resume();
    assert_eq!(rig.hear(&priya, &room, "third").await.sender.team_member, Membership::No);
}

#[tokio::test]
async fn a_failed_look_up_costs_the_name_but_never_makes_a_member_a_stranger() {
    for (admits_members, name, team_member) in
        [(false, None, Membership::Unknown), (true, Some("Priya"), Membership::Yes)]
    {
        let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
        rig.site.admits_members = admits_members;
        restart(&mut rig).await;
        let (priya, direct) = rig.person("Priya");
        slack.stage().faults.inject(Op::Other, Fault::Hang);
        let sender = hurry(rig.hear(&priya, &direct, "hello")).await.sender;
        assert_eq!((sender.name.as_str(), sender.team_member), (name.unwrap_or(priya.as_str()), team_member));
    }
}

#[tokio::test]
async fn words_that_slack_wraps_arrive_as_typed() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (sam, direct) = rig.person("Sam");
    slack.room("k7mq", &[&sam]);
    for text in ["#k7mq approve", "run ping example.com && mail me@ops.example @here", "!stop"] {
        slack.say(&sam, &direct, text);
        assert_eq!(rig.inbox.next().await.text, text);
    }
}

#[tokio::test]
async fn the_same_ts_in_two_chats_is_two_messages() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    for channel in ["C1", "C2"] {
        let event = json!({ "type": "message", "channel": channel, "user": "U1", "ts": "7.000007", "text": "hello" });
        slack.send_payload(&json!({ "type": "event_callback", "event": event })).await;
    }
    assert_eq!(rig.inbox.record().texts(), ["hello", "hello"]);
}

#[tokio::test]
async fn an_edit_arrives_once_and_a_preview_not_at_all() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, _) = rig.person("Priya");
    let room = slack.room("ops", &[&priya]);
    let posted = slack.post(Say::new(&priya, &room, "a tpyo"));
    slack.unfurl(&posted);
    slack.edit(&posted, "a typo");
    slack.unfurl(&posted);
    slack.edit(&posted, "no typo");
    slack.delete(&posted);
    let heard: Vec<_> = rig.settled(&priya, &room).await.into_iter().map(|it| (it.text, it.provenance)).collect();
    let expected = [("a tpyo", Provenance::Own), ("a typo", Provenance::Edited), ("no typo", Provenance::Edited)];
    assert_eq!(heard, expected.map(|(text, provenance)| (text.into(), provenance)));
}

#[tokio::test]
async fn a_forward_is_passed_on_as_a_quotation_with_its_files() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, _) = rig.person("Priya");
    let forward = Say::new(&priya, &slack.room("ops", &[&priya]), "a & b\nc").forwarded();
    slack.post(forward.with_file("log.txt", "lines").mentioning(Mention::Before));
    let heard = rig.inbox.next().await;
    assert_eq!(rig.channel().fetch(&heard.attachments[0], 100).await, Ok("lines".into()));
    assert_eq!(
        (heard.text.as_str(), heard.addressed, heard.provenance),
        ("> a & b\n> c", true, Provenance::Secondhand)
    );
}

#[tokio::test]
async fn a_tap_on_a_card_that_has_replies_is_not_in_its_thread() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (sam, direct) = rig.person("Sam");
    rig.reply(&direct, "a card").await;
    let card = slack.screen().next_saying(&direct, "a card").await.handle;
    slack.post(Say::new(&sam, &direct, "why?").replying_to(&card));
    slack.tap_payload(&sam, &card, "#k7mq no");
    assert_eq!(rig.inbox.next_saying("#k7mq no").await.chat, rig.chat(&direct));
}

#[tokio::test]
async fn the_token_goes_to_no_host_but_slacks() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, direct) = rig.person("Priya");
    slack.post(Say::new(&priya, &direct, "see").with_file("plan.doc", "words"));
    let attachment = rig.inbox.next().await.attachments.remove(0);
    // This rig's own hook stands in for the other host.
    slack.move_file(&attachment.source, rig.hook_url());
    assert_eq!(rig.channel().fetch(&attachment, 100).await, Err(FetchError::Failed("it is kept outside Slack".into())));

    slack.withdraw_scope("files:read");
    assert!(rig.channel().fetch(&attachment, 100).await.unwrap_err().to_string().contains("files:read"));
}

#[tokio::test]
async fn a_redirected_file_is_followed_and_only_slack_gets_the_token() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, direct) = rig.person("Priya");
    let attach = async |bytes: &'static str| {
        slack.post(Say::new(&priya, &direct, "see").with_file("plan.pdf", bytes));
        rig.inbox.next().await.attachments.remove(0)
    };
    let (asked, other) = (attach("first").await, attach("needs the token").await);
    let fetch_from = async |location: &str| {
        slack.redirect_file(&asked.source, location);
        rig.channel().fetch(&asked, 100).await
    };
    assert_eq!(fetch_from(&other.source).await.unwrap(), "needs the token");

    let tell = async |headers: HeaderMap| format!("token: {}", headers.contains_key("authorization"));
    let elsewhere = Loopback::start(&slack.stage().wire, |_| Router::new().route("/", get(tell)));
    assert_eq!(fetch_from(elsewhere.url()).await.unwrap(), "token: false");
    assert!(fetch_from(&asked.source).await.unwrap_err().to_string().contains("too many times"));
}

#[tokio::test]
async fn membership_reads_every_page() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let people: Vec<_> = (0..70).map(|_| slack.person("Someone")).collect();
    let room = rig.chat(&slack.room("all", &people.iter().collect::<Vec<_>>()));
    assert_eq!(rig.channel().membership(&room, &people[69]).await, Membership::Yes);
}
