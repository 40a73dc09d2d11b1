//! The channel's state, which the connection and the intake each have a part in.

use std::{
    fmt::Display,
    sync::{Mutex, PoisonError},
};

use countersign_channel::{Backoff, ChannelState, Inbox};

use crate::rest::Failure;

#[derive(Debug)]
struct Parts {
    connection: ChannelState,
    catching_up: bool,
    stall: Option<String>,
}

impl Parts {
    fn state(&self) -> ChannelState {
        match (&self.connection, &self.stall) {
            (_, Some(reason)) => ChannelState::Retrying { reason: reason.clone() },
            (ChannelState::Connected { .. }, None) if self.catching_up => ChannelState::Connecting,
            (connection, None) => connection.clone(),
        }
    }
}

pub(crate) struct Status<'a> {
    inbox: &'a dyn Inbox,
    parts: Mutex<Parts>,
}

impl<'a> Status<'a> {
    pub(crate) fn connecting(inbox: &'a dyn Inbox) -> Self {
        inbox.report(ChannelState::Connecting);
        Self {
            inbox,
            parts: Mutex::new(Parts { connection: ChannelState::Connecting, catching_up: false, stall: None }),
        }
    }

    pub(crate) fn connection(&self, state: ChannelState) {
        self.change(|parts| parts.connection = state);
    }

    /// A new session does not count as connected until it has caught up.
    pub(crate) fn catching_up(&self, catching_up: bool) {
        self.change(|parts| parts.catching_up = catching_up);
    }

    /// Tries until it works, showing meanwhile why it does not.
    pub(crate) async fn insist<T, E: Display, F: Future<Output = Result<T, E>>>(&self, attempt: impl Fn() -> F) -> T {
        let mut backoff = None;
        loop {
            match attempt().await.map_err(|error| error.to_string()) {
                Ok(done) => {
                    if backoff.is_some() {
                        self.change(|parts| parts.stall = None);
                    }
                    return done;
                }
                Err(reason) => self.change(|parts| parts.stall = Some(reason)),
            }
            backoff.get_or_insert_with(Backoff::default).wait().await;
        }
    }

    /// Asks until Discord gives its final answer.
    pub(crate) async fn settle<T, F>(&self, ask: impl Fn() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        self.insist(|| async {
            match ask().await {
                Err(passing) if !passing.is_final() => Err(passing),
                answer => Ok(answer),
            }
        })
        .await
    }

    fn change(&self, change: impl FnOnce(&mut Parts)) {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let before = parts.state();
        change(&mut parts);
        let after = parts.state();
        if after != before {
            self.inbox.report(after);
        }
    }
}
