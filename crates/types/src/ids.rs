//! Ids whose type says what they name, so that two kinds cannot be swapped.

use std::{fmt, num::ParseIntError, str::FromStr};

use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize};

macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(CompactString);

        impl $name {
            pub fn new(id: impl fmt::Display) -> Self {
                Self(id.to_compact_string())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

text_ids! {
    /// An agent's key in the workspace file.
    AgentName,
    /// A channel's key in the workspace file.
    ChannelName,
    /// A person's key in the workspace file, or the identity under which they were admitted from chat.
    PersonId,
    /// A routine's name, in lower case.
    RoutineName,
    /// A platform's id for an account.
    UserId,
    /// A platform's id for a group or channel.
    RoomId,
    /// A platform's id for a thread or topic.
    ThreadId,
    /// Names one message within a whole channel. Only its adapter reads it, and packs in the scope it needs.
    MessageId,
}

/// Names one outbound message. It has at most 17 digits, and stays the same through retries and restarts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DeliveryId(pub u64);

impl fmt::Display for DeliveryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names a task or one run of a routine, written `t12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TaskId(pub u64);

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

impl FromStr for TaskId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches(['#', 't', 'T']).parse().map(Self)
    }
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for TaskId {
    type Error = ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
