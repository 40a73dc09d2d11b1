//! The connection to one process. No other module names the protocol library's types.

use std::{
    future::ready,
    io,
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering},
    },
};

use agent_client_protocol::{
    Agent, Client, Error, Lines, UntypedMessage, is_connection_terminated, is_incoming_transport_closed,
    on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{
        ConnectionTo, Responder,
        schema::{
            AgentCapabilities, CancelNotification, ContentBlock, ContentChunk, HttpHeader, Implementation,
            InitializeRequest, LoadSessionRequest, McpServer, McpServerHttp, NewSessionRequest, PermissionOptionId,
            PermissionOptionKind, PromptRequest, RequestPermissionOutcome, RequestPermissionRequest,
            RequestPermissionResponse, ResumeSessionRequest, SelectedPermissionOutcome, SessionNotification,
            SessionUpdate, SetSessionModeRequest, StopReason, TextContent,
        },
    },
};
use countersign_tools::{Launched, Process, ProcessOutput};
use futures_util::{SinkExt, Stream, TryStreamExt};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::{
    net::unix::pipe,
    sync::{mpsc, oneshot},
};
use tokio_util::{
    codec::{FramedRead, FramedWrite, LinesCodec},
    task::AbortOnDropHandle,
};

use super::{SERVER, trouble::Trouble};

/// What a process may write from one prompt to the next. The library's queues have no bound of their own.
const ALLOWANCE_BYTES: usize = 64 << 20;
/// A line costs at least this much, since even a short one takes memory and time.
const LEAST_LINE_BYTES: usize = 256;

pub(super) enum Event {
    Said(String),
    /// News of a tool call, as the protocol's JSON.
    Reported(Value),
    /// The agent asks whether it may make this call.
    Asked(Value, Permission),
    /// The prompt has gone wrong, though it will end as if it had not.
    Faltered,
    /// Any other sign of life.
    Stirred,
    Ended(Ending),
}

pub(super) struct Ending {
    pub(super) cut_short: bool,
    pub(super) tokens: u64,
}

/// A request that is answered `cancelled` unless it is granted.
pub(super) struct Permission {
    responder: Option<Box<Responder<RequestPermissionResponse>>>,
    once: Option<PermissionOptionId>,
}

impl Permission {
    /// Any wider leave would stop the agent from asking again.
    pub(super) fn can_be_given_once(&self) -> bool {
        self.once.is_some()
    }

    pub(super) fn give_once(mut self) {
        if let Some(once) = self.once.take() {
            self.answer(RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(once)));
        }
    }

    fn answer(&mut self, outcome: RequestPermissionOutcome) {
        if let Some(responder) = self.responder.take() {
            // A broken connection is reported with the next event.
            responder.respond(RequestPermissionResponse::new(outcome)).ok();
        }
    }
}

impl Drop for Permission {
    fn drop(&mut self) {
        self.answer(RequestPermissionOutcome::Cancelled);
    }
}

/// What a session is opened with, whether it is new or taken up again.
pub(super) struct Opening<'a> {
    pub(super) folder: &'a Path,
    pub(super) tools_url: &'a str,
    pub(super) token: &'a str,
    pub(super) meta: Option<Map<String, Value>>,
}

type Report = Result<Event, Trouble>;

/// Dropping it ends the process.
pub(super) struct Link {
    connection: ConnectionTo<Agent>,
    reporter: mpsc::UnboundedSender<Report>,
    reports: mpsc::UnboundedReceiver<Report>,
    written: Arc<AtomicUsize>,
    capabilities: AgentCapabilities,
    process: Weak<Process>,
    _driver: AbortOnDropHandle<()>,
}

impl Link {
    pub(super) async fn connect(Launched { stdin, stdout, process }: Launched) -> Result<Self, Trouble> {
        let ((reporter, reports), (connected, connection)) = (mpsc::unbounded_channel(), oneshot::channel());
        let (written, owned) = (Arc::default(), Arc::new(process));
        let process = Arc::downgrade(&owned);
        let driver = tokio::spawn(drive(stdin, stdout, owned, Arc::clone(&written), reporter.clone(), connected));
        let driver = AbortOnDropHandle::new(driver);
        let connection: ConnectionTo<Agent> = connection.await.map_err(|_| Trouble::Crashed)?;

        let client = Implementation::new(SERVER, env!("CARGO_PKG_VERSION"));
        let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(client);
        let capabilities = connection.send_request(hello).block_task().await?.agent_capabilities;
        Ok(Self { connection, reporter, reports, written, capabilities, process, _driver: driver })
    }

    /// It is still running, and its sandbox still hides all that it should.
    pub(super) fn is_usable(&self) -> bool {
        self.process.upgrade().is_some_and(|process| !process.has_ended() && !process.is_outdated())
    }

    pub(super) async fn open(&self, opening: &Opening<'_>) -> Result<String, Trouble> {
        let request = NewSessionRequest::new(opening.folder).mcp_servers(self.servers(opening));
        let opened = self.connection.send_request(request.meta(opening.meta.clone())).block_task().await?;
        Ok(opened.session_id.to_string())
    }

    /// Returns `false` if the agent has no way to take a session up again.
    pub(super) async fn reopen(&self, session: &str, opening: &Opening<'_>) -> Result<bool, Trouble> {
        let (session, servers, meta) = (session.to_owned(), self.servers(opening), opening.meta.clone());
        if self.capabilities.session_capabilities.resume.is_some() {
            let request = ResumeSessionRequest::new(session, opening.folder).mcp_servers(servers).meta(meta);
            self.connection.send_request(request).block_task().await?;
        } else if self.capabilities.load_session {
            let request = LoadSessionRequest::new(session, opening.folder).mcp_servers(servers).meta(meta);
            self.connection.send_request(request).block_task().await?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) async fn set_mode(&self, session: &str, mode: &'static str) -> Result<(), Trouble> {
        self.connection.send_request(SetSessionModeRequest::new(session.to_owned(), mode)).block_task().await?;
        Ok(())
    }

    /// The prompt's events follow, up to [`Event::Ended`].
    pub(super) fn prompt(&mut self, session: &str, text: String) -> Result<(), Trouble> {
        // What came before is no part of the reply: the replay of a loaded session, for one.
        while let Ok(report) = self.reports.try_recv() {
            report?;
        }
        self.written.store(0, Ordering::Relaxed);
        let request = PromptRequest::new(session.to_owned(), vec![ContentBlock::Text(TextContent::new(text))]);
        // Untyped, since the library's stable response leaves out the usage that agents report.
        let sent = self.connection.send_request(UntypedMessage::new("session/prompt", request)?);
        let reporter = self.reporter.clone();
        Ok(sent.on_receiving_result(move |response| {
            // The driver knows better why a connection broke.
            if !response.as_ref().is_err_and(is_broken) {
                reporter.send(response.map(|response| Event::Ended(ending(&response))).map_err(Trouble::from)).ok();
            }
            ready(Ok(()))
        })?)
    }

    pub(super) fn cancel(&self, session: &str) {
        self.connection.send_notification(CancelNotification::new(session.to_owned())).ok();
    }

    pub(super) async fn next(&mut self) -> Report {
        self.reports.recv().await.unwrap_or(Err(Trouble::Crashed))
    }

    fn servers(&self, Opening { tools_url, token, .. }: &Opening<'_>) -> Vec<McpServer> {
        if !self.capabilities.mcp_capabilities.http {
            tracing::warn!("this agent takes no MCP server over HTTP, so it has none of the gateway's tools");
            return Vec::new();
        }
        let bearer = HttpHeader::new("Authorization", format!("Bearer {token}"));
        vec![McpServer::Http(McpServerHttp::new(SERVER, *tools_url).headers(vec![bearer]))]
    }
}

/// Owns the process, and so ends it as soon as the connection is over.
async fn drive(
    stdin: pipe::Sender,
    stdout: ProcessOutput,
    process: Arc<Process>,
    written: Arc<AtomicUsize>,
    reporter: mpsc::UnboundedSender<Report>,
    connected: oneshot::Sender<ConnectionTo<Agent>>,
) {
    let outgoing = SinkExt::<String>::sink_map_err(FramedWrite::new(stdin, LinesCodec::new()), io::Error::other);
    let report = |event| reporter.send(Ok(event)).map_err(|_| Error::internal_error());
    let client = Client
        .v1()
        .on_receive_notification(
            async |notification: SessionNotification, _| report(notification.update.into()),
            on_receive_notification!(),
        )
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| {
                let once = request.options.into_iter().find(|option| option.kind == PermissionOptionKind::AllowOnce);
                let permission =
                    Permission { responder: Some(Box::new(responder)), once: once.map(|once| once.option_id) };
                report(Event::Asked(json!(request.tool_call), permission))
            },
            on_receive_request!(),
        );
    let driven = client.connect_with(Lines::new(outgoing, incoming(stdout, written)), async |connection| {
        connected.send(connection.clone()).ok();
        connection.incoming_closed().await;
        Ok(())
    });
    let trouble = driven.await.map_or_else(|error| Trouble::Broke(error.to_string()), |()| Trouble::Crashed);
    drop(process);
    reporter.send(Err(trouble)).ok();
}

/// The lines that could be messages, up to the allowance. Programs that wrap an agent print other things too.
fn incoming(stdout: ProcessOutput, written: Arc<AtomicUsize>) -> impl Stream<Item = io::Result<String>> {
    FramedRead::new(stdout, LinesCodec::new()).map_err(io::Error::other).try_filter_map(move |line| {
        let is_allowed = written.fetch_add(line.len().max(LEAST_LINE_BYTES), Ordering::Relaxed) < ALLOWANCE_BYTES;
        let message = line.trim_start().starts_with('{').then_some(line);
        ready(if is_allowed { Ok(message) } else { Err(io::Error::other("it flooded its output")) })
    })
}

fn ending(response: &Value) -> Ending {
    let reason = response.get("stopReason").and_then(|reason| StopReason::deserialize(reason).ok());
    Ending {
        cut_short: matches!(reason, Some(StopReason::MaxTokens | StopReason::MaxTurnRequests)),
        tokens: response.pointer("/usage/totalTokens").and_then(Value::as_u64).unwrap_or_default(),
    }
}

fn is_broken(error: &Error) -> bool {
    is_incoming_transport_closed(error) || is_connection_terminated(error)
}

impl From<SessionUpdate> for Event {
    fn from(update: SessionUpdate) -> Self {
        match update {
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(said), .. }) => {
                Self::Said(said.text)
            }
            SessionUpdate::ToolCall(call) => Self::Reported(json!(call)),
            SessionUpdate::ToolCallUpdate(update) => Self::Reported(json!(update)),
            // Codex passes a provider's error off as its reply, and says so only here.
            SessionUpdate::SessionInfoUpdate(info)
                if json!(info).pointer("/_meta/codex/threadStatus/type") == Some(&json!("systemError")) =>
            {
                Self::Faltered
            }
            _ => Self::Stirred,
        }
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        if is_broken(&error) { Self::Crashed } else { Self::Failed(error.to_string()) }
    }
}
