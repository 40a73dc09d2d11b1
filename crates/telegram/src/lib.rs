//! The Telegram adapter: long polling or a webhook in, messages with entities out.
//!
//! teloxide supplies the requests. Results and updates are read into this crate's own small models, which
//! take only what is needed and survive what a newer Bot API adds.

mod adapter;
mod api;
mod checkup;
mod ids;
mod inbound;
mod markup;
mod poll;
mod receive;
mod send;
mod settings;
mod update;
mod webhook;

pub use adapter::Telegram;
pub use settings::Settings;
