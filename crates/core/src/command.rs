//! Recognises what people say to the gateway itself.

use countersign_types::typed::{first_word, leading_word, unwrap_code};

/// In the order of `/help` and of the platforms' menus.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, strum::EnumString, strum::EnumIter, strum::IntoStaticStr)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub(crate) enum Command {
    #[strum(to_string = "help", serialize = "start")]
    Help,
    Status,
    Stop,
    New,
    Whoami,
    Agent,
    Link,
    Unlink,
    Pair,
    // This and the rest are a sponsor's.
    Pending,
    Again,
    Rules,
    Allow,
    Revoke,
    Tasks,
    Routines,
    Disconnect,
    Usage,
    People,
    Role,
    Away,
    Pause,
    Resume,
}

impl Command {
    pub(crate) fn is_for_sponsors(self) -> bool {
        self >= Self::Pending
    }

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
