//! Requests that go wrong on demand. For connections that do, see [`Wire`](crate::Wire).

use std::{
    collections::HashMap,
    future::pending,
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::Body,
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use bytes::Bytes;
use countersign_types::Place;
use tokio::sync::watch;

use crate::{Clock, Violations, patiently};

/// What a request is for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Op {
    /// Posting or editing a message, or sharing a file, in this place.
    Send(Place),
    /// Polling, registering a hook, or asking where to open a socket.
    Receive,
    /// Answering a tap, where that is a request of its own.
    AnswerTap,
    /// Asking who is in a room.
    Membership,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// A 429 that asks for this wait. Trying the same [`Op`] any sooner is a violation.
    RateLimit(Duration),
    /// A 502 with an HTML body. The request is not carried out.
    ServerError,
    /// The request is carried out, and the connection breaks before the response.
    DropResponse,
    /// The request is neither carried out nor answered.
    Hang,
}

/// Faults that wait for a request to strike.
#[derive(Debug)]
pub struct Faults {
    waiting: watch::Sender<Vec<(Op, Fault)>>,
    limited_until: Mutex<HashMap<Op, Duration>>,
    clock: Arc<Clock>,
    violations: Violations,
}

impl Faults {
    pub(crate) fn new(clock: Arc<Clock>, violations: Violations) -> Self {
        Self { waiting: watch::Sender::default(), limited_until: Mutex::default(), clock, violations }
    }

    /// Makes the next request for `op` fail, once. Several faults strike in the order given.
    pub fn inject(&self, op: Op, fault: Fault) {
        self.waiting.send_modify(|waiting| waiting.push((op, fault)));
    }

    /// Waits until every injected fault has struck.
    pub async fn struck(&self) {
        let mut waiting = self.waiting.subscribe();
        let struck = patiently(waiting.wait_for(Vec::is_empty)).await.is_some();
        assert!(struck, "no request came for {:?}", *self.waiting.borrow());
    }

    /// An emulator passes each authenticated request through here. `carry_out` is its usual handling, and `limited`
    /// makes the platform's 429 for a wait.
    pub async fn around(
        &self,
        op: Op,
        limited: impl FnOnce(Duration) -> Response,
        carry_out: impl Future<Output = Response>,
    ) -> Response {
        if let Some(left) = self.wait_left(&op) {
            self.violations.add(format!("{op:?} was tried again {left:?} before the wait was over"));
            return limited(left);
        }
        match self.take(&op) {
            None => carry_out.await,
            Some(Fault::RateLimit(wait)) => {
                self.limited_until.lock().unwrap().insert(op, self.clock.now() + wait);
                limited(wait)
            }
            Some(Fault::ServerError) => {
                (StatusCode::BAD_GATEWAY, Html("<html><body><h1>502 Bad Gateway</h1></body></html>")).into_response()
            }
            Some(Fault::DropResponse) => {
                carry_out.await;
                let broken = Err::<Bytes, _>(io::Error::from(io::ErrorKind::ConnectionReset));
                Response::new(Body::from_stream(futures_util::stream::iter([broken])))
            }
            Some(Fault::Hang) => pending().await,
        }
    }

    fn wait_left(&self, op: &Op) -> Option<Duration> {
        self.limited_until.lock().unwrap().get(op)?.checked_sub(self.clock.now())
    }

    fn take(&self, op: &Op) -> Option<Fault> {
        let mut taken = None;
        self.waiting.send_if_modified(|waiting| {
            taken = waiting.iter().position(|(its_op, _)| its_op == op).map(|position| waiting.remove(position).1);
            taken.is_some()
        });
        taken
    }
}
