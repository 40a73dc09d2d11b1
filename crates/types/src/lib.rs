//! The words that every part of Countersign shares: ids, messages, cards and actions.

mod action;
mod call;
mod chat;
mod digest;
mod ids;
mod inbound;
mod outbound;
pub mod review;
mod sealed;
mod spec;
mod suspicion;
mod text;
mod turn;
pub mod typed;
pub mod unicode;
pub mod written;

pub use action::{Action, Change, REDACTED, Script};
pub use call::{Access, Clearance, Described, Effect, Exit, ShellReading, ToolCall, ToolOutput, Touch, Zone};
pub use chat::{Chat, Identity, MalformedIdentity, Membership, Place, WEB};
pub use digest::Digest;
pub use ids::{AgentName, ChannelName, DeliveryId, MessageId, PersonId, RoomId, RoutineName, TaskId, ThreadId, UserId};
pub use inbound::{Arrival, Attachment, Author, Filing, Incoming, Provenance, Quoted, Sender, Unheard};
pub use outbound::{
    Button, Card, Content, Delivered, Delivery, Field, MenuItem, Outgoing, Parcel, StoredFile, Tone, Verbatim,
};
pub use sealed::Sealed;
pub use spec::ToolSpec;
pub use suspicion::{Source, Suspicion};
pub use text::{Span, Text, fenced, spelled};
pub use turn::{Memory, Outcome, Prompt, Remark, Resolution, Speaker, Voice, WriteResult};
