//! What a chat adapter implements, and what adapters share.
//!
//! An adapter translates one platform and knows nothing of approvals. It implements [`Adapter`], and [`Channel`]
//! adds the pacing and retries that are the same everywhere.

mod adapter;
mod channel;
mod checkup;
pub mod form;
pub mod http;
mod inbox;
mod mention;
mod pace;
pub mod render;
mod retry;
mod setup;
pub mod spool;

pub use adapter::{Adapter, FetchError, SendResult, Stopped, Target, Traits};
pub use channel::Channel;
pub use checkup::{Checkup, Finding, Grade, Recipient};
pub use inbox::{Batch, ChannelState, ExchangeError, Inbox, Marks, NotStored};
pub use mention::without_mentions;
pub use pace::{Pace, Rate};
pub use retry::Backoff;
pub use setup::{BadSetting, Platform, Site};
