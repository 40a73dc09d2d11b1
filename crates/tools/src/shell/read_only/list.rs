//! Holds one program's arguments against `list.txt`, which explains its own notation.

use std::sync::LazyLock;

use super::{Reads, Word};

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let joined = include_str!("list.txt").replace("\n ", " ");
    let lines = joined.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'));
    let words = |text: &str| text.split_whitespace().map(String::from).collect();
    lines.map(|(starts, terms)| Entry { starts: starts.split('|').map(words).collect(), terms: words(terms) }).collect()
});

struct Entry {
    starts: Vec<Vec<String>>,
    terms: Vec<String>,
}

/// What an option leaves to be read.
#[derive(PartialEq)]
enum Leaves {
    Nothing,
    /// The next word is its value.
    Value,
}

pub(super) fn reads(words: &[Word]) -> Option<Reads> {
    let (program, arguments) = words.split_first()?;
    let arguments = if program.text == "git" { past_git_options(arguments) } else { arguments };
    let fits = |entry: &&Entry| {
        let mut rests = entry.starts.iter().filter_map(|start| {
            let (named, rest) = arguments.split_at_checked(start.len().checked_sub(1)?)?;
            [program].into_iter().chain(named).map(|word| &word.text).eq(start).then_some(rest)
        });
        rests.any(|rest| entry.has("anything") || entry.understands(rest))
    };
    let entry = ENTRIES.iter().find(fits)?;
    // The guard follows wildcards only so far, and leaves the rest to the sandbox.
    Some(if entry.has("confined") || words.iter().any(|word| word.expands) {
        Reads::IfConfined
    } else if entry.has("descends") {
        Reads::IfNothingIsHiddenBelow
    } else {
        Reads::Anywhere
    })
}

fn past_git_options(mut words: &[Word]) -> &[Word] {
    loop {
        words = match words {
            [option, rest @ ..] if option.text == "--no-pager" => rest,
            [option, folder, rest @ ..] if option.text == "-C" && !folder.expands => rest,
            _ => return words,
        };
    }
}

impl Entry {
    fn has(&self, term: &str) -> bool {
        self.terms.iter().any(|listed| listed == term)
    }

    fn understands(&self, arguments: &[Word]) -> bool {
        // A wildcard could bring in more operands, or a file that is named like an option.
        let is_tame = |word: &Word| self.has("files") && !word.text.starts_with(['-', '*', '?', '[', '{']);
        arguments.iter().all(|word| !word.expands || is_tame(word))
            && self.operands(arguments).is_some_and(|operands| self.takes(&operands))
    }

    /// `None` if an option is not understood.
    fn operands<'a>(&self, arguments: &'a [Word]) -> Option<Vec<&'a str>> {
        let mut words = arguments.iter().map(|word| word.text.as_str());
        let mut operands = Vec::new();
        while let Some(word) = words.next() {
            if !is_option(word) {
                operands.push(word);
            } else if !operands.is_empty() && !self.has("files") {
                // Some systems would take it for one more operand, which may name a file to write.
                return None;
            } else if word != "--" && self.option(word)? == Leaves::Value {
                // Were the list wrong about this, an option would slip by as the value.
                if words.next().is_some_and(|value| is_option(value) && !is_number(value.trim_start_matches('-'))) {
                    return None;
                }
            } else if word == "--" && !self.has("files") {
                return None;
            }
        }
        Some(operands)
    }

    fn option(&self, word: &str) -> Option<Leaves> {
        if word.starts_with("--") || self.has("words") {
            return match word.split_once('=') {
                Some((name, _)) => self.with_value(name, true),
                None if self.has(word) => Some(Leaves::Nothing),
                None => self.with_value(word, false),
            };
        }
        let mut letters = word.strip_prefix('-')?.chars();
        if self.has("-NUMBER") && is_number(letters.as_str()) {
            return Some(Leaves::Nothing);
        }
        while let Some(letter) = letters.next() {
            if !self.is_switch(letter) {
                return self.with_value(&format!("-{letter}"), !letters.as_str().is_empty());
            }
        }
        Some(Leaves::Nothing)
    }

    fn is_switch(&self, letter: char) -> bool {
        let runs = self.terms.iter().filter(|term| *term != "-NUMBER").filter_map(|term| term.strip_prefix('-'));
        runs.filter(|run| run.chars().all(char::is_alphanumeric)).any(|run| run.contains(letter))
    }

    fn with_value(&self, name: &str, joined: bool) -> Option<Leaves> {
        if self.has(&format!("{name}=")) {
            Some(if joined { Leaves::Nothing } else { Leaves::Value })
        } else {
            self.has(&format!("{name}?")).then_some(Leaves::Nothing)
        }
    }

    fn takes(&self, operands: &[&str]) -> bool {
        match operands {
            [] => true,
            [script, ..] if self.has("ranges") => script.split(';').all(prints_lines),
            [format] if self.has("format") => format.starts_with('+'),
            [_] if self.has("file") => true,
            _ => self.has("files"),
        }
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `12p` or `12,40p`, to `sed`.
fn prints_lines(script: &str) -> bool {
    script.trim().strip_suffix('p').is_some_and(|range| range.splitn(2, ',').all(is_number))
}
