//! The gateway's own prose, which keeps its words apart from everyone else's.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::UserId;

/// A run of spans. Adapters escape every one; none is ever parsed as markup.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(pub Vec<Span>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    /// The gateway's words. They may hold line breaks.
    Plain(String),
    Strong(String),
    /// An id or something to type, on one line.
    Code(String),
    /// Somebody else's words: shown on one line, set apart, and unable to format, link or mention.
    Foreign(String),
    /// Shown exactly, on lines of its own, with hidden characters made visible.
    Verbatim(String),
    /// Notifies one person on the chat's own channel. Nothing else in a message notifies anyone.
    Mention {
        name: String,
        user: UserId,
    },
}

impl Text {
    pub fn plain(self, words: impl Into<String>) -> Self {
        self.with(Span::Plain(words.into()))
    }

    pub fn strong(self, words: impl Into<String>) -> Self {
        self.with(Span::Strong(words.into()))
    }

    pub fn code(self, code: impl Into<String>) -> Self {
        self.with(Span::Code(code.into()))
    }

    pub fn foreign(self, words: impl Into<String>) -> Self {
        self.with(Span::Foreign(words.into()))
    }

    pub fn verbatim(self, text: impl Into<String>) -> Self {
        self.with(Span::Verbatim(text.into()))
    }

    pub fn mention(self, name: impl Into<String>, user: UserId) -> Self {
        self.with(Span::Mention { name: name.into(), user })
    }

    pub fn then(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(words: T) -> Self {
        Self::default().plain(words)
    }
}

/// `text` as a Markdown code block whose fence nothing inside can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

/// A duration in words, to the nearest whole unit that suits its size.
pub fn spelled(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= 2 * size).unwrap_or((1, "second"));
    match seconds.saturating_add(size / 2) / size {
        60 if unit == "minute" => "1 hour".into(),
        60 if unit == "second" => "1 minute".into(),
        1 => format!("1 {unit}"),
        count => format!("{count} {unit}s"),
    }
}
