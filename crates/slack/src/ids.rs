//! How Slack names messages.

use std::{
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use countersign_types::MessageId;
use serde::Deserialize;

/// A message's time, which is also its id within a channel. The text is kept, since only that names the message.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Ts {
    time: Duration,
    text: String,
}

impl Ts {
    /// So long before now, by this machine's clock.
    pub(crate) fn ago(span: Duration) -> Self {
        Self::at(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()).less(span)
    }

    pub(crate) fn less(&self, span: Duration) -> Self {
        Self::at(self.time.saturating_sub(span))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (seconds, micros) = text.split_once('.')?;
        let time =
            Duration::from_secs(seconds.parse().ok()?).checked_add(Duration::from_micros(micros.parse().ok()?))?;
        Some(Self { time, text: text.into() })
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    fn at(time: Duration) -> Self {
        Self { time, text: format!("{}.{:06}", time.as_secs(), time.subsec_micros()) }
    }
}

impl TryFrom<String> for Ts {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("expected seconds and microseconds")
    }
}

impl fmt::Display for Ts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

pub(crate) fn message_id(channel: &str, ts: impl fmt::Display) -> MessageId {
    MessageId::new(format_args!("{channel}:{ts}"))
}

/// The channel and the `ts` in an id that [`message_id`] made.
pub(crate) fn split_message_id(id: &MessageId) -> Option<(&str, &str)> {
    id.as_str().split_once(':')
}

/// Only the id says so in every kind of event.
pub(crate) fn is_direct(channel: &str) -> bool {
    channel.starts_with('D')
}
