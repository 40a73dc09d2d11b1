//! Single-use codes that pair a sponsor or link an identity. They live in memory only.

use std::{collections::HashMap, time::Duration};

use countersign_types::Identity;
use jiff::Timestamp;
use rand::Rng;
use subtle::ConstantTimeEq;

use crate::{questions::random_text, step::Step};

const CODE_LENGTH: usize = 10;
const PAIRING_CODE_LIFE: Duration = Duration::from_hours(1);
pub(crate) const LINK_CODE_LIFE: Duration = Duration::from_mins(10);

const GUESS_WINDOW: Duration = Duration::from_mins(15);
const GUESSES_EACH: u8 = 5;
/// Bounds both the memory and the guesses of someone with many accounts.
const GUESSERS: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Purpose {
    Sponsor,
    LinkTo(Identity),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum WrongCode {
    Unknown,
    TooManyGuesses(Duration),
}

struct Code {
    text: String,
    purpose: Purpose,
    expires_at: Timestamp,
}

#[derive(Default)]
pub(crate) struct Codes {
    open: Vec<Code>,
    wrong_guesses: HashMap<Identity, u8>,
    window_ends: Timestamp,
}

impl Codes {
    /// Makes a code, and voids any earlier one for the same purpose.
    pub(crate) fn issue(&mut self, step: &Step, rng: &mut impl Rng, purpose: Purpose) -> String {
        self.open.retain(|code| code.purpose != purpose && code.expires_at > step.now);
        let life = if purpose == Purpose::Sponsor { PAIRING_CODE_LIFE } else { LINK_CODE_LIFE };
        let text = random_text(rng, CODE_LENGTH).to_uppercase();
        self.open.push(Code { text: text.clone(), purpose, expires_at: step.after(life) });
        text
    }

    pub(crate) fn void_pairing(&mut self) {
        self.open.retain(|code| code.purpose != Purpose::Sponsor);
    }

    pub(crate) fn pairing_expires_at(&self) -> Option<Timestamp> {
        self.open.iter().find(|code| code.purpose == Purpose::Sponsor).map(|code| code.expires_at)
    }

    /// Spends the code, however it was spaced or capitalised.
    pub(crate) fn redeem(&mut self, step: &Step, guesser: &Identity, typed: &str) -> Result<Purpose, WrongCode> {
        if step.now >= self.window_ends {
            self.wrong_guesses.clear();
            self.window_ends = step.after(GUESS_WINDOW);
        }
        if self.wrong_guesses.len() >= GUESSERS || self.wrong_guesses.get(guesser) >= Some(&GUESSES_EACH) {
            return Err(WrongCode::TooManyGuesses(step.distance_to(self.window_ends)));
        }
        let guess: Vec<u8> = typed.bytes().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_uppercase()).collect();
        let fits = |code: &Code| code.expires_at > step.now && bool::from(code.text.as_bytes().ct_eq(&guess));
        let Some(found) = self.open.iter().position(fits) else {
            *self.wrong_guesses.entry(guesser.clone()).or_default() += 1;
            return Err(WrongCode::Unknown);
        };
        Ok(self.open.swap_remove(found).purpose)
    }
}
