//! What must hold for any text and any history.

use std::collections::HashSet;

use countersign_types::Effect;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde_json::json;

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

#[derive(Debug, Clone)]
enum Happening {
    Says(&'static str, &'static str),
    Answers { who: &'static str, card: Index, words: &'static str, forwarded: bool },
    AsksAgain(Index),
    Calls(Index, usize),
    Ends(Index),
    Minutes(u32),
    Restart,
}

fn happening() -> impl Strategy<Value = Happening> {
    let answerer = select(&[ADA, ADA, ADA, ADA, ADA_ON_SLACK, SAM, KIM, GUS, EVE]);
    let words = select(&["approve", "approve", "approve", "no", "yes", ""]);
    prop_oneof![
        4 => select(&[SAM, KIM, GUS]).prop_map(|who| Happening::Says(who, "please")),
        1 => (select(&[SAM, ADA]), select(&["stop", "/new", "/pending"])).prop_map(|(who, text)| Happening::Says(who, text)),
        6 => (answerer, any::<Index>(), words, prop::bool::weighted(0.1))
            .prop_map(|(who, card, words, forwarded)| Happening::Answers { who, card, words, forwarded }),
        1 => any::<Index>().prop_map(Happening::AsksAgain),
        9 => (any::<Index>(), 0..2_usize).prop_map(|(turn, call)| Happening::Calls(turn, call)),
        3 => any::<Index>().prop_map(Happening::Ends),
        1 => select(&[1, 16, 1500]).prop_map(Happening::Minutes),
        2 => Just(Happening::Restart),
    ]
}

/// Plays a history, and keeps its own account of who is owed a permit.
struct History {
    team: Team,
    calls: [Call; 2],
    turns: Vec<Turn>,
    cards: Vec<Mail>,
    answered: HashSet<String>,
    /// A conversation and a call, for each approval that has not yet led to a permit.
    owed: Vec<(String, usize)>,
    records_seen: u64,
}

impl History {
    fn new(converses: bool) -> Self {
        Self {
            team: if converses { setup().conversing() } else { setup() }.start(),
            calls: [shell("reboot"), app(Effect::Read, json!({ "folder": "inbox" }))],
            turns: Vec::new(),
            cards: Vec::new(),
            answered: HashSet::new(),
            owed: Vec::new(),
            records_seen: 0,
        }
    }

    fn play(&mut self, happening: &Happening) {
        let mut sponsor_answered = None;
        match *happening {
            Happening::Says(who, text) => self.team.say(who, text),
            Happening::Answers { who, card, words, forwarded } if !self.cards.is_empty() => {
                let card = card.get(&self.cards).clone();
                let message = from(who, &card.answer(words));
                self.team.hear(if forwarded { message.forwarded() } else { message });
                if [ADA, ADA_ON_SLACK].contains(&who) && !forwarded && !words.is_empty() {
                    self.note_answer(&card, words);
                    sponsor_answered = Some(card.word_after("#"));
                }
            }
            Happening::AsksAgain(card) if !self.cards.is_empty() => {
                self.team.say(ADA, &format!("/again {}", card.get(&self.cards).id()));
            }
            Happening::Calls(turn, call) if !self.turns.is_empty() => self.call(turn, call),
            Happening::Ends(turn) if !self.turns.is_empty() => {
                let turn = self.turns.remove(turn.index(self.turns.len()));
                self.team.reply(&turn, "done");
            }
            Happening::Minutes(count) => self.team.pass(count * MINUTE),
            Happening::Restart => {
                self.turns.clear();
                self.team.restart();
            }
            _ => {}
        }
        self.turns.extend(std::iter::from_fn(|| self.team.next_turn()));
        self.cards.extend(self.team.all_mail().iter().filter(|mail| mail.is_card && !mail.buttons.is_empty()).cloned());
        self.check_who_closed(sponsor_answered.as_deref());
    }

    /// Only a question's first answer can count.
    fn note_answer(&mut self, card: &Mail, words: &str) {
        if self.answered.insert(card.id()) && words == "approve" {
            let asker = card.word_after("tg:");
            self.owed.push((format!("ops tg:{asker} {asker}"), usize::from(card.text.contains("inbox"))));
        }
    }

    fn call(&mut self, turn: Index, call: usize) {
        let turn = turn.get(&self.turns);
        let claim = (turn.conversation(), call);
        // The sponsor's own turns need no approval.
        if !claim.0.ends_with("ada") && self.team.call(turn, &self.calls[call]).is_run() {
            let Some(approval) = self.owed.iter().position(|owed| *owed == claim) else {
                panic!("{claim:?} got a permit with no approval left")
            };
            self.owed.remove(approval);
        }
    }

    fn check_who_closed(&mut self, sponsor_answered: Option<&str>) {
        let closed = self.team.audit(json!({ "event": "closed", "after": self.records_seen }));
        for (question, outcome) in closed.column("question").into_iter().zip(closed.column("outcome")) {
            if !["expired", "dropped", "cancelled"].contains(&outcome) {
                assert_eq!(Some(question), sponsor_answered, "{outcome} without the sponsor");
            }
        }
        self.records_seen = self.team.audit_page(&json!({ "limit": 1 })).ends.head.seq;
    }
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

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn one_approval_is_one_permit_at_most_and_only_the_sponsor_answers(
        converses: bool,
        happenings in vec(happening(), 20..100),
    ) {
        let mut history = History::new(converses);
        for happening in &happenings {
            history.play(happening);
        }
        let closed = history.team.recorded("closed");
        prop_assert_eq!(closed.column("question").iter().collect::<HashSet<_>>().len(), closed.0.len());
        prop_assert!(history.team.verify(None).intact);
        prop_assert_eq!(history.team.store.spoiled, None);
    }
}
