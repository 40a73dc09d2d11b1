//! One workspace, driven through a store, a platform and an agent that fail on demand.

#![expect(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic here is how a test fails")]

mod commits;
mod disk;
mod harness;
mod outages;
mod outbox;
mod panics;
mod platform;
mod status;
mod stopping;
