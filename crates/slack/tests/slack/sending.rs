//! What is particular to sending on Slack.

use countersign_testkit::{Emulator, Fault, Op, Style, hurry, slack::SlackEmulator};
use countersign_types::{Content, Delivered, Delivery, Text};
use tokio_util::sync::CancellationToken;

use crate::connected;

#[tokio::test]
async fn a_post_whose_response_was_lost_is_found_and_not_repeated() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, direct) = rig.person("Priya");
    let thread = slack.thread(&slack.room("ops", &[&priya]), &priya);
    for spot in [&direct, &thread] {
        for _ in 0..25 {
            rig.reply(spot, "the same words").await;
        }
        for fault in [Fault::ServerError, Fault::DropResponse] {
            slack.stage().faults.inject(Op::Send(spot.place.clone()), fault);
        }
        let sent = hurry(rig.reply(spot, "the same words")).await;
        let shown = slack.screen().messages(spot);
        assert_eq!(shown.len(), 26);
        assert!(sent[0].as_str().ends_with(&shown[25].handle.id));
    }
}

#[tokio::test]
async fn a_bare_address_is_a_link_in_prose_and_not_in_code() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (_, direct) = rig.person("Priya");
    rig.reply(&direct, "See https://a.example/x. Not `https://b.example` or ssh://c.example").await;
    let seen = slack.screen().next_saying(&direct, "See https://a.example/x. Not").await;
    let link = Style::Link("https://a.example/x".into());
    assert_eq!(seen.styled, [(link, "https://a.example/x".into()), (Style::Code, "https://b.example".into())]);
}

#[tokio::test]
async fn refused_blocks_are_sent_again_as_plain_text() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (_, direct) = rig.person("Priya");
    let mut replaces = None;
    for (method, word) in [("chat.postMessage", "posted"), ("chat.update", "edited")] {
        slack.refuse_next(method, "invalid_blocks");
        let markdown = Content::Markdown(format!("**{word}** [here](https://a.example) `as code`"));
        replaces = rig.sent(&Delivery { replaces, ..rig.delivery(&direct, markdown) }).await.pop();
        assert_eq!(rig.shown(&direct), [format!("{word} here as code")]);
        assert_eq!(slack.screen().messages(&direct)[0].styled, [(Style::Code, "as code".into())]);
    }
}

#[tokio::test]
async fn a_long_message_in_a_script_of_wide_characters_can_be_edited() {
    let (_slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (_, direct) = rig.person("Priya");
    let replaces = rig.reply(&direct, "draft").await.pop();
    let answer = "承認".repeat(1500);
    rig.sent(&Delivery { replaces, ..rig.delivery(&direct, Content::Markdown(answer.clone())) }).await;
    assert_eq!(rig.shown(&direct), [answer]);
}

#[tokio::test]
async fn a_rejection_says_what_to_do() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let room = slack.room("ops", &[]);
    slack.remove_bot(&room);
    let expected = "Slack answered not_in_channel: invite the app to the channel";
    assert_eq!(rig.deliver(&rig.delivery(&room, Text::from("hello"))).await, Delivered::Rejected(expected.into()));
}

#[tokio::test]
async fn a_slow_turn_wears_a_reaction_until_it_ends_and_a_quick_one_never_does() {
    let (slack, rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, direct) = rig.person("Priya");
    let (asked, done) = (rig.hear(&priya, &direct, "think").await, CancellationToken::new());
    let work = || rig.channel().show_work(&asked.chat, asked.id.as_ref(), done.clone());
    let finish = async {
        slack.screen().work_shown(&direct, 1).await;
        assert_eq!(slack.reactions(), 1);
        done.cancel();
    };
    tokio::join!(work(), finish);
    work().await;
    assert_eq!((slack.reactions(), slack.calls("reactions.add")), (0, 1));
}
