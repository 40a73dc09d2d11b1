//! What an adapter can find out about its own set-up, without taking or sending a message.

use countersign_types::Chat;
use serde::Serialize;

#[derive(Debug, Clone, Copy, Default)]
pub struct Checkup<'a> {
    pub recipients: &'a [Recipient],
    /// No gateway is known to be receiving, so a check may listen for a rival. It must still acknowledge nothing.
    pub may_listen: bool,
}

/// Someone to whom the bot has to be able to write first.
#[derive(Debug, Clone, PartialEq)]
pub struct Recipient {
    pub name: String,
    pub chat: Chat,
}

impl Recipient {
    pub fn finding(&self, writable: Result<(), String>) -> Finding {
        let Self { name, chat } = self;
        match writable {
            Ok(()) => Finding::ok(format_args!("{name} can be written to at {chat}")),
            Err(why) => Finding::fault(format_args!("{name} cannot be written to at {chat}: {why}")),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Ok,
    /// It works less well than it could.
    Warning,
    Fault,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub grade: Grade,
    /// Whatever is wrong is followed by its fix.
    pub message: String,
}

impl Finding {
    pub fn ok(message: impl std::fmt::Display) -> Self {
        Self { grade: Grade::Ok, message: message.to_string() }
    }

    pub fn warning(message: impl std::fmt::Display) -> Self {
        Self { grade: Grade::Warning, message: message.to_string() }
    }

    pub fn fault(message: impl std::fmt::Display) -> Self {
        Self { grade: Grade::Fault, message: message.to_string() }
    }

    /// For a platform that gave no proper answer.
    pub fn unanswered(failure: impl std::fmt::Display) -> Self {
        Self::fault(format_args!("{failure}. Check the network, any proxy and `api_url`, and try again"))
    }
}
