//! Reading a shell command without running it.
//!
//! [`simple`] and [`read_only`] are strict, since they let a command run unasked. [`survey`] is generous, since what it
//! finds can only stop a command or show more of it; it also takes any text, which no real parser does.

mod lexer;
mod network;
mod programs;
mod read_only;
mod simple;
mod spellings;
mod survey;
mod writers;

pub(crate) use network::is_outbound;
pub(crate) use read_only::{Reads, read_only};
pub(crate) use simple::simple;
pub(crate) use survey::survey;

/// Words that open or close a compound command, when they come first.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "!", "{", "}", "[[", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if",
    "select", "then", "time", "until", "while",
];

/// A longer folder is not put in front of each of many paths, which would take quadratic time.
const MAX_FOLDER_BYTES: usize = 256;

/// Whether a list of names, separated by spaces, has this one.
fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `NAME=value`, or bash's `NAME+=value`.
fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        let name = name.strip_suffix('+').unwrap_or(name);
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
