//! One of the bot's messages, as a person sees it.

use std::{fmt, ops::Deref, time::Instant};

use bytes::Bytes;
use countersign_types::UserId;

use crate::Handle;

/// A message in its present state. It dereferences to its [`Look`].
#[derive(Debug, Clone)]
pub struct Seen {
    pub handle: Handle,
    /// The platform's id of the message that it is shown as a reply to.
    pub reply_to: Option<String>,
    pub look: Look,
    /// How it looked before each edit, oldest first.
    pub earlier: Vec<Look>,
    pub arrived: Instant,
    /// When it arrived or was last edited.
    pub changed: Instant,
}

/// What the platform's client draws.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Look {
    /// Every word, code blocks included, with markup applied and escapes undone.
    pub text: String,
    /// The contents of each code block.
    pub code: Vec<String>,
    /// Each stretch of `text` that has a style.
    pub styled: Vec<(Style, String)>,
    pub buttons: Vec<SeenButton>,
    pub files: Vec<File>,
    pub pings: Vec<Ping>,
    /// The addresses that the platform fetched for a preview.
    pub previews: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Style {
    Bold,
    Italic,
    Strike,
    /// Within a line.
    Code,
    Quote,
    /// Leads to this address, whether it was marked up or the platform spotted it.
    Link(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SeenButton {
    pub label: String,
    pub payload: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub bytes: Bytes,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ping {
    Person(UserId),
    /// Everyone, a role, or a name that could be anybody's, as it was written.
    Others(String),
}

impl Look {
    pub fn says(&self, words: &str) -> bool {
        self.text.contains(words)
    }

    pub fn button(&self, label: &str) -> Option<&SeenButton> {
        self.buttons.iter().find(|button| button.label == label)
    }

    /// The `#id` that a card's buttons answer.
    pub fn question(&self) -> &str {
        let id =
            self.buttons.iter().find_map(|button| button.payload.split(' ').next().filter(|id| id.starts_with('#')));
        id.unwrap_or_else(|| panic!("this is not an open card: {}", self.text))
    }

    pub fn has_style(&self, style: &Style, words: &str) -> bool {
        self.styled.iter().any(|(its_style, stretch)| its_style == style && stretch == words)
    }
}

impl Deref for Seen {
    type Target = Look;

    fn deref(&self) -> &Look {
        &self.look
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} #{}] {:.1000}", self.handle.spot, self.handle.id, self.text.replace('\n', "\n    "))?;
        self.buttons.iter().try_for_each(|button| write!(f, " [{} → {}]", button.label, button.payload))?;
        self.files.iter().try_for_each(|file| write!(f, " <{}, {} bytes>", file.name, file.bytes.len()))?;
        if self.earlier.is_empty() { Ok(()) } else { f.write_str(" (edited)") }
    }
}
