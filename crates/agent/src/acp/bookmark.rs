//! What the gateway remembers of a conversation. The rest is in the agent's own session.

use countersign_types::{Digest, Memory};
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use crate::{Handle, Turn, framing};

const RECAP_ENTRIES: usize = 12;
const ENTRY_BYTES: usize = 1500;

/// The one entry in the conversation's history.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Bookmark {
    pub(super) session: Option<String>,
    /// Of the briefing that the session was last given.
    pub(super) briefing: Option<Digest>,
    /// The last prompt was cancelled to wait for the sponsor, which the agent may have taken for a refusal.
    pub(super) waited: bool,
    /// The last turn went wrong.
    pub(super) failed: bool,
    /// The start of the latest prompts and replies, for a new session that has to stand in for a lost one.
    latest: Vec<String>,
}

impl Bookmark {
    pub(super) fn of(turn: &Turn) -> Option<Self> {
        serde_json::from_str(turn.history.last()?.get()).ok()
    }

    pub(super) fn save(&self, handle: &dyn Handle) {
        handle.remember(Memory::Replace(to_raw_value(self).into_iter().collect()));
    }

    pub(super) fn note(&mut self, news: &str, reply: &str) {
        for (introduction, text) in [("Earlier, you were told", news), ("You replied", reply)] {
            let start = text.get(..text.floor_char_boundary(ENTRY_BYTES)).filter(|start| !start.is_empty());
            self.latest.extend(start.map(|start| framing::quoted(introduction, start)));
        }
        self.latest.drain(..self.latest.len().saturating_sub(RECAP_ENTRIES));
    }

    pub(super) fn recap(&self) -> String {
        self.latest.join("\n")
    }
}
