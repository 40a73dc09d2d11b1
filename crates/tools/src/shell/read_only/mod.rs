//! Whether a command plainly only reads: each program in it is on a fixed list, and every argument is understood.

mod list;
#[cfg(test)]
mod tests;

use brush_parser::Token;

use super::simple::{characters, only_moves_errors, tokenize, unquote};

/// Nothing longer is plain.
const LONGEST: usize = 4096;

/// How far a command that only reads can be trusted to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reads {
    /// Its words do not show all that it may reach: a repository's configuration can make Git run anything.
    IfConfined,
    /// It may read whole folders.
    IfNothingIsHiddenBelow,
    Anywhere,
}

struct Word {
    /// With quotes removed.
    text: String,
    /// The shell may put several words in its place.
    expands: bool,
}

/// Takes pipelines and lists, with no redirect but to discard output or join errors to it.
pub(crate) fn read_only(command: &str) -> Option<Reads> {
    let tokens = tokenize(Some(command).filter(|command| command.len() <= LONGEST)?)?;
    // The tokenizer drops a comment, which not every shell takes for one.
    if tokens.last()?.location().end.index < command.trim_end().chars().count() {
        return None;
    }
    let joins = |token: &Token| matches!(token, Token::Operator(text, _) if ["|", "&&", "||", ";"].contains(&&**text));
    tokens.split(joins).try_fold(Reads::Anywhere, |so_far, part| Some(so_far.min(list::reads(&words(part)?)?)))
}

fn words(mut tokens: &[Token]) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    loop {
        tokens = match tokens {
            [] => return Some(words),
            [from, arrow, to, rest @ ..] if only_moves_errors(from, arrow, to) => rest,
            // The number may be a descriptor or an argument.
            [Token::Word(word, _), Token::Operator(..), ..] if list::is_number(word) => return None,
            [Token::Operator(arrow, _), to, rest @ ..] if arrow == ">" && to.to_str() == "/dev/null" => rest,
            [Token::Word(word, _), rest @ ..] => {
                words.push(Word { text: unquote(word), expands: expands(word) });
                rest
            }
            [Token::Operator(..), ..] => return None,
        };
    }
}

fn expands(word: &str) -> bool {
    characters(word).any(|(c, quoted)| !quoted && matches!(c, '*' | '?' | '[' | '{'))
}
