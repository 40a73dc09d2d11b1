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

mod approvals;

use countersign_testkit::program::Plan;

fn plan() -> Plan {
    Plan::new(env!("CARGO_BIN_EXE_countersign"))
}
