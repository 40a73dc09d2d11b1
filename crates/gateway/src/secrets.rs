//! Removes the gateway's own secrets from whatever passes through it.

use std::{
    collections::HashMap,
    fmt,
    sync::{Mutex, PoisonError, RwLock},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError, MatchKind};
use bytes::Bytes;
use countersign_types::REDACTED;
use secrecy::{ExposeSecret, SecretString};

/// Anything shorter would be found in ordinary words, and removing it there would give it away.
const SHORTEST: usize = 8;
/// How many of an owner's replaced secrets are still removed. Work under way may yet repeat one.
const RETIRED_KEPT: usize = 32;

pub struct Secrets {
    first: Vec<SecretString>,
    /// By owner, newest first.
    learned: Mutex<HashMap<String, Vec<SecretString>>>,
    finder: RwLock<AhoCorasick>,
}

impl Secrets {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a SecretString>) -> Result<Self, BuildError> {
        let first: Vec<_> = secrets.into_iter().cloned().collect();
        Ok(Self { finder: finder(&first)?.into(), learned: Mutex::default(), first })
    }

    /// Says which secrets `owner` has from now on.
    pub fn learn(&self, owner: &str, mut live: Vec<SecretString>) {
        let mut learned = self.learned.lock().unwrap_or_else(PoisonError::into_inner);
        let mut retired = learned.remove(owner).unwrap_or_default();
        retired.retain(|old| live.iter().all(|new| new.expose_secret() != old.expose_secret()));
        live.extend(retired.into_iter().take(RETIRED_KEPT));
        if live.is_empty() {
            return;
        }
        learned.insert(owner.into(), live);
        match finder(learned.values().flatten().chain(&self.first)) {
            Ok(finder) => *self.finder.write().unwrap_or_else(PoisonError::into_inner) = finder,
            Err(error) => tracing::error!(%error, "there are too many secrets to look for the new ones"),
        }
    }

    pub fn scrub(&self, text: &mut String) {
        let finder = self.finder.read().unwrap_or_else(PoisonError::into_inner);
        if finder.is_match(text.as_str()) {
            *text = finder.replace_all(text, &vec![REDACTED; finder.patterns_len()]);
        }
    }

    pub(crate) fn scrub_bytes(&self, bytes: &mut Bytes) {
        let finder = self.finder.read().unwrap_or_else(PoisonError::into_inner);
        if finder.is_match(&bytes[..]) {
            *bytes = finder.replace_all_bytes(bytes, &vec![REDACTED; finder.patterns_len()]).into();
        }
    }
}

/// Not a DFA, which takes megabytes for a few tokens of the length that OAuth servers issue.
fn finder<'a>(secrets: impl IntoIterator<Item = &'a SecretString>) -> Result<AhoCorasick, BuildError> {
    let patterns = secrets.into_iter().map(ExposeSecret::expose_secret).filter(|secret| secret.len() >= SHORTEST);
    let kind = Some(AhoCorasickKind::ContiguousNFA);
    AhoCorasick::builder().kind(kind).match_kind(MatchKind::LeftmostLongest).build(patterns)
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
