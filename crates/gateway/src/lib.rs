//! Drives one workspace: the commit loop, the outbox, turns and recovery. It names no platform.
//!
//! One thread owns the store and the [`Workspace`](countersign_core::Workspace). Everything else is a task that
//! sends it events, and carries out the orders that it releases once they are durable.

mod accounts;
mod admin;
mod at_rest;
pub mod backup;
mod connecting;
mod crews;
mod drain;
pub mod export;
mod extra;
mod files;
mod gate;
mod gateway;
mod health;
mod inbox;
mod ledger;
mod mailbox;
mod outbox;
mod own_tools;
mod progress;
mod reviewer;
mod reviews;
mod running;
mod screening;
mod secrets;
mod tokens;
mod turn;
mod turns;
mod writer;
mod writes;

pub use admin::Admin;
pub use connecting::Callback;
pub use crews::{Crew, Recruit};
pub use files::Folders;
pub use gateway::{Blueprint, Gateway, Observer, OpenStore};
pub use health::Health;
pub use own_tools::own_tool_names;
pub use reviewer::Reviewer;
pub use secrets::Secrets;
pub use writer::{Fault, Neighbourhood};
