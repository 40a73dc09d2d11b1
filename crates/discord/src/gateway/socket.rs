//! One WebSocket to Discord's gateway, kept alive by heartbeats.
//!
//! It is never closed with a close frame. Codes 1000 and 1001 would end the session, and a dropped socket leaves it
//! resumable, at shutdown too.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use serenity::constants::{GATEWAY_VERSION, Opcode};
use tokio::{
    net::TcpStream,
    time::{Instant, sleep_until, timeout},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, protocol::WebSocketConfig},
};
use url::Url;

use super::end::End;

const HELLO_TIMEOUT: Duration = Duration::from_secs(20);
const READ_BUFFER: usize = 16 * 1024;

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;

#[derive(Debug, Deserialize)]
pub(super) struct Frame {
    op: Opcode,
    d: Option<Box<RawValue>>,
    pub(super) s: Option<u64>,
    t: Option<String>,
}

impl Frame {
    pub(super) fn name(&self) -> &str {
        self.t.as_deref().unwrap_or_default()
    }

    pub(super) fn data(&self) -> &RawValue {
        self.d.as_deref().unwrap_or(RawValue::NULL)
    }
}

#[derive(Deserialize)]
struct Hello {
    heartbeat_interval: std::num::NonZeroU32,
}

pub(super) struct Socket {
    stream: Stream,
    interval: Duration,
    next_beat: Instant,
    awaiting_ack: bool,
    /// The number of the last event received, which each heartbeat repeats.
    seq: Option<u64>,
}

impl Socket {
    /// Connects and waits for Discord's greeting.
    pub(super) async fn open(url: &str, seq: Option<u64>) -> Result<Self, End> {
        let mut url = Url::parse(url).map_err(|_| End::interrupted("Discord named a gateway that is not a URL"))?;
        url.set_query(Some(&format!("v={GATEWAY_VERSION}&encoding=json")));
        let greeted = timeout(HELLO_TIMEOUT, async {
            let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER);
            let (mut stream, _) = connect_async_with_config(url.as_str(), Some(config), true).await?;
            let hello = serde_json::from_str::<Hello>(read(&mut stream).await?.data().get());
            let hello = hello.map_err(|_| End::interrupted("Discord's gateway did not begin with its greeting"))?;
            let interval = Duration::from_millis(hello.heartbeat_interval.get().into());
            let next_beat = Instant::now() + interval.mul_f64(rand::random());
            Ok(Self { stream, interval, next_beat, awaiting_ack: false, seq })
        });
        greeted.await.map_err(|_| End::interrupted("Discord's gateway did not answer in time"))?
    }

    pub(super) async fn send(&mut self, op: Opcode, data: impl Serialize) -> Result<(), End> {
        let frame = json!({ "op": op, "d": data }).to_string();
        Ok(self.stream.send(Message::text(frame)).await?)
    }

    /// The next event.
    pub(super) async fn dispatch(&mut self) -> Result<Frame, End> {
        loop {
            let frame = tokio::select! {
                frame = read(&mut self.stream) => frame?,
                () = sleep_until(self.next_beat) => {
                    if self.awaiting_ack {
                        return Err(End::interrupted("Discord stopped answering heartbeats"));
                    }
                    self.awaiting_ack = true;
                    self.beat().await?;
                    continue;
                }
            };
            match frame.op {
                Opcode::Dispatch => {
                    self.seq = frame.s.or(self.seq);
                    return Ok(frame);
                }
                Opcode::Heartbeat => self.send(Opcode::Heartbeat, self.seq).await?,
                Opcode::HeartbeatAck => self.awaiting_ack = false,
                Opcode::InvalidSession if frame.data().get() != "true" => return Err(End::SessionOver),
                Opcode::InvalidSession | Opcode::Reconnect => {
                    return Err(End::interrupted("Discord asked for a new connection"));
                }
                _ => {}
            }
        }
    }

    /// Keeps the heartbeat going, without reading, until `ready`.
    pub(super) async fn idle_until<T>(&mut self, ready: impl Future<Output = T>) -> Result<T, End> {
        let mut ready = std::pin::pin!(ready);
        loop {
            tokio::select! {
                biased;
                value = &mut ready => return Ok(value),
                () = sleep_until(self.next_beat) => {
                    // An acknowledgement may be among what has not been read.
                    self.awaiting_ack = false;
                    self.beat().await?;
                }
            }
        }
    }

    async fn beat(&mut self) -> Result<(), End> {
        self.next_beat = Instant::now() + self.interval;
        self.send(Opcode::Heartbeat, self.seq).await
    }
}

async fn read(stream: &mut Stream) -> Result<Frame, End> {
    loop {
        match stream.next().await.transpose()? {
            Some(Message::Text(text)) => match serde_json::from_str(&text) {
                Ok(frame) => return Ok(frame),
                Err(error) => tracing::warn!(%error, "a frame from Discord could not be read and is skipped"),
            },
            Some(Message::Close(Some(close))) => return Err(End::closed_with(close.code.into())),
            Some(Message::Close(None)) | None => return Err(End::interrupted("Discord closed the connection")),
            Some(_) => {}
        }
    }
}
