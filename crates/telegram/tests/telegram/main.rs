//! The adapter against the emulated Bot API.

#![expect(clippy::indexing_slicing, clippy::unwrap_used, reason = "a panic here is how a test fails")]

mod emulator;
mod hook;
mod polls;
mod reading;
mod recordings;
mod sending;
mod settings;

use std::sync::Arc;

use countersign_telegram::Telegram;
use countersign_testkit::{Rig, conformance, telegram::TelegramEmulator};
use serde_json::{Value, json};

conformance!(polling, Telegram, TelegramEmulator::polling);
conformance!(webhook, Telegram, TelegramEmulator::webhook);

/// An emulator, and a rig that has not started.
fn idle(mode: fn() -> TelegramEmulator) -> (Arc<TelegramEmulator>, Rig) {
    let telegram = Arc::new(mode());
    (Arc::clone(&telegram), Rig::new::<Telegram>(telegram))
}

async fn connected(mode: fn() -> TelegramEmulator) -> (Arc<TelegramEmulator>, Rig) {
    let telegram = Arc::new(mode());
    (Arc::clone(&telegram), Rig::connected::<Telegram>(telegram).await)
}

fn error(code: u16, description: &str) -> Value {
    json!({"ok": false, "error_code": code, "description": description})
}
