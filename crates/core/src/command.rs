//! Recognises what people say to the gateway itself.

use countersign_types::typed::{first_word, leading_word, unwrap_code};

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub(crate) enum Command {
    #[strum(serialize = "help", serialize = "start")]
    Help,
    New,
    Stop,
    Status,
    Whoami,
    Agent,
    Pair,
    Link,
    Unlink,
    Pending,
    Again,
    Rules,
    Allow,
    Revoke,
    Usage,
    People,
    Role,
}

impl Command {
    /// The command and its arguments. Anything else that starts with `/` is left to the agent.
    pub(crate) fn parse(text: &str) -> Option<(Self, &str)> {
        let text = unwrap_code(text);
        if after_stop_word(text).is_some_and(|rest| rest.chars().all(|c| ".!。！ ".contains(c))) {
            return Some((Self::Stop, ""));
        }
        let (word, arguments) = first_word(text);
        Some((word.strip_prefix(['/', '!'])?.parse().ok()?, arguments))
    }
}

pub(crate) fn begins_with_stop_word(text: &str) -> bool {
    after_stop_word(unwrap_code(text)).is_some()
}

fn after_stop_word(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['/', '!']).unwrap_or(text);
    let (word, rest) = leading_word(text);
    ["stop", "wait", "cancel"].iter().any(|stop| word.eq_ignore_ascii_case(stop)).then_some(rest)
}
