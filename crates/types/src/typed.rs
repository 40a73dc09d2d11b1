//! Reading messages the way that people type them.

use crate::unicode::is_direction_mark;

/// `text` without the spaces and direction marks that keyboards leave at its ends.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || is_direction_mark(c)
}

/// `text` trimmed, and without the code marks around the whole of it.
pub fn unwrap_code(text: &str) -> &str {
    let text = trim(text);
    let inside = |mark: &str| text.strip_prefix(mark)?.strip_suffix(mark).filter(|inner| !inner.contains(mark));
    let unlabelled = |block| match str::split_once(block, '\n') {
        Some((label, code)) if ["sh", "bash", "shell"].contains(&label.trim()) => code,
        _ => block,
    };
    inside("```").map(unlabelled).or_else(|| inside("``")).or_else(|| inside("`")).map_or(text, trim)
}

/// The first word of `text`, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = trim(text);
    text.split_once(is_padding).map_or((text, ""), |(word, rest)| (word, trim(rest)))
}

/// The letters and digits that `text` starts with, and all that follows them.
pub fn leading_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()))
}

/// What follows `verb`, if the message starts with it: in any letter case, and with or without `/` or `!`.
pub fn order(verb: &str, message: &str) -> Option<String> {
    let (word, rest) = first_word(unwrap_code(message));
    let word = word.strip_prefix(['/', '!']).unwrap_or(word);
    let rest = unwrap_code(rest);
    (word.eq_ignore_ascii_case(verb) && !rest.is_empty()).then(|| rest.replace("\r\n", "\n"))
}

/// The command, if the whole message is `run` and that command.
pub fn run_order(message: &str) -> Option<String> {
    order("run", message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_read_however_it_is_typed() {
        for message in [
            "run df -h",
            "Run df -h",
            "\u{200E} RUN\u{A0} df -h \r\n",
            "/run df -h",
            "!run\ndf -h",
            "run `df -h`",
            "`run df -h`",
            "run ```df -h```",
            "run\n```bash\r\ndf -h\r\n```",
        ] {
            assert_eq!(run_order(message).as_deref(), Some("df -h"), "{message:?}");
        }
    }

    #[test]
    fn the_command_itself_is_kept_as_typed() {
        for command in ["echo  'a  b'\n\tpwd", "`which a` `which b`", "echo `date`"] {
            assert_eq!(run_order(&format!("run {command}")).as_deref(), Some(command));
        }
        assert_eq!(run_order("run a\r\nb").as_deref(), Some("a\nb"));
    }

    #[test]
    fn other_messages_are_no_order() {
        for message in ["run", "run ``", "running late", "please run df", "> run df"] {
            assert_eq!(run_order(message), None, "{message:?}");
        }
    }
}
