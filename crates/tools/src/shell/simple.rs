//! Whether a command is one simple command, which a pattern rule may cover.

use brush_parser::{
    ParserOptions, Token,
    ast::{Command, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind as Kind, IoFileRedirectTarget, IoRedirect},
};

use super::{KEYWORDS, is_assignment};

/// The command's words with their quotes removed, if every shell would take it for one simple command.
pub(crate) fn simple(command: &str) -> Option<Vec<String>> {
    // Shells and parsers disagree about these, and a parser can recurse without end on what follows them.
    if command.contains(|c: char| matches!(c, '\\' | '$' | '`') || c.is_control()) || command.contains("<<") {
        return None;
    }
    let options =
        ParserOptions { enable_extended_globbing: false, posix_mode: true, sh_mode: true, ..ParserOptions::default() };
    let tokens = brush_parser::uncached_tokenize_str(command, &options.tokenizer_options()).ok()?;
    // With no keyword at the start and no operator but a redirect's, there is nothing to nest.
    let first = tokens.first()?.to_str();
    let is_flat = |token: &Token| matches!(token, Token::Word(..)) || matches!(token.to_str(), ">" | ">&");
    if KEYWORDS.contains(&first) || is_assignment(first) || !tokens.iter().all(is_flat) {
        return None;
    }

    let program = brush_parser::parse_tokens(&tokens, &options).ok()?;
    let [list] = program.complete_commands.as_slice() else { return None };
    let [item] = list.0.as_slice() else { return None };
    let [Command::Simple(parsed)] = item.0.first.seq.as_slice() else { return None };
    let name = parsed.word_or_name.as_ref().filter(|_| parsed.prefix.is_none())?;
    let mut words = vec![unquote(&name.value)];
    for item in parsed.suffix.iter().flat_map(|suffix| &suffix.0) {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => words.push(unquote(&word.value)),
            Item::IoRedirect(redirect) if only_moves_errors(redirect) => {}
            Item::IoRedirect(_) | Item::ProcessSubstitution(..) => return None,
        }
    }
    Some(words)
}

/// `2>&1` or `2>/dev/null`.
fn only_moves_errors(redirect: &IoRedirect) -> bool {
    match redirect {
        IoRedirect::File(Some(2), Kind::DuplicateOutput, IoFileRedirectTarget::Duplicate(to)) => to.value == "1",
        IoRedirect::File(Some(2), Kind::Write, IoFileRedirectTarget::Filename(to)) => to.value == "/dev/null",
        _ => false,
    }
}

/// The parser's own function for this also drops a quote that stands inside the other kind.
fn unquote(word: &str) -> String {
    let mut open = None;
    let is_kept = |c: &char| {
        let is_quote = open.map_or(matches!(c, '\'' | '"'), |open| open == *c);
        if is_quote {
            open = open.xor(Some(*c));
        }
        !is_quote
    };
    word.chars().filter(is_kept).collect()
}
