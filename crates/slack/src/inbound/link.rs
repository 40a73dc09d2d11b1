//! One WebSocket to Slack.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    net::TcpStream,
    sync::mpsc,
    time::{Instant, sleep_until, timeout},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{self, Message, protocol::WebSocketConfig},
};

use crate::{api::Api, failure::Failure, wire::Payload};

/// After this much silence Slack is pinged, and after as much again the connection is given up.
const QUIET: Duration = Duration::from_secs(15);
const READ_BUFFER: usize = 16 * 1024;

pub(super) struct Envelope {
    pub(super) id: String,
    pub(super) payload: Payload,
    /// Leads back to the connection that the envelope came by.
    pub(super) acknowledgements: mpsc::UnboundedSender<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    r#type: String,
    envelope_id: Option<String>,
    payload: Value,
    reason: String,
    num_connections: usize,
}

pub(super) struct Link {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    acknowledgements: mpsc::UnboundedSender<String>,
    to_acknowledge: mpsc::UnboundedReceiver<String>,
    deadline: Instant,
    pinged: bool,
}

impl Link {
    /// Also returns how many connections the app now has.
    pub(super) async fn open(api: &Api, app_token: &SecretString) -> Result<(Self, usize), Failure> {
        let address = api.socket_address(app_token).await?;
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER);
        let connected = timeout(QUIET, connect_async_with_config(address.expose_secret(), Some(config), true)).await;
        let (socket, _) = connected.map_err(|_| lost("it did not open in time"))?.map_err(|error| broken(&error))?;
        let (acknowledgements, to_acknowledge) = mpsc::unbounded_channel();
        let mut link =
            Self { socket, acknowledgements, to_acknowledge, deadline: Instant::now() + QUIET, pinged: false };
        match timeout(QUIET, link.next_frame()).await.map_err(|_| lost("Slack did not say hello"))?? {
            frame if frame.r#type == "hello" => Ok((link, frame.num_connections)),
            frame => Err(lost(format_args!("it began with {} {}", frame.r#type, frame.reason))),
        }
    }

    /// Passes envelopes on until Slack gives notice that this connection is to end, and returns its reason.
    pub(super) async fn relay(&mut self, envelopes: &mpsc::Sender<Envelope>) -> Result<String, Failure> {
        loop {
            let frame = self.next_frame().await?;
            if let Some(id) = frame.envelope_id {
                let payload = Payload::or_skip(serde_json::from_value(frame.payload));
                envelopes.send(Envelope { id, payload, acknowledgements: self.acknowledgements.clone() }).await.ok();
            } else if frame.r#type == "disconnect" {
                return Ok(frame.reason);
            }
        }
    }

    /// Sends acknowledgements and pings while it waits.
    async fn next_frame(&mut self) -> Result<Frame, Failure> {
        loop {
            let outgoing = tokio::select! {
                biased;
                Some(id) = self.to_acknowledge.recv() => Message::text(json!({ "envelope_id": id }).to_string()),
                incoming = self.socket.next() => {
                    (self.deadline, self.pinged) = (Instant::now() + QUIET, false);
                    match incoming.transpose().map_err(|error| broken(&error))? {
                        Some(Message::Text(text)) => return Ok(serde_json::from_str(&text).unwrap_or_default()),
                        Some(Message::Close(_)) | None => return Err(lost("Slack closed it")),
                        Some(_) => continue,
                    }
                }
                () = sleep_until(self.deadline) => {
                    if self.pinged {
                        return Err(lost("it went silent"));
                    }
                    (self.deadline, self.pinged) = (Instant::now() + QUIET, true);
                    Message::Ping(bytes::Bytes::new())
                }
            };
            let sent = timeout(QUIET, self.socket.send(outgoing)).await.map_err(|_| lost("it takes nothing more"))?;
            sent.map_err(|error| broken(&error))?;
        }
    }
}

fn broken(error: &tungstenite::Error) -> Failure {
    match error {
        // These may quote the address, and with it the ticket.
        tungstenite::Error::Url(_) | tungstenite::Error::HttpFormat(_) => lost("its address is of no use"),
        other => lost(other),
    }
}

fn lost(why: impl std::fmt::Display) -> Failure {
    Failure::Passing(format!("no connection to Slack: {why}"))
}
