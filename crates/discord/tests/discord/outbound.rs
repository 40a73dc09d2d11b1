//! What is particular to sending on Discord.

use std::time::Duration;

use countersign_testkit::{
    Emulator, Fault, Op, Spot, Style,
    conformance::samples::{closed_card, open_card},
    discord::Permission,
    hurry,
};
use countersign_types::{Content, Delivered, Delivery, Outgoing, Text};
use futures_util::future::join_all;
use proptest::{
    collection::vec,
    sample::select,
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use tokio_util::sync::CancellationToken;

use crate::{connected, restart, unstarted};

fn reason(delivered: Delivered) -> String {
    let Delivered::Rejected(reason) = delivered else { panic!("expected a rejection: {delivered:?}") };
    reason
}

#[tokio::test]
async fn a_send_that_is_repeated_is_posted_once_while_discord_remembers_it() {
    let (discord, mut rig) = connected().await;
    let (_, direct) = rig.person("Priya");
    let delivery = rig.delivery(&direct, Text::from("word ".repeat(500)));
    discord.stage().faults.inject(Op::Send(direct.place.clone()), Fault::DropResponse);
    let sent = hurry(rig.sent(&delivery)).await;
    restart(&mut rig).await;
    assert_eq!(rig.sent(&delivery).await, sent);
    assert_eq!((sent.len(), rig.shown(&direct).len()), (2, 2));

    discord.stage().clock.advance(Duration::from_mins(10));
    assert_ne!(rig.sent(&delivery).await, sent);
}

#[tokio::test]
async fn the_announced_buckets_are_never_overrun() {
    let (discord, rig) = connected().await;
    discord.enforce_real_rates();
    let (_, direct) = rig.person("Priya");
    let texts: Vec<_> = (0..12).map(|number| format!("message {number}")).collect();
    for text in &texts {
        hurry(rig.reply(&direct, text)).await;
    }
    assert_eq!((rig.shown(&direct), discord.tally().rate_refusals), (texts, 0));
}

#[tokio::test]
async fn many_chats_at_once_all_get_through_the_global_limit() {
    for paced in [true, false] {
        let (discord, mut rig) = unstarted();
        rig.paced = paced;
        restart(&mut rig).await;
        discord.enforce_real_rates();
        let rooms: Vec<_> = (0..70).map(|_| discord.room("Ops", &[])).collect();
        hurry(join_all(rooms.iter().map(|room| rig.reply(room, "hello")))).await;
        assert_eq!(discord.screen().everything().len(), rooms.len());
    }
}

#[tokio::test]
async fn a_card_in_an_archived_thread_is_still_closed() {
    let (discord, rig) = connected().await;
    let (sam, _) = rig.person("Sam");
    let thread = discord.thread(&discord.room("Ops", &[&sam]), &sam);
    let sent = rig.sent(&rig.delivery(&thread, open_card("Priya", "df -h"))).await;
    discord.archive(&thread, false);
    let closing = Delivery { replaces: sent.last().cloned(), ..rig.delivery(&thread, closed_card("Priya", "df -h")) };
    rig.sent(&closing).await;
    assert_eq!(discord.screen().messages(&thread)[0].buttons, []);

    discord.archive(&thread, true);
    assert!(reason(rig.deliver(&closing).await).contains("locked"));
    assert!(reason(rig.deliver(&rig.delivery(&thread, Text::from("hello"))).await).contains("locked"));
}

#[tokio::test]
async fn a_reply_links_to_its_message_without_a_ping_and_needs_no_permission() {
    let (discord, rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    let asked = discord.say(&priya, &room, "hello");
    let reply_to = rig.inbox.next().await.id;
    for link in [Some(asked.id), None] {
        rig.sent(&Delivery { reply_to: reply_to.clone(), ..rig.delivery(&room, Text::from("hi")) }).await;
        let seen = discord.screen().next_saying(&room, "hi").await;
        assert_eq!((&seen.reply_to, &seen.pings), (&link, &vec![]));
        discord.withhold(Permission::ReadMessageHistory);
    }
}

#[tokio::test]
async fn a_rejection_says_what_to_change() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let (room, hidden) = (discord.room("Ops", &[&priya]), discord.room("Hidden", &[&priya]));
    discord.block_bot(&priya);
    discord.remove_bot(&hidden);
    discord.withhold(Permission::AttachFiles);
    let message = Outgoing { files: vec![rig.stored_file("a.txt", b"a")], ..Text::from("hello").into() };
    for (spot, fix) in [
        (&direct, "allow direct messages"),
        (&hidden, "View Channel"),
        (&room, "Attach Files"),
        (&Spot::direct(&"@sam".into()), "not a Discord id"),
    ] {
        let reason = reason(rig.deliver(&rig.delivery(spot, message.clone())).await);
        assert!(reason.contains(fix), "{reason}");
    }
    discord.withhold(Permission::SendMessages);
    assert!(reason(rig.deliver(&rig.delivery(&room, Text::from("hello"))).await).contains("Send Messages"));
}

#[tokio::test]
async fn typing_is_renewed_during_long_work() {
    let (discord, rig) = connected().await;
    let (_, direct) = rig.person("Priya");
    let chat = rig.chat(&direct);
    tokio::select! {
        () = rig.channel().show_work(&chat, None, CancellationToken::new()) => panic!("the work is not done"),
        () = hurry(discord.screen().work_shown(&direct, 3)) => {}
    }
}

#[tokio::test]
async fn neighbouring_styles_and_addresses_come_out_as_written() {
    let (discord, rig) = connected().await;
    let (_, direct) = rig.person("Priya");
    let markdown = "**a**_b_ ***c*** (see https://example.com/a_b_c), <https://example.com/d> \
                    [https://bank.example](https://evil.example/) **https://example.com/~~e**";
    rig.sent(&rig.delivery(&direct, Content::Markdown(markdown.into()))).await;
    let seen = discord.screen().messages(&direct).remove(0);
    let start =
        "ab c (see https://example.com/a_b_c), https://example.com/d https://bank.example (https://evil.example/)";
    assert!(seen.text.starts_with(start), "{seen}");
    let address = "https://example.com/a_b_c";
    for (style, words) in
        [(Style::Bold, "a"), (Style::Italic, "b"), (Style::Bold, "c"), (Style::Link(address.into()), address)]
    {
        assert!(seen.has_style(&style, words), "{:?}", seen.styled);
    }
}

#[tokio::test]
async fn a_label_that_needs_escapes_stands_beside_its_address() {
    let (_discord, rig) = connected().await;
    let (_, direct) = rig.person("Priya");
    rig.reply(&direct, "[the plan](https://a.example/p) and [read_file](https://a.example/f)").await;
    assert_eq!(rig.shown(&direct), ["the plan and read_file (https://a.example/f)"]);
}

#[tokio::test]
async fn the_gateways_own_words_are_never_taken_for_markup() {
    const PARTS: &[&str] = &[
        "*",
        "**",
        "_",
        "~~",
        "||",
        "`",
        "```",
        "\\",
        "[a](b)",
        "<@1>",
        "# ",
        "-# ",
        "- ",
        "> ",
        ">>> ",
        "1. ",
        "\n",
        " ",
        "a",
        "é",
        "😀",
        "https://a.example/b_c_d ",
        "http://",
    ];
    let (discord, rig) = connected().await;
    let (words, mut runner) = (vec(select(PARTS), 0..30), TestRunner::deterministic());
    for _ in 0..100 {
        let text = format!("{}.", words.new_tree(&mut runner).unwrap().current().concat().trim_start());
        let room = discord.room("Ops", &[]);
        rig.sent(&rig.delivery(&room, Text::from(&text))).await;
        let seen = discord.screen().messages(&room).remove(0);
        assert_eq!(seen.text, text);
        assert!(seen.styled.iter().all(|(style, _)| matches!(style, Style::Link(_))), "{text:?}: {:?}", seen.styled);
    }
}
