//! The instructions and notes that an agent is briefed with.

use std::{
    fmt,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::{Turn, framing};

const PAPER_BYTES: u64 = 64 * 1024;

/// The files that an agent reads afresh for each turn.
pub struct Papers {
    pub instructions: PathBuf,
    pub notes: Option<PathBuf>,
    /// Takes the gateway's secrets out of text that has not come through the gateway.
    pub scrub: Box<dyn Fn(&mut String) + Send + Sync>,
}

impl Papers {
    pub(crate) fn briefing(&self, turn: &Turn) -> String {
        let mut parts = vec![framing::briefing(turn)];
        parts.extend(
            [&turn.instructions, &self.read(&self.instructions)]
                .into_iter()
                .filter_map(|text| framing::instructions(text)),
        );
        if let Some(path) = self.notes.as_ref().filter(|_| turn.speaker.clearance.notes) {
            let introduction = format!(
                "You keep private notes for your sponsor in the file {}, and see them only in this chat. When you \
                 learn something that will matter later, add it there with your file tools. They now hold",
                json!(path.to_string_lossy())
            );
            parts.push(framing::quoted(&introduction, &self.read(path)));
        }
        parts.join("\n")
    }

    fn read(&self, path: &Path) -> String {
        let bytes = read_plain_file(path).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                tracing::warn!(path = %path.display(), %error, "the agent goes without this file");
            }
            Vec::new()
        });
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        (self.scrub)(&mut text);
        text
    }
}

/// The file is small and local, so reading it here takes less time than handing it to another thread would.
fn read_plain_file(path: &Path) -> io::Result<Vec<u8>> {
    // A link could lead to what the agent must not see, and a pipe would never end.
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(PAPER_BYTES).read_to_end(&mut bytes)? as u64 == PAPER_BYTES {
        tracing::warn!(path = %path.display(), "the agent reads only the first {PAPER_BYTES} bytes of this file");
    }
    Ok(bytes)
}

impl fmt::Debug for Papers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { instructions, notes, .. } = self;
        f.debug_struct("Papers").field("instructions", instructions).field("notes", notes).finish_non_exhaustive()
    }
}
