//! The Discord adapter.
//!
//! `gateway` keeps a session with Discord and passes its events to `inbound`, which stores them in order, together
//! with how far it has read. `outbound` renders and sends. Both ask `directory` what an id stands for, and every
//! request goes through `rest`.

mod adapter;
mod checkup;
mod directory;
mod files;
mod gateway;
mod inbound;
mod members;
mod menu;
mod outbound;
mod rest;
mod settings;
mod status;
mod wire;

pub use adapter::Discord;
pub use settings::Settings;
