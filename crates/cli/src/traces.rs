//! OpenTelemetry traces, one for each request. Its ids follow from the request's, so a trace outlasts restarts and moves.

use std::{
    env,
    time::{Duration, SystemTime},
};

use anyhow::ensure;
use async_trait::async_trait;
use countersign_core::{Observation, Observed};
use countersign_gateway::Secrets;
use countersign_types::Digest;
use opentelemetry::{
    InstrumentationScope, KeyValue,
    trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId, TraceState},
};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    trace::{BatchSpanProcessor, SpanData, SpanEvents, SpanLinks, SpanProcessor},
};
use tokio::runtime::Handle;

const SERVICE: &str = "countersign";
const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const LAST_EXPORT: Duration = Duration::from_secs(3);

pub(crate) struct Traces(BatchSpanProcessor);

impl Traces {
    /// There are none unless the standard variables name a collector. A mistake in them stops nothing else.
    pub(crate) fn from_environment(secrets: &Secrets) -> Option<Self> {
        let is = |name, word: &str| env::var(name).is_ok_and(|value| value.trim().eq_ignore_ascii_case(word));
        setting("ENDPOINT").filter(|_| !is("OTEL_SDK_DISABLED", "true") && !is("OTEL_TRACES_EXPORTER", "none"))?;
        let headers = setting("HEADERS").unwrap_or_default();
        let values = headers.split(',').filter_map(|header| Some(header.split_once('=')?.1.trim().into()));
        secrets.learn("traces", values.collect());
        Self::start().inspect_err(|error| tracing::error!(%error, "no traces will be sent")).ok()
    }

    fn start() -> anyhow::Result<Self> {
        ensure!(
            setting("PROTOCOL").is_none_or(|protocol| protocol == "http/protobuf"),
            "set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and name the collector's HTTP port, usually 4318"
        );
        let timeout = setting("TIMEOUT").and_then(|ms| ms.parse().ok()).map_or(USUAL_TIMEOUT, Duration::from_millis);
        let client = reqwest13::Client::builder().redirect(reqwest13::redirect::Policy::none()).timeout(timeout);
        let courier = Courier { client: client.build()?, runtime: Handle::current() };
        let exporter = SpanExporter::builder().with_http().with_http_client(courier).build()?;
        let mut processor = BatchSpanProcessor::builder(exporter).build();
        let service = env::var("OTEL_SERVICE_NAME").ok().filter(|name| !name.is_empty()).unwrap_or(SERVICE.into());
        let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
        processor.set_resource(&Resource::builder().with_service_name(service).with_attribute(version).build());
        Ok(Self(processor))
    }

    /// Never waits. Spans that find the queue full are dropped.
    pub(crate) fn record(&self, workspace: &str, observed: &[Observation]) {
        observed.iter().filter_map(|observation| span(workspace, observation)).for_each(|span| self.0.on_end(span));
    }

    /// Blocks for a moment, to send what is queued.
    pub(crate) fn finish(&self) {
        self.0.shutdown_with_timeout(LAST_EXPORT).ok();
    }
}

/// An exporter's variable: the one for traces, or else the one for every signal.
fn setting(name: &str) -> Option<String> {
    let variables = [format!("OTEL_EXPORTER_OTLP_TRACES_{name}"), format!("OTEL_EXPORTER_OTLP_{name}")];
    variables.iter().filter_map(|variable| env::var(variable).ok()).find(|value| !value.is_empty())
}

fn span(workspace: &str, observation: &Observation) -> Option<SpanData> {
    let request = observation.request?.to_string();
    let label = |name: &str, value: &'static str| KeyValue::new(format!("countersign.{name}"), value);
    let (name, mut attributes) = match observation.what {
        Observed::Request => ("request", vec![]),
        Observed::Turn => ("turn", vec![]),
        Observed::Failure => ("failure", vec![]),
        Observed::Decision { decision, step } => ("gate", vec![label("decision", decision), label("step", step)]),
        Observed::Question(outcome) => ("question", vec![label("outcome", outcome.into())]),
        Observed::Run => ("run", vec![]),
        Observed::Undelivered | Observed::Tokens(_) => return None,
    };
    let Digest(ids) = Digest::of(format!("{workspace} {request}"));
    let (trace, root) = (TraceId::from_bytes(*ids.first_chunk()?), SpanId::from_bytes(*ids.last_chunk()?));
    let (id, parent_span_id, span_kind) = match observation.what {
        Observed::Request => (root, SpanId::INVALID, SpanKind::Server),
        _ => (SpanId::from_bytes(rand::random()), root, SpanKind::Internal),
    };
    attributes.push(KeyValue::new("countersign.workspace", workspace.to_owned()));
    attributes.push(KeyValue::new("countersign.request", request));
    let failed = matches!(observation.what, Observed::Failure);
    Some(SpanData {
        span_context: SpanContext::new(trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
        parent_span_id,
        parent_span_is_remote: false,
        span_kind,
        name: name.into(),
        start_time: SystemTime::try_from(observation.since).ok()?,
        end_time: SystemTime::try_from(observation.at).ok()?,
        attributes,
        dropped_attributes_count: 0,
        events: SpanEvents::default(),
        links: SpanLinks::default(),
        status: if failed { Status::error("the turn failed") } else { Status::Unset },
        instrumentation_scope: InstrumentationScope::builder(SERVICE).build(),
    })
}

/// Takes the exporter's requests from its own thread to the runtime, and logs the failures that it would keep quiet.
#[derive(Debug)]
struct Courier {
    client: reqwest13::Client,
    runtime: Handle,
}

#[async_trait]
impl HttpClient for Courier {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let client = self.client.clone();
        let answer = self.runtime.spawn(async move { client.send_bytes(request).await }).await?;
        match &answer {
            Ok(response) if response.status().is_success() => {}
            Ok(response) => tracing::warn!(status = %response.status(), "the collector refused traces"),
            Err(error) => {
                // The outer errors quote the address, which may hold a password.
                let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
                tracing::warn!(reason = cause.map(ToString::to_string), "traces did not reach the collector");
            }
        }
        answer
    }
}
