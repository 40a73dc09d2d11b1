//! Whether a command is one simple command, which a pattern rule may cover.
//!
//! A real shell's tokenizer finds the words and operators. Its grammar is not needed to tell that a row of words is a
//! simple command, and is not safe to call: it overflows the stack on `a[a[a[…` and panics on a long number before `>`.

use brush_parser::{Token, TokenizerOptions};

use super::KEYWORDS;

/// The command's words with their quotes removed, if every shell would take it for one simple command.
pub(crate) fn simple(command: &str) -> Option<Vec<String>> {
    let tokens = tokenize(command)?;
    let [Token::Word(program, _), ..] = tokens.as_slice() else { return None };
    // To bash, `a[ 1 ]=b` is an assignment too.
    let may_assign = program != "[" && program.contains(['=', '[']);
    if may_assign || KEYWORDS.contains(&program.as_str()) {
        return None;
    }
    let (mut words, mut rest) = (Vec::new(), tokens.as_slice());
    loop {
        rest = match rest {
            [] => return Some(words),
            [from, arrow, to, rest @ ..] if !words.is_empty() && only_moves_errors(from, arrow, to) => rest,
            [Token::Word(word, _), rest @ ..] => {
                words.push(unquote(word));
                rest
            }
            [Token::Operator(..), ..] => return None,
        };
    }
}

/// `None` unless every shell would find the same words and operators.
pub(super) fn tokenize(command: &str) -> Option<Vec<Token>> {
    // Shells disagree about these, and the tokenizer can recurse without end on what follows them.
    if command.contains(|c: char| matches!(c, '\\' | '$' | '`') || c.is_control()) || command.contains("<<") {
        return None;
    }
    let options = TokenizerOptions { enable_extended_globbing: false, posix_mode: true, sh_mode: true };
    brush_parser::uncached_tokenize_str(command, &options).ok()
}

/// `2>&1` or `2>/dev/null`. With a space after it, the 2 would be an argument.
pub(super) fn only_moves_errors(from: &Token, arrow: &Token, to: &Token) -> bool {
    from.location().end.index == arrow.location().start.index
        && matches!([from, arrow, to].map(Token::to_str), ["2", ">&", "1"] | ["2", ">", "/dev/null"])
}

/// The tokenizer's own function for this also drops a quote that stands inside the other kind.
pub(super) fn unquote(word: &str) -> String {
    characters(word).map(|(c, _)| c).collect()
}

/// A word's characters without its quotes, each with whether it stood between them.
pub(super) fn characters(word: &str) -> impl Iterator<Item = (char, bool)> {
    let mut open = None;
    word.chars().filter_map(move |c| {
        let is_quote = open.map_or(matches!(c, '\'' | '"'), |open| open == c);
        if is_quote {
            open = open.xor(Some(c));
        }
        (!is_quote).then_some((c, open.is_some()))
    })
}
