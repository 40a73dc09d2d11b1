//! A team around one workspace. Only this module and the simulation build events, settings and described calls.

mod agent;
mod background;
mod backup;
mod calls;
mod log;
mod mail;
mod message;
mod requests;
mod setup;
mod store;
mod team;

use std::time::Duration;

pub(crate) use self::{
    agent::{Decision, Turn},
    background::{list_routines, remove_routine, run_routine, save_routine, start_task},
    calls::{Call, app, edit, fetch, message, paint, patch, read, reading, shell, staffing, unconnected},
    log::Log,
    mail::{Mail, Mails},
    message::{Message, from},
    setup::{Setup, setup},
    store::Store,
    team::Team,
};

// Each of these is a person's identity, and also the name of their direct chat.

/// The sponsor.
pub(crate) const ADA: &str = "tg:ada";
pub(crate) const ADA_ON_SLACK: &str = "slack:ada";
pub(crate) const ADA_ON_HOOK: &str = "hook:ada";
pub(crate) const ADA_ON_CALLBACK: &str = "callback:ada";
/// A teammate.
pub(crate) const SAM: &str = "tg:sam";
pub(crate) const SAM_ON_HOOK: &str = "hook:sam";
pub(crate) const SAM_ON_CALLBACK: &str = "callback:sam";
/// Another teammate.
pub(crate) const KIM: &str = "tg:kim";
pub(crate) const KIM_ON_HOOK: &str = "hook:kim";
/// A guest.
pub(crate) const GUS: &str = "tg:gus";
/// A stranger.
pub(crate) const EVE: &str = "tg:eve";

/// A room on `tg`.
pub(crate) const ROOM: &str = "tg:lobby";

pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const MINUTE: Duration = Duration::from_mins(1);
pub(crate) const HOUR: Duration = Duration::from_hours(1);
pub(crate) const DAY: Duration = Duration::from_hours(24);

/// A second less.
pub(crate) fn nearly(time: Duration) -> Duration {
    time.saturating_sub(SECOND)
}
