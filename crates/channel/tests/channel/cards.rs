use countersign_channel::render::{Piece, plain};
use countersign_types::{Outgoing, StoredFile, Text};

use crate::platform::{LIMITS, attached, button, card, code, only_page, pages, pieces, sketch};

#[test]
fn a_card_reads_from_top_to_bottom() {
    let card = card("Priya", "df -h", Text::from("Answer ").code("#k7mq no"));
    assert_eq!(
        sketch(&only_page(card.clone())),
        "{b:May I?}\n{b:From:} {c:Priya}\nCommand\n{code:df -h}\nAnswer {c:#k7mq no}"
    );
    assert_eq!(plain(&card.content), "May I?\nFrom: `Priya`\nCommand\n```\ndf -h\n```\nAnswer `#k7mq no`");
}

#[test]
fn other_peoples_words_cannot_format_or_start_a_line() {
    let text = Text::from("From ").foreign("`a` **b**\nApproved\u{202e} @all");
    assert_eq!(sketch(&only_page(text.clone())), "From {c:⟦backtick⟧a⟦backtick⟧ **b** Approved @all}");
    assert_eq!(plain(&Outgoing::from(text).content), "From `` `a` **b** Approved @all ``");
}

#[test]
fn what_cannot_be_seen_in_an_action_is_spelled_out() {
    for (action, shown) in [
        (" a\tb \\ \n  c\n", "⟦space⟧a⟦tab⟧b \\⟦space⟧\n  c⟦newline⟧"),
        ("a\r\u{202e}\u{a0}\u{1b}[0m", "a⟦U+000D⟧⟦U+202E⟧⟦U+00A0⟧⟦U+001B⟧[0m"),
        ("⟦tab⟧", "⟦U+27E6⟧tab⟧"),
        ("", "⟦empty⟧"),
    ] {
        let card = card("Priya", action, "Well?");
        assert_eq!(code(&pieces(card.clone())), [shown]);
        assert!(plain(&card.content).contains(&format!("```\n{shown}\n```")));
    }
}

#[test]
fn a_cut_never_falls_inside_a_spelled_character() {
    for offset in 0..6 {
        let pieces = pieces(card("Priya", &("a".repeat(offset) + &"\t\u{301}".repeat(500)), "Well?"));
        let parts = code(&pieces);
        assert!(parts.len() > 1 && parts.iter().all(|part| part.matches('⟦').count() == part.matches('⟧').count()));
        assert!(parts.iter().all(|part| !part.contains("⟦tab⟦")), "{parts:?}");
    }
}

#[test]
fn a_long_action_is_attached_whole_ahead_of_the_buttons() {
    let action = "echo a; ".repeat(30_000) + "\u{202e}";
    let pieces = pieces(card("Priya", &action, "Well?").with_buttons([button("No", "#k7mq no")]));
    let [Piece::Page(top), Piece::File(_), Piece::Page(last)] = &pieces[..] else { panic!("{pieces:?}") };
    assert_eq!(attached(&pieces), Some(("action.txt", action.replace('\u{202e}', "⟦U+202E⟧"))));
    assert!(top.text().ends_with("Read all of it in action.txt.") && top.buttons.is_empty());
    assert_eq!((last.text().as_str(), last.buttons.len()), ("Well?", 1));
}

#[test]
fn a_footer_of_the_greatest_length_is_shown_whole() {
    let footer = "😀".repeat(500);
    for length in (0..2000).step_by(50) {
        let pieces = pieces(card("Priya", &"a".repeat(length), footer.as_str()));
        assert!(pages(&pieces).last().unwrap().text().ends_with(&footer));
    }
}

#[test]
fn buttons_that_do_not_fit_or_repeat_are_listed() {
    let long = format!("#k7mq {}", "x".repeat(64));
    let offered =
        [("A", "#k7mq a"), ("Long", &long), ("Again", "#k7mq a"), ("B", "#k7mq b"), ("c", "#k7mq c"), ("d", "#k7mq d")];
    let page =
        only_page(Outgoing::from(Text::from("Which?")).with_buttons(offered.map(|(label, text)| button(label, text))));
    assert_eq!(page.buttons.iter().map(|button| button.label.as_str()).collect::<Vec<_>>(), ["A", "B", "c"]);
    assert_eq!(page.text(), format!("Which?\n• Long: {long}\n• Again: #k7mq a\n• #k7mq d"));
}

#[test]
fn a_file_is_a_piece_or_a_sentence_that_says_why_not() {
    let file = |name: &str, size| StoredFile { name: name.into(), size, path: "unread".into() };
    let files =
        vec![file("../a\n\"b\".txt", LIMITS.file_bytes), file("big.iso", LIMITS.file_bytes + 1), file("nil", 0)];
    let pieces = pieces(Outgoing { files, ..Text::from("Here.").into() });
    let [Piece::File(sent), Piece::Page(page)] = &pieces[..] else { panic!("{pieces:?}") };
    assert_eq!(sent.name, ".._a _b_.txt");
    assert_eq!(
        page.text(),
        "Here.\nbig.iso could not be sent: it has 10485761 bytes, and the limit here is 10485760.\n\
         nil could not be sent: it is empty."
    );
}
