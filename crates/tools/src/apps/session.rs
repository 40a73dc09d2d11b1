//! One connection to an app, and the process behind it if there is one.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use countersign_types::Clearance;
use rmcp::{
    ClientServiceExt, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ProtocolVersion, Tool},
    service::{ClientLifecycleMode, RunningService},
    transport::{
        IntoTransport, StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::{Instant, timeout};
use tokio_util::io::InspectReader;
use url::{Host, Url};

use super::{AppSettings, Server};
use crate::{
    Launch, Launched, Process,
    launch::{self, Watch},
    toolbox::Tools,
};

pub(super) type Failure = Box<dyn Error + Send + Sync>;

/// The app wants a token, or another one. It has done nothing.
#[derive(Debug, thiserror::Error)]
#[error("the app wants a sign-in, or does not accept its token")]
pub struct Unauthorized;

/// An app serves every speaker, so it gets the least that any of them has.
pub(super) const CLEARANCE: Clearance = Clearance { sponsor: false, notes: false, read_only: false };
const MESSAGE_BYTES: usize = 16 << 20;
/// What a process may write from one call to the next before it counts as flooding.
const ALLOWANCE: usize = 4 * MESSAGE_BYTES;
/// What a line counts for beside its bytes, which bounds their number.
const LINE_COST: usize = 1024;
const MOST_PAGES: usize = 50;
/// A server may forget a session at any time, and the call that finds out is lost. So an old one gets no new calls.
const REMOTE_LIFE: Duration = Duration::from_mins(5);

#[derive(Debug)]
pub(super) struct Session {
    service: RunningService<RoleClient, ()>,
    process: Option<Process>,
    written: Arc<AtomicUsize>,
    pub(super) opened: Instant,
}

impl Session {
    pub(super) async fn open(
        tools: Arc<Tools>,
        app: &AppSettings,
        bearer: Option<&SecretString>,
    ) -> Result<Self, Failure> {
        let written = Arc::new(AtomicUsize::new(0));
        let (service, process) = match &app.server {
            Server::Url { url, token, .. } => (greet(remote(url, token.as_ref().or(bearer))?).await?, None),
            Server::Command { argv, env } => {
                let program = Launch {
                    name: app.name.clone(),
                    argv: argv.clone(),
                    env: env.clone(),
                    clearance: CLEARANCE,
                    attachments: tools.empty_folder.clone(),
                    writable: Vec::new(),
                    line_bytes: MESSAGE_BYTES,
                };
                let Launched { stdin, stdout, process } = launch::start(tools, program, Watch::ByCaller).await?;
                let stdout = InspectReader::new(stdout, end_on_flood(&process, Arc::clone(&written)));
                (greet((stdout, stdin)).await?, Some(process))
            }
        };
        Ok(Self { service, process, written, opened: Instant::now() })
    }

    pub(super) async fn tools(&self) -> Result<Vec<Tool>, Failure> {
        match self.service.list_all_tools_with_max_pages(MOST_PAGES).await {
            Err(error) if error.is_authorization_required() => Err(Unauthorized.into()),
            listed => Ok(listed?.items),
        }
    }

    pub(super) fn is_usable(&self) -> bool {
        let is_sound = match &self.process {
            Some(process) => !process.has_ended() && !process.is_outdated(),
            None => self.opened.elapsed() < REMOTE_LIFE,
        };
        is_sound && !self.service.is_closed() && !self.service.is_transport_closed()
    }

    /// Sends the call once. If no answer comes of it, the session is over.
    pub(super) async fn call(&self, call: CallToolRequestParams, limit: Duration) -> Result<CallToolResult, Failure> {
        self.written.store(0, Ordering::Relaxed);
        // The service's own `call_tool` sends a call again when the server asks for more input.
        let failure: Failure = match timeout(limit, self.service.peer().call_tool(call)).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(ServiceError::McpError(refusal))) => {
                return Ok(CallToolResult::error(vec![ContentBlock::text(refusal.message)]));
            }
            Ok(Err(error)) if error.is_authorization_required() => return Err(Unauthorized.into()),
            Ok(Err(error)) => error.into(),
            Err(elapsed) => elapsed.into(),
        };
        self.service.cancellation_token().cancel();
        if let Some(process) = &self.process {
            process.switch.0.end();
        }
        Err(failure)
    }
}

fn end_on_flood(process: &Process, written: Arc<AtomicUsize>) -> impl FnMut(&[u8]) + use<> {
    let group = process.switch.0.clone();
    move |bytes| {
        let cost = bytes.len() + LINE_COST * (bytes.split(|byte| *byte == b'\n').count() - 1);
        if written.fetch_add(cost, Ordering::Relaxed) > ALLOWANCE && !group.has_ended() {
            tracing::warn!("an app floods its output, and is ended");
            group.end();
        }
    }
}

async fn greet<E: Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
) -> Result<RunningService<RoleClient, ()>, Failure> {
    let either = ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
    match ().serve_with_lifecycle(transport, either).await {
        Err(error) if error.is_authorization_required() => Err(Unauthorized.into()),
        greeted => Ok(greeted?),
    }
}

fn remote(
    url: &SecretString,
    token: Option<&SecretString>,
) -> Result<StreamableHttpClientTransport<reqwest13::Client>, Failure> {
    let is_here = match Url::parse(url.expose_secret())?.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    // Following a redirect, or renewing a session, would send a call a second time.
    let client = reqwest13::Client::builder().redirect(reqwest13::redirect::Policy::none()).pool_max_idle_per_host(0);
    let client = if is_here { client.no_proxy() } else { client };
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.expose_secret())
        .reinit_on_expired_session(false)
        .max_json_response_size(MESSAGE_BYTES)
        .max_sse_event_size(MESSAGE_BYTES);
    config.auth_header = token.map(|token| token.expose_secret().into());
    Ok(StreamableHttpClientTransport::with_client(client.build()?, config))
}
