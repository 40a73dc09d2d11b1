//! Platform emulators and the adapter conformance suite. None of this is linked into the product.
//!
//! A test plays people through [`Emulator`], and reads what they see on its [`Screen`]. To test the built
//! program from outside, start at [`program`].
//!
//! To write an emulator:
//! - Make a [`Stage`], and serve the platform's routes with [`Stage::serve`].
//! - Pass each request through [`Faults::around`], and take the time from the stage's [`Clock`].
//! - Refuse what the platform refuses, in its own error shape. If the bot should have known better, also add to the
//!   [`Violations`]. When [`specs::available`], check every request against the specs too.
//! - Work out the [`Look`] of what is accepted, and put it on the [`Screen`].
//! - Implement [`Emulator`], with a constructor for each mode that is a plain `fn() -> Self`, called inside a runtime.
//! - Join the suite with [`conformance!`]. For the platform's own tests, drive the adapter with a [`Rig`].

#![expect(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a panic here is how a test fails"
)]

pub mod components;
pub mod conformance;
pub mod discord;
mod emulator;
mod faults;
mod inbox;
mod logs;
mod loopback;
pub mod model;
pub mod oauth;
pub mod postgres;
pub mod program;
mod rig;
mod screen;
mod seen;
pub mod slack;
pub mod specs;
mod stage;
pub mod telegram;
mod time;

pub use emulator::{Emulator, Handle, Manner, Mention, Say, Spot, Standing};
pub use faults::{Fault, Faults, Op};
pub use inbox::{Commits, Record, RecordingInbox};
pub use loopback::{Loopback, Wire};
pub use rig::Rig;
pub use screen::Screen;
pub use seen::{File, Look, Ping, Seen, SeenButton, Style};
pub use stage::{Served, Stage, Violations};
pub use time::{Clock, eventually, hurry, patiently};
