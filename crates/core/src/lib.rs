//! Everything that Countersign decides, with no I/O, clock or randomness of its own.
//!
//! A [`Workspace`] takes one [`Event`] and the time. It notes what changed in the [`Records`] that it is lent, and
//! returns [`Order`]s. Its driver commits the changes, and only then carries out the orders.

mod absences;
mod accounts;
pub mod admin;
mod albums;
mod archive;
pub mod audit;
pub mod backup;
mod command;
mod conversations;
mod credentials;
mod days;
mod event;
mod flow;
mod format;
mod gate;
mod history;
mod ignored;
mod marks;
mod observation;
mod own_call;
mod pauses;
mod people;
mod post;
mod questions;
mod review;
mod rooms;
mod roster;
mod routines;
mod routing;
mod schedule;
mod settings;
pub mod sign_in;
mod step;
mod table;
mod tasks;
mod timezone;
mod usage;
mod when;
mod wording;

pub use accounts::{Account, Connection, NotSignedIn, Visit, is_credential};
pub use archive::filed;
pub use conversations::{Conversation, TurnId};
pub use event::{Caller, ConfirmedWrite, Event, Intent, Order, Permit, Receipt, Ticket, TurnEnd, TurnStart, Verdict};
pub use flow::Workspace;
pub use format::UnfitStore;
pub use gate::{Allowances, BadPattern, DenyPattern, GrantId, Pattern, Who};
pub use marks::marks;
pub use observation::{Observation, Observed, Queues};
pub use own_call::{AgentDraft, OwnCall, RoutineDraft};
pub use people::Role;
pub use review::{Objection, Referral, Testimony};
pub use roster::CreatedAgent;
pub use routines::{BadRoutine, RoutineSettings};
pub use schedule::{BadSchedule, Schedule};
pub use settings::{
    AgentSettings, ChannelSettings, Limits, PersonSettings, Review, Settings, Timeouts, TokenCaps, duration,
};
pub use table::Records;
pub use tasks::TaskState;
pub use timezone::{Timezone, UnknownTimezone};
pub use when::{BadMoment, moment};
pub use wording::{SignInPage, menu, objection, reply_follows, signed, time_at_work, turn_over};
