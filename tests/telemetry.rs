//! Metrics, JSON logs and traces.

use countersign_testkit::{
    eventually,
    model::{Answer, Api, ScriptedModel},
    postgres::Postgres,
    program::{Line, Plan, Team, Via},
};
use serde_json::Value;

use crate::plan;

/// The metrics, once they have each of these lines.
async fn metrics_with(team: &Team, wanted: &[&str]) -> String {
    let scrape = async || team.program.get("/metrics", None).await.body;
    let has_all = |text: &String| wanted.iter().all(|line| text.contains(&format!("\ncountersign_{line}\n")));
    match eventually(async || Some(scrape().await).filter(has_all)).await {
        Some(text) => text,
        None => panic!("{wanted:?} are not all in {}", scrape().await),
    }
}

fn assert_anonymous(text: &str) {
    for word in ["sam", "priya", "tally", "counted", "desk", "telegram"] {
        let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
        assert!(!words.any(|found| found.eq_ignore_ascii_case(word)), "{word} is in {text}");
    }
}

#[tokio::test]
async fn metrics_follow_an_approval_and_name_nobody() {
    let team = Team::on(plan(), Via::Callback).await;
    let card = team.ask(Team::COUNTED).await;
    let waiting = [r#"queue_depth{queue="questions"} 1"#, r#"gate_decisions_total{decision="wait",step="role"} 1"#];
    metrics_with(&team, &waiting).await;

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    let done = [
        r#"queue_depth{queue="questions"} 0"#,
        r#"queue_depth{queue="sends"} 0"#,
        r#"questions_closed_total{outcome="approved"} 1"#,
        r#"channels{state="stopped"} 0"#,
        r#"workspaces{state="serving"} 1"#,
        "requests_total 1",
        "time_to_answer_seconds_count 1",
        "run_seconds_count 1",
        "turn_seconds_count 2",
    ];
    let text = metrics_with(&team, &done).await;
    assert_anonymous(&text);
    assert!(!text.contains(Plan::WORKSPACE) && !text.contains("commit_seconds_count 0"), "{text}");

    let rules = include_str!("../deploy/prometheus/alerts.yaml");
    for name in rules.split(|c: char| c != '_' && !c.is_alphanumeric()).filter(|it| it.starts_with("countersign_")) {
        assert!(text.contains(&format!("\n{name}")), "the alerts use {name}");
    }
}

#[tokio::test]
async fn metrics_show_a_stopped_channel_and_a_rejected_message() {
    let (broken, line) = (Line::open(Via::TelegramPolling), Line::open(Via::Callback));
    broken.emulator().unwrap().revoke_token();
    let team = Team::across(plan().channel(&broken), &line, &line).await;
    line.receiver().refuse_next(&[410]);
    team.priya.say("run uptime").await;
    metrics_with(&team, &[r#"channels{state="stopped"} 1"#, "send_failures_total 1"]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn metrics_show_a_database_that_is_down_even_while_nothing_is_committed() {
    let database = Postgres::start();
    let team = Team::on(plan().on_postgres(&database.url()), Via::ReplyOnly).await;
    database.crash();
    metrics_with(&team, &[r#"workspaces{state="store_failed"} 1"#]).await;
    database.resume();
    metrics_with(&team, &[r#"workspaces{state="serving"} 1"#]).await;
}

#[tokio::test]
async fn metrics_count_a_models_tokens_and_its_failures() {
    let model = ScriptedModel::start(|request| {
        if request.holds("trouble") { Answer::error(400, "no") } else { Answer::text("Here I am.") }
    });
    let team = Team::with_model(plan(), Via::ReplyOnly, &model, Api::Chat).await;
    team.sam.say("hello").await;
    team.sam.hears("Here I am.").await;
    team.sam.say("trouble").await;
    metrics_with(&team, &["turn_failures_total 1", "turn_seconds_count 2"]).await;
    let days = team.program.get("/w/acme/v1/days?count=2", Some(Plan::ADMIN_TOKEN)).await.json();
    let tokens: u64 = days.as_array().unwrap().iter().filter_map(|day| day["tokens"].as_u64()).sum();
    assert!(tokens > 0);
    metrics_with(&team, &[&format!("model_tokens_total {tokens}")]).await;
}

#[tokio::test]
async fn every_line_of_a_json_log_is_an_object() {
    let mut team = Team::on(plan().flags(["--log-format", "json"]), Via::TelegramPolling).await;
    team.program.logs("connected").await;
    let log = team.program.stop().await.log;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    let connected = lines.iter().find(|line| line["channel"] == "telegram").unwrap();
    assert_eq!([&connected["message"], &connected["level"], &connected["workspace"]], ["connected", "INFO", "acme"]);
    assert!(connected["timestamp"].is_string());
}

#[cfg(feature = "traces")]
mod traces {
    use std::sync::mpsc;

    use axum::{Router, body::Bytes, http::HeaderMap, routing::post};
    use countersign_testkit::{Loopback, Wire};
    use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
    use prost::Message;

    use super::*;

    const KEY: &str = "the-collectors-key";

    fn exporting_to(collector: &Loopback) -> Plan {
        let plan = plan().env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url()).env("OTEL_BSP_SCHEDULE_DELAY", "20");
        plan.env("OTEL_EXPORTER_OTLP_HEADERS", format!("x-key={KEY}")).env("OTEL_EXPORTER_OTLP_TIMEOUT", "60000")
    }

    #[tokio::test]
    async fn one_trace_follows_a_request_across_its_approval_and_a_crash() {
        let (exports, received) = mpsc::channel();
        let receive = async move |headers: HeaderMap, body: Bytes| {
            assert_eq!(headers["x-key"], KEY);
            exports.send(ExportTraceServiceRequest::decode(body).unwrap()).ok();
        };
        let collector = Loopback::start(&Wire::default(), |_| Router::new().route("/v1/traces", post(receive)));
        let spans = std::cell::RefCell::new(Vec::<Span>::new());
        let arrived = async |name: &str, count: usize| {
            let has_them = async || {
                let scopes = received.try_iter().flat_map(|it| it.resource_spans).flat_map(|it| it.scope_spans);
                spans.borrow_mut().extend(scopes.flat_map(|it| it.spans));
                (spans.borrow().iter().filter(|span| span.name == name).count() >= count).then_some(())
            };
            eventually(has_them).await.unwrap_or_else(|| panic!("no {name} in {spans:?}"));
        };

        let mut team = Team::on(exporting_to(&collector), Via::ReplyOnly).await;
        let card = team.ask(Team::COUNTED).await;
        arrived("turn", 1).await;
        team.program.kill().await;
        team.program.restart().await;
        team.sam.tap(&card, "Approve once").await;
        arrived("turn", 2).await;

        let spans = spans.take();
        let names: Vec<_> = spans.iter().map(|span| &span.name).collect();
        assert_eq!(names, ["request", "gate", "turn", "question", "gate", "run", "turn"]);
        assert!(spans[1..].iter().all(|it| it.trace_id == spans[0].trace_id && it.parent_span_id == spans[0].span_id));
        assert!(spans[3].start_time_unix_nano <= spans[2].end_time_unix_nano, "the wait began before the crash");
        let request = team.program.audit("event=closed").await[0]["request"].clone();
        let sent = format!("{spans:?}");
        assert!(sent.contains(request.as_str().unwrap()) && sent.contains("approved"), "{sent}");
        assert_anonymous(&sent);
    }

    #[tokio::test]
    async fn a_collector_that_refuses_is_logged_and_stops_nothing() {
        let collector = Loopback::start(&Wire::default(), |_| Router::new());
        let team = Team::on(exporting_to(&collector), Via::ReplyOnly).await;
        let card = team.ask(Team::COUNTED).await;
        assert!(team.program.logs("the collector refused traces").await.contains("404"));
        team.sam.tap(&card, "Approve once").await;
        team.priya.hears(Team::OUTPUT).await;
    }
}
