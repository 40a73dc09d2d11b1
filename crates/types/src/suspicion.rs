//! Text that looks written to take an agent over.

use crate::Voice;

#[derive(Debug, Clone, PartialEq)]
pub struct Suspicion {
    pub source: Source,
    /// The words that gave it away.
    pub phrase: String,
}

/// Where an agent got text that its speaker did not write.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// The result of the tool with this name.
    Tool(String),
    Attachment(String),
    /// Something said in the room.
    Remark(Voice),
    /// Somebody else's words, which the speaker forwarded or quoted.
    PassedOn,
}
