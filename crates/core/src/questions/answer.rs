//! Reads `#k7mq approve`.

use countersign_types::{
    Outcome,
    typed::{first_word, leading_word, trim, unwrap_code},
    unicode::is_direction_mark,
};

use super::QuestionId;

/// A message that starts with something shaped like an id.
pub(crate) struct Answer<'a> {
    pub(crate) id: QuestionId,
    /// Empty for a bare id.
    pub(crate) words: &'a str,
}

impl<'a> Answer<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (id, rest) = leading_word(unwrap_code(text).strip_prefix('#')?.trim_start_matches(is_direction_mark));
        let rest = trim(rest);
        Some(Self { id: QuestionId::parse(id)?, words: trim(rest.strip_prefix([':', '：']).unwrap_or(rest)) })
    }

    /// What the words mean when the question is about an action, and what of them is passed on.
    pub(crate) fn on_action(&self) -> (Outcome, Option<&'a str>) {
        let (word, rest) = leading_word(self.words);
        let is = |expected: &str| word.eq_ignore_ascii_case(expected);
        let alone = ["", ".", "!", "。", "！"].contains(&trim(rest));
        let reason = Some(after_pause(rest)).filter(|reason| !reason.is_empty());
        // A hyphen that joins two words, as in "no-brainer", is no pause.
        let joined = rest.strip_prefix('-').is_some_and(|tail| tail.starts_with(char::is_alphanumeric));
        let pauses = !joined && (trim(rest).is_empty() || trim(rest).starts_with(is_pause));

        if is("approve") && alone {
            (Outcome::Approved, None)
        } else if is("always") && alone {
            (Outcome::AlwaysAllowed, None)
        } else if is("deny") || is("no") && pauses {
            (Outcome::Refused, reason)
        } else {
            (Outcome::Answered, Some(self.words))
        }
    }
}

/// Punctuation that follows a space and touches the next word is that word's own, as in `deny --force is too much`.
fn after_pause(text: &str) -> &str {
    let (word, more) = first_word(text);
    if word.chars().all(is_pause) { more } else { trim(text.trim_start_matches(is_pause)) }
}

fn is_pause(c: char) -> bool {
    ",.;:!-–—…，。；：！、".contains(c)
}
