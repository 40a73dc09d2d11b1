//! One connection to the gateway.

use std::{collections::VecDeque, time::Duration};

use axum::{
    extract::{
        Path, RawQuery, State, WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};

use super::{
    Shared,
    sessions::{Out, Outlet},
};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(41_250);
const HEARTBEAT_DEADLINE: Duration = Duration::from_mins(1);
const LARGEST_FRAME: usize = 4096;
const FRAMES_A_MINUTE: usize = 120;

pub(super) async fn upgrade(
    State(shared): State<Shared>,
    Path(door): Path<String>,
    RawQuery(query): RawQuery,
    upgrade: WebSocketUpgrade,
) -> Response {
    if query.as_deref() != Some("v=10&encoding=json") {
        shared.stage.violations.add(format!("a socket was opened with the query {query:?}"));
        return StatusCode::BAD_REQUEST.into_response();
    }
    upgrade.on_upgrade(move |socket| serve(shared, door, socket))
}

async fn serve(shared: Shared, door: String, mut socket: WebSocket) {
    let (outlet, mut outgoing) = mpsc::unbounded_channel();
    outlet.send(Out::op(10, json!({ "heartbeat_interval": HEARTBEAT_INTERVAL.as_millis() }))).ok();
    let mut connection = Connection { shared, door, outlet, last_heartbeat: Instant::now(), recent: VecDeque::new() };
    let code = loop {
        tokio::select! {
            biased;
            Some(out) = outgoing.recv() => {
                let (message, is_last) = match out {
                    Out::Frame(frame) => (Message::text(frame), false),
                    Out::Close(code) => (Message::Close(Some(CloseFrame { code, reason: "".into() })), true),
                };
                if socket.send(message).await.is_err() || is_last {
                    break None;
                }
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(frame))) => {
                    if let Err(answer) = connection.take(&frame) {
                        connection.outlet.send(answer).ok();
                    }
                }
                Some(Ok(Message::Close(close))) => break Some(close.map_or(1000, |close| close.code)),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => break None,
            },
            () = sleep_until(connection.last_heartbeat + HEARTBEAT_DEADLINE) => {
                connection.shared.world().sessions.missed_heartbeats += 1;
                connection.outlet.send(Out::Close(4000)).ok();
            }
        }
    };
    connection.shared.world().disconnect(&connection.outlet, code);
}

struct Connection {
    shared: Shared,
    /// New sessions and resumes have different addresses.
    door: String,
    outlet: Outlet,
    last_heartbeat: Instant,
    /// When each frame of the last minute came.
    recent: VecDeque<Instant>,
}

impl Connection {
    /// The error is what to send instead of going on as asked.
    fn take(&mut self, text: &str) -> Result<(), Out> {
        self.recent.retain(|at| at.elapsed() < Duration::from_mins(1));
        self.recent.push_back(Instant::now());
        let violation = |code, what: &str| {
            self.shared.stage.violations.add(format!("the gateway was sent {what}"));
            Out::Close(code)
        };
        if self.recent.len() > FRAMES_A_MINUTE {
            return Err(violation(4008, "too many frames"));
        }
        let frame = serde_json::from_str::<Value>(text).ok().filter(|_| text.len() <= LARGEST_FRAME);
        let frame = frame.ok_or_else(|| violation(4002, "a frame that is too large or not JSON"))?;
        let (data, mut world) = (&frame["d"], self.shared.world());
        match (frame["op"].as_u64(), self.door.as_str()) {
            (Some(1), _) if data.is_null() || data.is_u64() => {
                self.last_heartbeat = Instant::now();
                world.sessions.heartbeats += 1;
                self.outlet.send(Out::Frame(json!({ "op": 11 }).to_string())).ok();
                Ok(())
            }
            (Some(2 | 6), _) if world.sessions.is_authenticated(&self.outlet) => Err(violation(4005, "a second login")),
            (Some(2), "new") => world.identify(data, &self.outlet),
            (Some(6), "resume") => world.resume(data, &self.outlet),
            (op, door) => Err(violation(4001, &format!("op {op:?} at the address for `{door}`"))),
        }
    }
}
