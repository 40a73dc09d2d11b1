//! Rendering, pacing and retries, through what the crate exports.

#![expect(clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cards;
mod delivery;
mod markdown;
mod platform;
mod properties;
mod tls;
