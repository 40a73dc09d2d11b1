//! What people see is what was meant.

use countersign_types::{Content, Delivery, Outgoing, Text};

use super::samples::{button, open_card};
use crate::{Ping, Rig, Style};

pub async fn markdown_is_native(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    let markdown = "# Title\n\n😀 **bold**, *slanted*, ~~gone~~, `a_b * c` and [the docs](https://example.com/a_b).\n\n\
                    - one\n- two\n\n> quoted\n\n```sh\necho '<a> & *b*'\n```\n\n| Disk | Use |\n|---|---|\n| sda | 93% |";
    rig.reply(&direct, markdown).await;
    let [seen] = &rig.emulator.screen().messages(&direct)[..] else { panic!("{}", rig.emulator.screen()) };
    for (style, words) in [
        (Style::Bold, "Title"),
        (Style::Bold, "bold"),
        (Style::Italic, "slanted"),
        (Style::Strike, "gone"),
        (Style::Code, "a_b * c"),
        (Style::Link("https://example.com/a_b".into()), "the docs"),
        (Style::Quote, "quoted"),
    ] {
        assert!(seen.has_style(&style, words), "{words:?} should be {style:?}: {:?}", seen.styled);
    }
    assert!(seen.says("😀 bold, slanted, gone, a_b * c and the docs.") && seen.says("• one\n• two"), "{seen}");
    let [code, table] = &seen.code[..] else { panic!("expected a code block and a table: {:?}", seen.code) };
    assert_eq!(code, "echo '<a> & *b*'");
    assert!(table.contains("Disk") && table.contains("93%"), "{table}");
}

pub async fn text_is_measured_in_the_platforms_unit(rig: Rig) {
    for text in ["😀".repeat(3000), "磁盘已满".repeat(1300), "a&b<c".repeat(1000), "e\u{301}".repeat(2500)] {
        let (_, direct) = rig.person("Priya");
        rig.sent(&rig.delivery(&direct, Text::from(&text))).await;
        let pieces = rig.emulator.screen().messages(&direct);
        let attached = pieces.iter().flat_map(|piece| &piece.files).any(|file| file.bytes == text.as_bytes());
        assert!(attached || rig.shown(&direct).concat() == text, "{}", rig.emulator.screen());
    }
}

pub async fn a_split_code_block_is_code_in_every_piece(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    let output = (0..250).map(|line| format!("line {line:03} of *output*")).collect::<Vec<_>>().join("\n");
    rig.reply(&direct, &format!("```\n{output}\n```\n\n---\n\n \n")).await;
    let pieces = rig.emulator.screen().messages(&direct);
    let blocks: Vec<_> = pieces.iter().flat_map(|piece| piece.code.clone()).collect();
    assert!(pieces.len() > 1 && pieces.iter().all(|piece| !piece.text.trim().is_empty()));
    assert_eq!(blocks.join("\n"), output);
}

pub async fn long_output_becomes_a_file(rig: Rig) {
    let (_, direct) = rig.person("Priya");
    let output = "a line of a long log\n".repeat(20_000);
    rig.reply(&direct, &format!("```\n{output}```")).await;
    let seen = rig.emulator.screen().any(&direct, |seen| !seen.files.is_empty()).await;
    assert!(String::from_utf8_lossy(&seen.files[0].bytes).contains(&output));
    assert!(rig.shown(&direct).len() <= 3);
}

pub async fn nothing_pings_or_previews_in_sends_or_edits(rig: Rig) {
    let (priya, _) = rig.person("Priya");
    let room = rig.emulator.room("Ops", &[&priya]);
    let loud = format!(
        "@everyone @here @channel (@some_name) <!channel> <!here> <!subteam^S1> <@&1234> <@{priya}> \
         [you](tg://user?id={priya}) https://example.com/once?key=1 [sign in](https://example.com/twice)"
    );
    let messages: [Outgoing; 3] = [
        Content::Markdown(loud.clone()).into(),
        Text::from(&loud).foreign(&loud).verbatim(&loud).into(),
        open_card(&loud, &loud),
    ];
    for message in messages {
        rig.sent(&rig.delivery(&room, message.clone())).await;
        let quiet = rig.reply(&room, "quiet").await;
        rig.sent(&Delivery { replaces: quiet.last().cloned(), ..rig.delivery(&room, message) }).await;
    }
    for seen in rig.emulator.screen().messages(&room) {
        assert!(seen.says("@everyone") && seen.says("<!channel>"), "{seen}");
        assert_eq!((&seen.pings, &seen.previews), (&vec![], &vec![]), "{seen}");
    }
}

pub async fn a_mention_notifies_one_person_whatever_their_name(rig: Rig) {
    let ((sam, _), (priya, _)) = (rig.person("Sam"), rig.person("Priya"));
    let room = rig.emulator.room("Ops", &[&sam, &priya]);
    let loud = format!("@everyone <!channel> <@{priya}> https://example.com");
    for name in ["Sam", "", &loud] {
        let text = Text::default().mention(name, sam.clone()).plain(": see ").foreign(&loud);
        rig.sent(&rig.delivery(&room, text)).await;
        let seen = rig.emulator.screen().next_saying(&room, ": see ").await;
        assert_eq!(seen.pings, [Ping::Person(sam.clone())], "{seen}");
        assert!(seen.styled.iter().all(|(style, _)| *style == Style::Code), "{:?}", seen.styled);
    }
}

pub async fn a_card_shows_its_content_as_text(rig: Rig) {
    let (_, direct) = rig.person("Sam");
    let (asker, action) = ("<b>Sam *is* [me](https://evil.example) &amp;", "grep a_b [x]* `date` <i> &lt; > out");
    rig.sent(&rig.delivery(&direct, open_card(asker, action))).await;
    let card = rig.emulator.screen().next_card(&direct).await;
    assert_eq!(card.code, [action]);
    assert!(card.says("Permission needed") && card.says(asker) && card.says("#k7mq approve"), "{card}");
    assert!(card.styled.iter().all(|(style, _)| matches!(style, Style::Bold | Style::Code)), "{:?}", card.styled);
}

pub async fn a_button_that_does_not_fit_is_listed(rig: Rig) {
    let (_, direct) = rig.person("Sam");
    let long = format!("#k7mq {}", "é".repeat(2001));
    let mut buttons: Vec<_> = (0..120).map(|n| button(&format!("Choice {n}."), &format!("#k7mq {n}."))).collect();
    buttons.insert(1, button("The long one", &long));
    rig.sent(&rig.delivery(&direct, Outgoing::from(Text::from("Which?")).with_buttons(buttons.clone()))).await;

    let offered = rig.emulator.screen().next_card(&direct).await;
    let text = rig.shown(&direct).concat();
    assert!(offered.button("Choice 0.").is_some() && offered.button("The long one").is_none());
    assert!(buttons.iter().all(|button| offered.button(&button.label).is_some() || text.contains(&button.label)));
}
