//! What the module promises adapters holds for any text.

use countersign_channel::render::{CONTINUED, Dialect, Kind, Page, Piece, Style};
use countersign_types::{Content, Text, unicode::is_hidden};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::platform::{LIMITS, Quirky, attached, button, card, code, pages, pieces};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "`", "```", "\n```\n", "*", "**", "*a* ", "~~", "\\", "[a](https://a.example)", "[b](x:y)", "# ", "> ", "\n- ", "1. ",
    "\n\n|a|b|\n|-|-|\n", "|", "<b>", "&nbsp;", "&#10;", "@all", " ", "\n", "\n\n", "\t", "\r", "\0", "\u{1b}", "\u{1b}[1m",
    "\u{1b}]", "\u{85}", "\u{9c}", "\u{301}", "\u{200b}", "\u{202e}", "😀", "👩‍👩‍👧", "漢", "⟦", "⟧", "⟦…⟧", "word ",
];

fn text() -> impl Strategy<Value = String> {
    let part = prop_oneof![8 => select(FRAGMENTS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    let repeats = prop_oneof![15 => Just(1), 1 => 2..400_usize];
    vec((part, repeats).prop_map(|(part, times)| part.repeat(times)), 0..50).prop_map(|parts| parts.concat())
}

fn check(pieces: &[Piece]) {
    assert!(!matches!(pieces.last(), Some(Piece::File(_))));
    assert!(pages(pieces).iter().rev().skip(1).all(|page| page.buttons.is_empty()));
    pages(pieces).into_iter().for_each(check_page);
}

fn check_page(page: &Page) {
    let (mut units, mut marks) = (page.blocks.len() - 1, 0);
    for block in &page.blocks {
        let (text, is_code) = (block.text(), matches!(block.kind, Kind::Code { .. }));
        assert!(text.contains(|c: char| !c.is_whitespace() && !is_hidden(c)), "{block:?}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{block:?}");
        assert!(if is_code { !text.contains("```") } else { text == text.trim() }, "{block:?}");
        marks += usize::from(block.kind != Kind::Prose);
        for (text, style) in block.runs() {
            assert!(!text.is_empty() && (*style == Style::PLAIN || !is_code && !text.contains('\n')), "{block:?}");
            assert!(!style.code || *style == Style::CODE && !text.contains('`'), "{block:?}");
            units += Quirky.measure(&block.kind, style, text);
            marks += [style.bold, style.italic, style.strike, style.code, style.link.is_some()]
                .map(usize::from)
                .iter()
                .sum::<usize>();
        }
    }
    assert!(units <= LIMITS.units && marks <= LIMITS.marks, "{units} units and {marks} marks");
}

/// Reads a verbatim text back, as someone who knows the notation would.
fn read_back(shown: &str) -> String {
    let mut parts = shown.split('⟦');
    let mut text = parts.next().unwrap().to_owned();
    for (name, rest) in parts.map(|part| part.split_once('⟧').unwrap()) {
        let named = [("space", ' '), ("tab", '\t'), ("newline", '\n'), ("backtick", '`')];
        let numbered = || char::from_u32(u32::from_str_radix(name.strip_prefix("U+")?, 16).unwrap());
        text.extend(named.iter().find(|(known, _)| *known == name).map(|&(_, c)| c).or_else(numbered));
        text.push_str(rest);
    }
    text
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_markdown_makes_a_few_valid_pieces(markdown in text()) {
        let pieces = pieces(Content::Markdown(markdown));
        check(&pieces);
        prop_assert!(pieces.len() <= LIMITS.pages);
    }

    #[test]
    fn any_notice_makes_valid_pieces(a in text(), b in text(), c in text()) {
        check(&pieces(Text::from(&a).code(&b).strong(&c).foreign(a).verbatim(b)));
    }

    #[test]
    fn splitting_loses_no_word(words in vec("[a-z😀]{1,30}[ \n]", 0..250)) {
        let prose = words.concat();
        let pieces = pieces(Content::Markdown(prose.clone()));
        let shown = pages(&pieces).into_iter().map(Page::text).collect::<Vec<_>>().join(" ");
        prop_assert!(shown.split_whitespace().eq(prose.split_whitespace()));
    }

    #[test]
    fn any_action_can_be_read_back_exactly(asker in text(), action in text()) {
        let pieces = pieces(card(&asker, &action, "Well?"));
        check(&pieces);
        let shown = attached(&pieces).map_or_else(|| code(&pieces).concat().replace(CONTINUED, ""), |(_, file)| file);
        prop_assert!(!shown.contains(is_hidden));
        prop_assert_eq!(read_back(&shown), action);
    }

    #[test]
    fn editing_the_last_piece_changes_only_the_footer(action in text(), footer in text(), choice in text()) {
        let buttons = [button("No", "#k7mq no"), button("Other", &choice)];
        let open = pieces(card("Priya", &action, Text::default().foreign(footer)).with_buttons(buttons));
        let closed = pieces(card("Priya", &action, "Done."));
        check(&open);
        let (last, above) = closed.split_last().unwrap();
        prop_assert!(open.starts_with(above));
        let Piece::Page(last) = last else { panic!("{last:?}") };
        prop_assert!(pages(&open).last().unwrap().blocks.starts_with(&last.blocks[..last.blocks.len() - 1]));
    }
}
