//! Socket Mode's connections.

use std::collections::{HashMap, HashSet, VecDeque};

use axum::{
    extract::{
        Query, State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::{APP, Shared, TICKET_PREFIX};

const MOST_CONNECTIONS: usize = 10;

/// A frame, and for an envelope its id and who waits for the acknowledgement.
type Outgoing = (Value, Option<(String, oneshot::Sender<()>)>);

#[derive(Default)]
pub(super) struct Sockets {
    /// Each is good for one connection.
    tickets: HashSet<String>,
    /// The next to get an envelope is first.
    open: VecDeque<mpsc::UnboundedSender<Outgoing>>,
    pub(super) opened: usize,
    serial: usize,
}

impl Sockets {
    pub(super) fn new_ticket(&mut self) -> String {
        self.serial += 1;
        let ticket = format!("{TICKET_PREFIX}{}", self.serial);
        self.tickets.insert(ticket.clone());
        ticket
    }

    /// The result fails as soon as no acknowledgement can come.
    pub(super) fn send_envelope(&mut self, payload: &Value, retry: usize) -> oneshot::Receiver<()> {
        self.serial += 1;
        let (id, (acknowledge, acknowledged)) = (format!("envelope-{}", self.serial), oneshot::channel());
        let mut envelope = json!({ "envelope_id": id, "payload": payload, "accepts_response_payload": false });
        envelope["type"] = match payload["type"].as_str() {
            Some("event_callback") => {
                envelope["retry_attempt"] = retry.into();
                "events_api".into()
            }
            Some(_) => "interactive".into(),
            None => "slash_commands".into(),
        };
        if self.count() > 0 {
            self.open.rotate_left(1);
            self.open[0].send((envelope, Some((id, acknowledge)))).ok();
        }
        acknowledged
    }

    pub(super) fn send_to_all(&mut self, frame: &Value) {
        self.open.retain(|socket| socket.send((frame.clone(), None)).is_ok());
    }

    pub(super) fn close_all(&mut self) {
        self.open.clear();
    }

    pub(super) fn count(&mut self) -> usize {
        self.open.retain(|socket| !socket.is_closed());
        self.open.len()
    }
}

pub(super) async fn upgrade(
    State(shared): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let mut sockets = shared.courier.sockets();
    if !query.get("ticket").is_some_and(|ticket| sockets.tickets.remove(ticket)) {
        shared.stage.violations.add("a socket was opened without a fresh ticket");
        return StatusCode::FORBIDDEN.into_response();
    }
    drop(sockets);
    upgrade.on_upgrade(move |socket| async move { drop(serve(&shared, socket).await) })
}

async fn serve(shared: &Shared, mut socket: WebSocket) -> Result<(), axum::Error> {
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    {
        let mut sockets = shared.courier.sockets();
        let connections = sockets.count() + 1;
        if connections > MOST_CONNECTIONS {
            // Slack drops connections that have stopped answering, and the oldest stands in for those.
            sockets.open.pop_front();
        }
        let hello = json!({ "type": "hello", "num_connections": connections, "connection_info": { "app_id": APP } });
        sender.send((hello, None)).ok();
        sockets.open.push_back(sender);
        sockets.opened += 1;
    }
    let mut awaited = HashMap::new();
    loop {
        tokio::select! {
            next = outgoing.recv() => {
                let Some((frame, envelope)) = next else { return socket.send(Message::Close(None)).await };
                awaited.extend(envelope);
                socket.send(Message::text(frame.to_string())).await?;
            }
            incoming = socket.recv() => match incoming.transpose()? {
                Some(Message::Text(text)) => {
                    let frame: Value = serde_json::from_str(&text).unwrap_or_default();
                    match frame["envelope_id"].as_str().and_then(|id| awaited.remove(id)) {
                        Some(acknowledge) => acknowledge.send(()).unwrap_or_default(),
                        None => shared.stage.violations.add(format!("this acknowledges nothing on its socket: {text}")),
                    }
                }
                Some(Message::Close(_)) | None => return Ok(()),
                Some(_) => {}
            },
        }
    }
}
