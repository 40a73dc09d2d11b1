//! What must hold for any text.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::harness::*;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// The forms that allow something, stated afresh: with spaces and direction marks taken out and code marks taken off,
/// all that is left is the id, perhaps a colon, one of two words, and perhaps one closing mark.
fn is_an_allowed_form(text: &str, id: &str) -> bool {
    let is_padding = |c: char| {
        c.is_whitespace()
            || matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.to_ascii_lowercase();
    let whole = |word: &str| text.split(|c: char| !c.is_alphanumeric()).any(|piece| piece == word);
    let bare = text.replace(is_padding, "");
    let forms = ["approve", "always"].into_iter().filter(|word| whole(word) && whole(id)).flat_map(|word| {
        let starts = ["", ":", "："].map(|colon| format!("#{id}{colon}{word}"));
        starts.into_iter().flat_map(|start| ["", ".", "!", "。", "！"].map(|end| format!("{start}{end}")))
    });
    forms.flat_map(|form| ["", "`", "``", "```"].map(|mark| format!("{mark}{form}{mark}"))).any(|form| form == bare)
}

fn noise() -> impl Strategy<Value = String> {
    let pieces = &[
        " ", "\n", "\u{A0}", "\u{200E}", "\u{200B}", "#", "#ID", ":", ".", "!", "。", "?", ",", "`", "```", "> ", "*",
        "\"", "-", "d", "not", "no", "approve", "always", "\u{301}",
    ];
    prop_oneof![5 => select(pieces).prop_map(String::from), 1 => any::<char>().prop_map(String::from)]
}

/// An approval, with a few things put in anywhere.
fn near_approval() -> impl Strategy<Value = String> {
    let word = select(&["approve", "always", "APPROVE", "Always", "\u{430}pprove", "alway\u{17F}", "yes"]);
    let wrapping = (select(&["", "", "`", "```"]), select(&["", " ", ":"]), select(&["", ".", "！"]));
    (word, wrapping, vec((any::<Index>(), noise()), 0..4)).prop_map(|(word, (mark, gap, end), insertions)| {
        let (stem, ending) = word.split_at(2);
        let mut pieces = [mark, "#", "ID", gap, stem, ending, end, mark].map(String::from).to_vec();
        for (place, noise) in insertions {
            pieces.insert(place.index(pieces.len() + 1), noise);
        }
        pieces.concat()
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_text_but_the_allowed_forms_allows_anything(text in near_approval()) {
        let mut team = Team::new();
        let id = team.ask(SAM, "df -h").word_after("#");
        let text = text.replace("ID", &id);
        let turn = team.turn_for(from(SAM, "and now?"));
        team.say(ADA, &text);
        prop_assert!(!team.call(&turn, &shell("df -h")).is_run() || is_an_allowed_form(&text, &id), "{text:?}");
    }
}
