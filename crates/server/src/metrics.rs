//! Prometheus metrics, summed over this node's workspaces. Every label's values are fixed in the code.

use std::{fmt, sync::Arc, time::Duration};

use axum::{
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use countersign_channel::{ChannelState, http::Refusal};
use countersign_core::{Observation, Observed, Queues};
use countersign_types::Outcome;
use prometheus_client::{
    encoding::text::{encode_eof, encode_registry},
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};
use strum::VariantArray;

use crate::{Server, Standing, Workspaces};

const PREFIX: &str = "countersign";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const COMMIT_SECONDS: [f64; 12] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];
const WORK_SECONDS: [f64; 10] = [0.01, 0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0, 300.0, 1800.0];
const ANSWER_SECONDS: [f64; 9] = [5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14_400.0, 28_800.0, 86_400.0];

type Labelled<Metric, const LABELS: usize = 1> = Family<[(&'static str, &'static str); LABELS], Metric>;

/// What is counted as it happens. It outlives reloads.
#[derive(Debug)]
pub struct Metrics {
    requests: Counter,
    decisions: Labelled<Counter, 2>,
    closings: Labelled<Counter>,
    failed_turns: Counter,
    send_failures: Counter,
    tokens: Counter,
    answers: Histogram,
    turns: Histogram,
    runs: Histogram,
    commits: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Counter::default(),
            decisions: Family::default(),
            closings: at_zero("outcome", Outcome::VARIANTS.iter().map(Into::into)),
            failed_turns: Counter::default(),
            send_failures: Counter::default(),
            tokens: Counter::default(),
            answers: Histogram::new(ANSWER_SECONDS),
            turns: Histogram::new(WORK_SECONDS),
            runs: Histogram::new(WORK_SECONDS),
            commits: Histogram::new(COMMIT_SECONDS),
        }
    }
}

impl Metrics {
    pub fn count_commit(&self, took: Duration, observed: &[Observation]) {
        self.commits.observe(took.as_secs_f64());
        for observation in observed {
            self.count(observation);
        }
    }

    fn count(&self, &Observation { since, at, what, .. }: &Observation) {
        let seconds = at.duration_since(since).as_secs_f64();
        match what {
            Observed::Request => _ = self.requests.inc(),
            Observed::Turn => self.turns.observe(seconds),
            Observed::Failure => _ = self.failed_turns.inc(),
            Observed::Decision { decision, step } => {
                self.decisions.get_or_create(&[("decision", decision), ("step", step)]).inc();
            }
            Observed::Question(outcome) => {
                self.closings.get_or_create(&[("outcome", outcome.into())]).inc();
                if !matches!(outcome, Outcome::Expired | Outcome::Dropped | Outcome::Cancelled) {
                    self.answers.observe(seconds);
                }
            }
            Observed::Run => self.runs.observe(seconds),
            Observed::Undelivered => _ = self.send_failures.inc(),
            Observed::Tokens(tokens) => _ = self.tokens.inc_by(tokens),
        }
    }

    fn registry(&self) -> Registry {
        let mut all = Registry::with_prefix(PREFIX);
        all.register("requests", "Messages for agents, routines' runs and calls from outside", self.requests.clone());
        all.register("gate_decisions", "What the gate decided, and at which step", self.decisions.clone());
        all.register("questions_closed", "How questions ended", self.closings.clone());
        all.register("turn_failures", "Turns that ended in a failure", self.failed_turns.clone());
        all.register("send_failures", "Messages that were rejected, or not sent in time", self.send_failures.clone());
        all.register("model_tokens", "Tokens that turns and reviews have used", self.tokens.clone());
        all.register("time_to_answer_seconds", "From a question to its answer", self.answers.clone());
        all.register("turn_seconds", "How long turns took", self.turns.clone());
        all.register("run_seconds", "How long permitted calls ran", self.runs.clone());
        all.register("commit_seconds", "How long the store took to commit", self.commits.clone());
        all
    }
}

/// A series that first shows at 1 has no increase, so an alert would miss the first case.
fn at_zero<M: Default>(label: &'static str, values: impl IntoIterator<Item = &'static str>) -> Labelled<M> {
    let family = Labelled::default();
    for value in values {
        drop(family.get_or_create(&[(label, value)]));
    }
    family
}

/// How things stand now. It waits for no workspace, so it also shows one that is stuck.
fn survey(node: &Workspaces) -> Registry {
    let workspaces = at_zero::<Gauge>("state", ["serving", "store_failed", "starting", "broken", "elsewhere"]);
    let channels = at_zero::<Gauge>("state", ["connecting", "connected", "retrying", "stopped"]);
    let depths = at_zero::<Gauge>("queue", ["inputs", "turns", "questions", "sends"]);
    for standing in node.all().values() {
        let state = match standing {
            Standing::Starting => "starting",
            Standing::Broken(_) => "broken",
            Standing::Elsewhere(_) => "elsewhere",
            Standing::Serving(gateway) => {
                let health = gateway.health();
                for state in health.channels.values() {
                    channels.get_or_create(&[("state", name_of(state))]).inc();
                }
                let Queues { inputs, turns, questions, sends } = health.queues;
                for (queue, depth) in [("inputs", inputs), ("turns", turns), ("questions", questions), ("sends", sends)]
                {
                    depths.get_or_create(&[("queue", queue)]).inc_by(depth.try_into().unwrap_or_default());
                }
                // Without its lease a workspace receives nothing, so no commit of its own would fail.
                if health.store_fault.is_some() || node.is_in_trouble() { "store_failed" } else { "serving" }
            }
        };
        workspaces.get_or_create(&[("state", state)]).inc();
    }
    let mut all = Registry::with_prefix(PREFIX);
    all.register("workspaces", "The workspaces in each state", workspaces);
    all.register("channels", "The channels in each state", channels);
    all.register("queue_depth", "How much is waiting or under way", depths);
    all
}

fn name_of(state: &ChannelState) -> &'static str {
    match state {
        ChannelState::Connecting => "connecting",
        ChannelState::Connected { .. } => "connected",
        ChannelState::Retrying { .. } => "retrying",
        ChannelState::Stopped { .. } => "stopped",
    }
}

fn encode(server: &Server) -> Result<String, fmt::Error> {
    let mut text = String::new();
    encode_registry(&mut text, &survey(&server.workspaces))?;
    encode_registry(&mut text, &server.metrics.registry())?;
    encode_eof(&mut text)?;
    Ok(text)
}

/// This node's metrics, for Prometheus. They hold no names or text.
#[utoipa::path(
    get,
    path = "/metrics",
    tag = "health",
    responses((status = OK, body = String, content_type = "application/openmetrics-text"))
)]
pub(crate) async fn metrics(State(server): State<Arc<Server>>) -> Result<impl IntoResponse, Refusal> {
    let text = encode(&server).map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}
