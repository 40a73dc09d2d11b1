//! The built program, driven from outside.

#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a panic here is how a test fails"
)]

/// Runs each `async fn(Via)` on every kind of channel.
macro_rules! on_every_channel {
    ($($case:ident),* $(,)?) => {$(
        on!($case: telegram_polling TelegramPolling, telegram_webhook TelegramWebhook, discord Discord,
            slack_socket SlackSocket, slack_events SlackEvents, reply_only ReplyOnly, callback Callback);
    )*};
}

/// Like `on_every_channel`, without the webhooks.
macro_rules! on_every_platform {
    ($($case:ident),* $(,)?) => {$(
        on!($case: telegram_polling TelegramPolling, telegram_webhook TelegramWebhook, discord Discord,
            slack_socket SlackSocket, slack_events SlackEvents);
    )*};
}

macro_rules! on {
    ($case:ident: $($name:ident $via:ident),*) => {
        mod $case {$(
            #[tokio::test]
            async fn $name() {
                super::$case(countersign_testkit::program::Via::$via).await;
            }
        )*}
    };
}

mod accounts;
mod acp;
mod admin;
mod agents;
mod approvals;
mod apps;
mod audit;
mod away;
mod backup;
mod callbacks;
mod cards;
mod classify;
mod console;
mod durability;
mod files;
mod first_start;
mod health;
mod menus;
mod mistakes;
mod model;
mod nodes;
mod output;
mod outside;
mod people;
mod reload;
mod rooms;
mod routines;
mod secrets;
mod setup;
mod telemetry;
mod webhook;
mod webhook_refusals;
mod workspaces;

use countersign_testkit::program::{Plan, Team};

/// A command that makes the file `started`, and ends when the test makes the file `go` or removes the folder.
const SLOW: &str = "touch started; while [ -e started ] && [ ! -e go ]; do sleep 0.02; done";

fn plan() -> Plan {
    Plan::new(env!("CARGO_BIN_EXE_countersign"))
}

/// How each closed question ended, by the audit log.
async fn outcomes(team: &Team) -> Vec<serde_json::Value> {
    team.program.audit("event=closed").await.into_iter().map(|record| record["outcome"].clone()).collect()
}
