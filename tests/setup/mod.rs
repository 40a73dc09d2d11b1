//! `countersign init` and `countersign doctor`.

mod chat;
mod init;
mod machine;
mod platforms;

use std::sync::Arc;

use countersign_testkit::{
    Emulator,
    model::{Answer, Request, ScriptedModel},
    program::{Line, Plan},
};
use serde_json::Value;

use crate::{
    model::review::{is_review, rating},
    plan,
};

/// What `doctor --json` found.
#[derive(Debug)]
struct Diagnosis(Vec<Value>);

impl Diagnosis {
    async fn of(plan: &Plan, flags: &[&str]) -> Self {
        // A loaded machine must not pass for a fault.
        let patience = if flags.contains(&"--timeout") { None } else { Some("--timeout=1h") };
        let ended = plan.clone().flags(["--json"]).flags(flags).flags(patience).run("doctor").await;
        let report: Value = ended.printed.parse().unwrap_or_else(|_| panic!("{ended:?}"));
        assert_eq!(ended.status.success(), report["faults"] == 0, "{ended:?}");
        Self(report["findings"].as_array().unwrap().clone())
    }

    /// Returns the one finding of this grade that holds `words`.
    #[track_caller]
    fn has(&self, grade: &str, words: &str) -> &str {
        let messages =
            self.0.iter().filter(|found| found["grade"] == grade).filter_map(|found| found["message"].as_str());
        let found: Vec<_> = messages.filter(|message| message.contains(words)).collect();
        assert_eq!(found.len(), 1, "no one {grade} says {words:?}: {self:#?}");
        found[0]
    }

    #[track_caller]
    fn has_no_fault(&self) {
        assert!(self.0.iter().all(|found| found["grade"] != "fault"), "{self:#?}");
    }
}

/// A workspace on this platform, with Sam as the sponsor.
fn on<E: Emulator + 'static>(emulator: E) -> (Arc<E>, Plan) {
    let emulator = Arc::new(emulator);
    let sam = Line::emulated("chat", emulator.clone()).person("Sam");
    (emulator, plan().sponsor(&sam))
}

/// A model that greets, and rates every action as this risk.
fn model_rating(risk: &'static str) -> ScriptedModel {
    ScriptedModel::start(move |request: &Request| if is_review(request) { rating(risk) } else { Answer::text("Yes") })
}
