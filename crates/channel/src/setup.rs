//! How an adapter is made from a workspace file.

use std::path::PathBuf;

use countersign_types::ChannelName;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::Adapter;

/// An adapter that a workspace file can name.
pub trait Platform: Adapter + Sized {
    /// The channel's `kind` in the file.
    const KIND: &str;
    /// The keys of `Settings` that hold secrets. Each arrives resolved to a string that is not empty.
    const SECRETS: &[&str];
    /// Keys and their usual environment variables. With all of them set, the channel starts without a file.
    const VARIABLES: &[(&str, &str)];
    /// The steps by which a newcomer gets what those variables hold.
    const GUIDE: &str = "";
    /// Whether the platform has a team whose full members `members_are` can admit.
    const HAS_TEAM: bool;

    /// The channel's keys, apart from those that every channel has. Unknown ones must be refused.
    type Settings: DeserializeOwned + JsonSchema;

    /// Touches neither the network nor the disk.
    fn new(site: Site, settings: Self::Settings) -> Result<Self, BadSetting>;

    /// Refuses what cannot be an account's id here, saying where to find the real one.
    fn check_user_id(id: &str) -> Result<(), &'static str>;

    /// The same, for a room's id.
    fn check_room_id(id: &str) -> Result<(), &'static str>;
}

/// What the gateway tells every adapter.
#[derive(Debug, Clone)]
pub struct Site {
    pub name: ChannelName,
    /// `members_are` is set, so each sender's `team_member` must be looked up.
    pub admits_members: bool,
    /// The largest request body that `hook` may read, attachments aside.
    pub body_limit: usize,
    pub attachment_limit: u64,
    /// A folder for files that arrive inside a request. The gateway creates and prunes it.
    pub spool: PathBuf,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{problem}")]
pub struct BadSetting {
    pub key: &'static str,
    pub problem: String,
    pub fix: String,
}

impl BadSetting {
    pub fn new(key: &'static str, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { key, problem: problem.into(), fix: fix.into() }
    }
}
