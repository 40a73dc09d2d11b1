//! Removes the gateway's own secrets from whatever passes through it.

use std::fmt;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use bytes::Bytes;
use countersign_types::REDACTED;
use secrecy::{ExposeSecret, SecretString};

/// Anything shorter would be found in ordinary words, and removing it there would give it away.
const SHORTEST: usize = 8;

pub struct Secrets(AhoCorasick);

impl Secrets {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a SecretString>) -> Result<Self, BuildError> {
        let patterns = secrets.into_iter().map(ExposeSecret::expose_secret).filter(|secret| secret.len() >= SHORTEST);
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).map(Self)
    }

    pub fn scrub(&self, text: &mut String) {
        if self.0.is_match(text.as_str()) {
            *text = self.0.replace_all(text, &self.replacements());
        }
    }

    pub(crate) fn scrub_bytes(&self, bytes: &mut Bytes) {
        if self.0.is_match(&bytes[..]) {
            *bytes = self.0.replace_all_bytes(bytes, &self.replacements()).into();
        }
    }

    fn replacements(&self) -> Vec<&'static str> {
        vec![REDACTED; self.0.patterns_len()]
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
