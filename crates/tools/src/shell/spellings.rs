//! The paths that one word may stand for.

use std::{borrow::Cow, fs, iter, path::Path};

use glob::{MatchOptions, Pattern};

use crate::{layout::Layout, paths::Resolved};

/// How many folder entries the wildcards of one command may be tried on. The sandbox stands behind the rest.
const MAX_ENTRIES: usize = 20_000;
/// No file's name is longer.
const MAX_NAME_BYTES: usize = 255;
const AS_A_SHELL_DOES: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// The word itself, and the paths inside it, as in `--file=path`, `-fpath`, `@path` or `open('path')`.
pub(super) fn paths_in(word: &str) -> Vec<&str> {
    let word = word.strip_prefix("file://").unwrap_or(word);
    if word.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphanumeric())) {
        return Vec::new();
    }
    let value = word.split_once('=').map(|(_, value)| value);
    let attached = word.strip_prefix('-').and_then(|rest| rest.get(1..)).filter(|rest| rest.contains('/'));
    let pieces = word.split(|c: char| c.is_whitespace() || "\"'(),:;<=>@[]|".contains(c));
    let pieces = pieces.filter(|piece| piece.contains('/') && !piece.starts_with("//"));
    let inner = value.into_iter().chain(word.strip_prefix('@')).chain(attached).chain(pieces);
    iter::once(word).chain(inner.filter(|inner| *inner != word)).filter(|path| !path.is_empty()).collect()
}

/// Fills in the variables whose value is known, where a path starts with one.
pub(super) fn expand_start<'a>(path: &'a str, layout: &Layout) -> Cow<'a, str> {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    match start {
        "$HOME" | "${HOME}" => format!("{}/{rest}", layout.home).into(),
        "$PWD" | "${PWD}" | "~+" => format!("./{rest}").into(),
        _ => layout.expand_tilde(path),
    }
}

/// Expands wildcards and braces, with one allowance of work for a whole command.
pub(super) struct Expander {
    entries_left: usize,
}

impl Expander {
    pub(super) fn new() -> Self {
        Self { entries_left: MAX_ENTRIES }
    }

    /// What `pattern` matches, starting from `folder`.
    pub(super) fn matches(&mut self, folder: &Resolved, pattern: &str) -> Vec<Resolved> {
        alternatives(pattern).iter().flat_map(|pattern| self.match_wildcards(folder, pattern)).collect()
    }

    fn match_wildcards(&mut self, folder: &Resolved, pattern: &str) -> Vec<Resolved> {
        let mut found = vec![folder.clone()];
        for name in Path::new(pattern) {
            let Some(left) = self.entries_left.checked_sub(found.len()).filter(|_| !found.is_empty()) else {
                return Vec::new();
            };
            self.entries_left = left;
            found = match name.to_str().and_then(wildcard) {
                Some(wildcard) => found.iter().flat_map(|folder| self.entries(folder, &wildcard)).collect(),
                None => found.iter().map(|folder| folder.join(name)).collect(),
            };
        }
        // A shell passes on only what exists, unless the word had braces alone.
        found.retain(|found| found.exists() || !pattern.contains(['*', '?', '[']));
        found
    }

    fn entries(&mut self, folder: &Resolved, wildcard: &Pattern) -> Vec<Resolved> {
        let entries = fs::read_dir(&folder.path).into_iter().flatten().flatten().take(self.entries_left);
        let names = entries.inspect(|_| self.entries_left -= 1).map(|entry| entry.file_name());
        let matching = names.filter(|name| wildcard.matches_with(&name.to_string_lossy(), AS_A_SHELL_DOES));
        matching.map(|name| folder.join(name)).collect()
    }
}

fn wildcard(name: &str) -> Option<Pattern> {
    if !name.contains(['*', '?', '[']) || name.len() > MAX_NAME_BYTES {
        return None;
    }
    // To `sh`, several stars mean what one does.
    let mut letters: Vec<_> = name.chars().collect();
    letters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    Pattern::new(&String::from_iter(letters).replace("[^", "[!")).ok()
}

/// What bash makes of the first `{a,b}` in a word.
fn alternatives(word: &str) -> Vec<String> {
    let braces = word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    match braces {
        Some((before, (choices, after))) if choices.contains(',') && word.len() <= MAX_NAME_BYTES => {
            choices.split(',').map(|choice| [before, choice, after].concat()).collect()
        }
        _ => vec![word.into()],
    }
}
