//! The short ids that people type.

use std::fmt;

use compact_str::CompactString;
use rand::{Rng, seq::IndexedRandom};
use serde::{Deserialize, Serialize};

/// Without `0`, `1`, `i`, `l` and `o`, which are easily taken for each other.
const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";
const SHORTEST: usize = 4;
const LONGEST: usize = 12;
/// This many taken ids in a row mean that the space is crowded.
const DRAWS_AT_ONE_LENGTH: usize = 6;

/// A letter, then letters and at least one digit, so that no word or number is an id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct QuestionId(CompactString);

impl QuestionId {
    pub(crate) fn parse(word: &str) -> Option<Self> {
        let lower =
            (SHORTEST..=LONGEST).contains(&word.len()).then(|| CompactString::new(word).to_ascii_lowercase())?;
        let shaped = lower.starts_with(char::is_alphabetic) && lower.contains(char::is_numeric);
        (shaped && lower.bytes().all(|byte| ALPHABET.contains(&byte))).then_some(Self(lower))
    }

    pub(crate) fn draw(rng: &mut impl Rng, mut is_taken: impl FnMut(&Self) -> bool) -> Self {
        let mut taken = 0;
        loop {
            match Self::parse(&random_text(rng, LONGEST.min(SHORTEST + taken / DRAWS_AT_ONE_LENGTH))) {
                Some(id) if is_taken(&id) => taken += 1,
                Some(id) => return id,
                None => {}
            }
        }
    }
}

impl fmt::Display for QuestionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

pub(crate) fn random_text(rng: &mut impl Rng, length: usize) -> String {
    (0..length).filter_map(|_| ALPHABET.choose(rng)).map(|&byte| char::from(byte)).collect()
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn ids_are_four_characters_until_those_are_crowded() {
        let mut rng = StdRng::seed_from_u64(1);
        assert!((0..1000).all(|_| QuestionId::draw(&mut rng, |_| false).0.len() == 4));
        assert_eq!(QuestionId::draw(&mut rng, |id| id.0.len() == 4).0.len(), 5);
    }

    #[test]
    fn no_word_or_number_is_an_id() {
        for word in ["team", "2468", "24th", "2e34", "k7m", "k0mq", "k7mé"] {
            assert_eq!(QuestionId::parse(word), None, "{word}");
        }
    }
}
