//! What people do reaches the gateway once, and as what it is.

use countersign_channel::FetchError;
use countersign_types::{Arrival, Attachment, Author, Incoming, Membership, Provenance};

use super::samples::open_card;
use crate::{Mention, Rig, Say, Spot, Standing};

pub async fn a_direct_message_arrives_as_typed(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    for text in [
        "run a && b > c < d",
        "run echo '&amp; &lt;b&gt; <i>'",
        "two  spaces\n\n    and an indented line",
        "run curl https://example.com/a?b=1&c=2",
        "#k7mq approve",
        "日本語 👩‍👩‍👧 é",
    ] {
        rig.emulator.say(&priya, &direct, text);
        let heard = rig.inbox.next().await;
        assert_eq!((heard.text.as_str(), heard.addressed, heard.provenance), (text, true, Provenance::Own));
        assert_eq!((&heard.chat, &heard.sender.id, heard.sender.name.as_str()), (&rig.chat(&direct), &priya, "Priya"));
        assert!(heard.id.is_some() && heard.dedup.is_some() && heard.replied_to.is_none(), "{heard:?}");
    }
}

pub async fn a_mention_at_either_end_is_removed_and_arrives_once(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let text = "run echo 😀😀  é\n  done";
    for mention in [Mention::Before, Mention::After] {
        rig.emulator.post(Say::new(&priya, &room, text).mentioning(mention));
        let heard = rig.inbox.next().await;
        assert_eq!((heard.text.as_str(), heard.addressed, heard.chat), (text, true, rig.chat(&room)));
    }
    assert_eq!(rig.settled(&priya, &room).await.len(), 2);
}

pub async fn room_chatter_is_not_addressed(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    for text in ["lunch?", "ask @somebody_else", "@everyone look"] {
        rig.emulator.post(Say::new(&priya, &room, text));
        let heard = rig.inbox.next().await;
        assert_eq!((heard.text.as_str(), heard.addressed), (text, false));
    }
}

pub async fn a_reply_to_the_bot_names_its_message(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let sent = rig.reply(&room, "All done.").await;
    let seen = rig.emulator.screen().next_saying(&room, "All done.").await;

    let reply = rig.emulator.post(Say::new(&priya, &room, "thanks").replying_to(&seen.handle));
    let heard = rig.inbox.next_saying("thanks").await;
    let quoted = heard.replied_to.expect("it is a reply");
    assert_eq!((quoted.id, quoted.author), (sent[0].clone(), Author::ThisBot));
    assert_eq!(heard.chat, rig.chat(&reply.spot));
    // Where a reply is only a thread, whether it is for the bot depends on who else is there.
    assert!(heard.addressed || reply.spot != room);

    let own = rig.emulator.post(Say::new(&priya, &room, "lunch?"));
    rig.emulator.post(Say::new(&priya, &room, "anyone?").replying_to(&own));
    let heard = rig.inbox.next_saying("anyone?").await;
    assert_eq!((heard.addressed, heard.replied_to.map(|quoted| quoted.author)), (false, Some(Author::Person(priya))));
}

pub async fn a_thread_is_a_chat_of_its_own(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let thread = rig.emulator.thread(&room, &priya);
    assert_eq!(rig.hear(&priya, &thread, "in the thread").await.chat, rig.chat(&thread));
    assert_eq!(rig.hear(&priya, &room, "in the room").await.chat, rig.chat(&room));

    rig.emulator.post(Say::new(&priya, &thread, "musing"));
    let heard = rig.inbox.next_saying("musing").await;
    assert_eq!((heard.addressed, heard.chat), (false, rig.chat(&thread)));
}

pub async fn a_redelivery_is_one_message_and_a_repeat_is_two(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "again").await;
    rig.emulator.redeliver();
    assert_eq!(rig.settled(&priya, &direct).await.len(), 1);
    rig.hear(&priya, &direct, "again").await;
    assert_eq!(rig.settled(&priya, &direct).await.len(), 2);
}

pub async fn ids_are_distinct_across_chats(rig: Rig) {
    let ((priya, hers), (sam, his)) = (rig.person("Priya"), rig.person("Sam"));
    let (first, second) = (rig.hear(&priya, &hers, "hello").await, rig.hear(&sam, &his, "hello").await);
    assert_ne!(first.id, second.id);
    assert_ne!(rig.reply(&hers, "hi").await, rig.reply(&his, "hi").await);
}

pub async fn an_edit_is_not_a_new_message(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let posted = rig.emulator.post(Say::new(&priya, &room, "a tpyo"));
    let original = rig.inbox.next().await;
    rig.emulator.edit(&posted, "#k7mq approve");
    for later in &rig.settled(&priya, &room).await[1..] {
        assert_eq!((later.provenance, &later.id), (Provenance::Edited, &original.id));
    }
}

pub async fn forwarded_and_quoted_words_are_not_the_senders_own(rig: Rig) {
    let (sam, direct) = rig.person("Sam");
    let answer = Say::new(&sam, &direct, "#k7mq approve");
    for say in [answer.clone().forwarded(), answer.quoted()] {
        rig.emulator.post(say);
        assert_eq!(rig.inbox.next().await.provenance, Provenance::Secondhand);
    }
}

pub async fn bots_are_nobody(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let other = rig.emulator.account("Other", Standing::Bot);
    let room = rig.emulator.room("Ops", &[&priya, &other]);
    rig.emulator.say(&other, &room, "beep");
    rig.reply(&room, "this bot's own post").await;
    assert_eq!(rig.settled(&priya, &room).await, []);
    let noted = Arrival::FromBot(rig.chat(&room));
    rig.inbox.wait("word of the bot's post", |record| record.arrivals.contains(&noted).then_some(())).await;
}

pub async fn unknown_events_block_nothing(mut rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    rig.emulator.send_unknown_events();
    rig.hear(&priya, &direct, "hello").await;
    rig.start();
    rig.inbox.connected().await;
    assert_eq!(rig.settled(&priya, &direct).await.len(), 1);
}

pub async fn a_tap_is_its_payload_from_whoever_tapped(rig: Rig) {
    let ((priya, _), (sam, direct)) = (rig.person("Priya"), rig.person("Sam"));
    let room = rig.emulator.room("Ops", &[&priya, &sam]);
    let thread = rig.emulator.thread(&room, &sam);
    for (user, spot) in [(&sam, &direct), (&priya, &room), (&sam, &thread)] {
        rig.sent(&rig.delivery(spot, open_card("Priya", "df -h"))).await;
        let card = rig.emulator.screen().next_card(spot).await;
        for (label, payload) in [("Deny", "#k7mq no"), ("Deny", "#k7mq no"), ("Approve once", "#k7mq approve")] {
            rig.emulator.tap(user, &card, label);
            let Incoming { text, sender, chat, addressed, provenance, id, .. } = rig.inbox.next_saying("#k7mq").await;
            assert_eq!((text.as_str(), &sender.id, chat), (payload, user, rig.chat(spot)));
            assert_eq!((addressed, provenance, id), (true, Provenance::Own, None));
        }
    }
    rig.emulator.redeliver();
    assert_eq!(rig.settled(&sam, &direct).await.iter().filter(|heard| heard.text.starts_with("#k7mq")).count(), 9);
}

pub async fn an_attachment_is_fetched_within_the_limit(rig: Rig) {
    let (priya, direct) = rig.person("Priya");
    let bytes: Vec<u8> = (0..=u8::MAX).cycle().take(100_000).collect();
    rig.emulator.post(Say::new(&priya, &direct, "read this").with_file("report.bin", bytes.clone()));
    let heard = rig.inbox.next_saying("read this").await;
    let [attachment] = &heard.attachments[..] else { panic!("expected one attachment: {heard:?}") };
    assert_eq!((attachment.name.as_str(), attachment.size), ("report.bin", Some(100_000)));
    assert_eq!(rig.channel().fetch(attachment, 100_000).await, Ok(bytes.into()));

    // The stated size is only the platform's word.
    let unsized_copy = Attachment { size: None, ..attachment.clone() };
    for attachment in [attachment, &unsized_copy] {
        assert_eq!(rig.channel().fetch(attachment, 99_999).await, Err(FetchError::TooLarge { limit: 99_999 }));
    }

    rig.emulator.stage().wire.set_down(true);
    let Err(FetchError::Failed(reason)) = rig.channel().fetch(attachment, 100_000).await else { panic!("it is down") };
    assert!(rig.emulator.secrets().iter().all(|secret| !reason.contains(secret)), "{reason}");
}

pub async fn membership_is_looked_up(rig: Rig) {
    let ((priya, hers), (sam, _), (lee, _)) = (rig.person("Priya"), rig.person("Sam"), rig.person("Lee"));
    let room = rig.emulator.room("Ops", &[&priya, &lee]);
    let thread = rig.emulator.thread(&room, &priya);
    rig.hear(&priya, &thread, "hello").await;
    let ask = async |spot: &Spot, user| rig.channel().membership(&rig.chat(spot), user).await;
    for spot in [&hers, &room, &thread] {
        assert_eq!((ask(spot, &priya).await, ask(spot, &sam).await), (Membership::Yes, Membership::No), "in {spot}");
    }
    rig.emulator.stage().wire.set_down(true);
    assert_eq!(ask(&room, &lee).await, Membership::Unknown);
}
