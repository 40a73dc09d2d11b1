//! Whatever the text, the platform accepts it, the action is whole and nobody is pinged.

use countersign_types::{Content, Delivery, unicode::is_hidden};
use proptest::{collection::vec, prelude::*, sample::select, strategy::ValueTree, test_runner::TestRunner};

use super::samples::{action_shown, closed_card, open_card};
use crate::{Rig, Seen, Spot, Style};

const CASES: usize = 60;
const LARGEST_ACTION: usize = 256 << 10;

/// What some platform takes for markup, drops, rewrites or counts twice.
#[rustfmt::skip]
const TRICKS: &[&str] = &[
    "`", "``", "```", "```sh\n", "*", "**", "_", "__", "~", "~~", "||", "\\", "[", "](", ")", "[a](https://a.example)",
    "# ", "-# ", "> ", ">>> ", "- ", "1. ", "---", "| a | b |\n|-|-|\n", "<", ">", "&", "&amp;", "&lt;", "<b>", "</pre>",
    "@everyone", "@here", "@some_name", "<!channel>", "<@U1>", "<@&1>", "<#C1|x>", ":smile:", "/stop", "#k7mq approve",
    "https://b.example/x?y=1", " ", "  ", "\n", "\n\n", "\t", "\r", "\0", "\u{1b}[31m", "\u{7f}", "\u{85}", "\u{a0}",
    "\u{200b}", "\u{200e}\u{200f}", "\u{2028}", "\u{202e}", "\u{feff}", "\u{30a}", "\u{333}", "\u{33f}", "\u{e0041}",
    "😀", "👩‍👩‍👧", "漢", "שלום", "⟦", "⟧", "⟦…⟧", "⟦tab⟧",
];

fn text(most_parts: usize) -> impl Strategy<Value = String> {
    let part = prop_oneof![
        6 => select(TRICKS).prop_map(String::from),
        2 => "[a-z]{1,8}",
        1 => any::<char>().prop_map(String::from),
    ];
    let repeats = prop_oneof![30 => Just(1), 1 => 2..600_usize];
    vec((part, repeats).prop_map(|(part, times)| part.repeat(times)), 0..most_parts).prop_map(|parts| parts.concat())
}

/// The same values on every run.
fn examples<S: Strategy>(strategy: &S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..CASES).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

pub async fn any_card_arrives_whole(rig: Rig) {
    for (asker, action) in examples(&(text(8), text(60))) {
        let asker: String = asker.chars().take(64).collect();
        check_card(&rig, &asker, &action).await;
    }
}

pub async fn the_largest_action_arrives_whole(rig: Rig) {
    for unit in ["a", "😀", "`", "\u{202e}", "echo <@1> & @everyone\n"] {
        check_card(&rig, "Priya", &unit.repeat(LARGEST_ACTION / unit.len())).await;
    }
}

pub async fn any_reply_is_accepted(rig: Rig) {
    for markdown in examples(&text(120)) {
        let room = new_room(&rig);
        let sent = rig.sent(&rig.delivery(&room, Content::Markdown(markdown.clone()))).await;
        let pieces = rig.emulator.screen().at_least(&room, sent.len()).await;
        assert!(!pieces.is_empty() || !markdown.contains(char::is_alphanumeric), "{markdown:?} showed nothing");
        check_quiet(&pieces, &markdown);
    }
}

async fn check_card(rig: &Rig, asker: &str, action: &str) {
    let case = format!("{:.2000}", format!("{asker:?} asking {action:?}"));
    let room = new_room(rig);
    let sent = rig.sent(&rig.delivery(&room, open_card(asker, action))).await;
    let pieces = rig.emulator.screen().at_least(&room, sent.len()).await;
    assert!(action_shown(&pieces) == action, "{case} was shown as {:?}", pieces.iter().map(|piece| &piece.code));
    let with_buttons: Vec<_> = pieces.iter().map(|piece| piece.buttons.len()).filter(|&count| count > 0).collect();
    assert_eq!(with_buttons, [3], "{case}");
    assert!(pieces.iter().flat_map(|piece| &piece.code).all(|code| !code.contains(is_hidden)), "{case}");

    let closed = rig.delivery(&room, closed_card(asker, action));
    rig.sent(&Delivery { replaces: sent.last().cloned(), ..closed }).await;
    let pieces = rig.emulator.screen().messages(&room);
    assert!(action_shown(&pieces) == action && pieces.iter().all(|piece| piece.buttons.is_empty()), "{case}");
    check_quiet(&pieces, &case);
    let mut styles = pieces.iter().flat_map(|piece| &piece.styled);
    assert!(styles.all(|(style, _)| matches!(style, Style::Bold | Style::Code)), "{case} formatted the card");
}

fn check_quiet(pieces: &[Seen], case: &str) {
    for look in pieces.iter().flat_map(|piece| piece.earlier.iter().chain([&piece.look])) {
        assert_eq!((&look.pings, &look.previews), (&vec![], &vec![]), "{case:?}");
    }
}

fn new_room(rig: &Rig) -> Spot {
    rig.emulator.room("Ops", &[&rig.emulator.person("Priya")])
}
