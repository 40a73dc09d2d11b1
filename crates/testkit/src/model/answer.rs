//! What a script can have the model do.

use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::Call;

#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub(super) text: String,
    pub(super) calls: Vec<Call>,
    pub(super) status: Option<u16>,
    pub(super) retry_after: Option<u64>,
    pub(super) start: Option<Cue>,
    pub(super) resume: Option<Cue>,
    pub(super) pace: Duration,
    pub(super) cut: bool,
}

impl Answer {
    /// It is streamed a word at a time.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: impl Into<Value>) -> Self {
        Self::default().and_call(tool, arguments)
    }

    pub fn and_call(self, tool: &str, arguments: impl Into<Value>) -> Self {
        self.and_raw_call(tool, arguments.into().to_string())
    }

    /// A call whose arguments are not JSON. Where an API carries arguments as an object, they are a string instead.
    pub fn malformed_call(tool: &str) -> Self {
        Self::default().and_raw_call(tool, r#"{"command": "echo"#.into())
    }

    /// An HTTP error, in the provider's own shape.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self { status: Some(status), ..Self::text(message) }
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Never responds.
    pub fn hang() -> Self {
        Self::default().after(&Cue::default())
    }

    /// Sends nothing until the cue.
    pub fn after(self, cue: &Cue) -> Self {
        Self { start: Some(cue.clone()), ..self }
    }

    /// Holds back the last word of a stream, and all after it, until the cue.
    pub fn pausing_for(self, cue: &Cue) -> Self {
        Self { resume: Some(cue.clone()), ..self }
    }

    /// Waits this long before each event of a stream.
    pub fn slowly(self, pace: Duration) -> Self {
        Self { pace, ..self }
    }

    /// Breaks the connection in place of the last word of a stream, and after any pause.
    pub fn cut(self) -> Self {
        Self { cut: true, ..self }
    }

    fn and_raw_call(mut self, tool: &str, arguments: String) -> Self {
        self.calls.push(Call { id: String::new(), name: tool.into(), arguments });
        self
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split_inclusive(' ')
    }

    pub(super) fn tokens(&self) -> usize {
        (self.text.len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()).div_ceil(4)
    }
}

impl Call {
    pub(super) fn parsed(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| self.arguments.as_str().into())
    }

    /// The arguments in two pieces, since no client may count on getting them in one.
    pub(super) fn halves(&self) -> [&str; 2] {
        self.arguments.split_at(self.arguments.floor_char_boundary(self.arguments.len() / 2)).into()
    }
}

/// The test's signal to an answer that waits.
#[derive(Debug, Clone, Default)]
pub struct Cue(CancellationToken);

impl Cue {
    pub fn give(&self) {
        self.0.cancel();
    }

    pub(super) async fn given(&self) {
        self.0.cancelled().await;
    }
}

/// One answer in one API's words, both whole and as a stream.
pub(super) struct Spoken {
    pub(super) whole: Value,
    /// The events before the text.
    pub(super) opening: Vec<Value>,
    /// One event for each word.
    pub(super) words: Vec<Value>,
    pub(super) closing: Vec<Value>,
}
