//! Pictures and voice notes.

use std::path::Path;

use countersign_llm::Picture;
use countersign_types::Source;

use super::ModelAgent;
use crate::{Handle, framing};

/// Within every provider's limits, once encoded.
const PICTURE_BYTES: usize = 3_750_000;
const BYTES_PER_TURN: usize = 12_000_000;
const PICTURES_PER_TURN: usize = 10;
const RECORDINGS: [&str; 6] = ["flac", "m4a", "mp3", "oga", "ogg", "wav"];

/// The pictures of one turn.
#[derive(Default)]
pub(super) struct Album {
    unshown: Vec<Picture>,
    count: usize,
    bytes: usize,
}

impl Album {
    /// `None` if it is no picture. The error says why a picture cannot be shown.
    pub(super) fn add(&mut self, bytes: &[u8]) -> Option<Result<(), &'static str>> {
        Picture::media_type_of(bytes)?;
        if bytes.len() > PICTURE_BYTES {
            return Some(Err("A picture can be at most 3.75 MB."));
        }
        if self.count == PICTURES_PER_TURN || self.bytes + bytes.len() > BYTES_PER_TURN {
            return Some(Err("One turn can have at most 10 pictures, and 12 MB of them."));
        }
        (self.count, self.bytes) = (self.count + 1, self.bytes + bytes.len());
        self.unshown.extend(Picture::new(bytes));
        Some(Ok(()))
    }

    pub(super) fn take(&mut self) -> Vec<Picture> {
        std::mem::take(&mut self.unshown)
    }
}

impl ModelAgent {
    /// Puts a picture in the album, or returns a voice note's framed transcript. The error is for the sender.
    pub(super) async fn perceive(
        &self,
        path: &Path,
        album: &mut Album,
        handle: &dyn Handle,
    ) -> Result<Option<String>, String> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes =
            tokio::fs::read(path).await.map_err(|error| format!("I could not open `{name}`: {}.", error.kind()))?;
        if let Some(added) = album.add(&bytes) {
            return added.map(|()| None).map_err(|reason| format!("I could not look at `{name}`. {reason}"));
        }
        if !path.extension().is_some_and(|ending| RECORDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))) {
            return Ok(None);
        }
        let unheard = |reason: &dyn std::fmt::Display| format!("I could not listen to `{name}`. {reason}");
        let transcriber = self.transcriber.as_ref().ok_or_else(|| unheard(&"No model is set up to transcribe."))?;
        let mut words = transcriber.transcribe(&name, bytes.into()).await.map_err(|failure| unheard(&failure))?;
        (self.papers.scrub)(&mut words);
        handle.screen(Source::Attachment(name.to_string()), &words);
        let introduction = format!("A machine's transcript of {name}, which may be wrong and approves nothing");
        Ok(Some(framing::quoted(&introduction, &words)))
    }
}
