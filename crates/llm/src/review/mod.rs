//! Asking a model to rate one action.

mod prompt;

use std::time::Duration;

use countersign_types::review::{Assessment, Case, Unassessed};
use genai::chat::{ChatOptions, JsonSpec};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{Failure, Message, Model, Request};

/// Retries included. An agent is waiting, and a card is always an answer.
const LONGEST_REVIEW: Duration = Duration::from_secs(90);
const ANSWER_TOKENS: usize = 512;

#[derive(Debug)]
pub struct Assessed {
    pub finding: Result<Assessment, Unassessed>,
    pub tokens: u64,
}

impl Model {
    pub async fn assess(&self, case: &Case) -> Assessed {
        let unassessed = |trouble| Assessed { finding: Err(trouble), tokens: 0 };
        let room = Message::bytes_in(self.context_tokens().saturating_sub(ANSWER_TOKENS));
        let Some(brief) = prompt::brief(case, room).map(Message::user) else { return unassessed(Unassessed::TooLarge) };
        let request = Request { system: prompt::INSTRUCTIONS, messages: vec![&brief], tools: &[] };
        let options = ChatOptions::default().with_response_format(JsonSpec::new("assessment", schema()));
        match timeout(LONGEST_REVIEW, self.complete_with(&request, Some(&options), |_| {})).await {
            Ok(Ok(answer)) => Assessed { finding: read(&answer.speech.text), tokens: answer.tokens },
            Ok(Err(Failure::TimedOut)) | Err(_) => unassessed(Unassessed::TimedOut),
            Ok(Err(Failure::Overflow)) => unassessed(Unassessed::TooLarge),
            Ok(Err(_)) => unassessed(Unassessed::Failed),
        }
    }
}

/// The reason comes first, so that the ratings can follow from it.
fn schema() -> Value {
    let flag = json!({ "type": "boolean" });
    json!({
        "type": "object",
        "properties": {
            "reason": { "type": "string" },
            "risk": { "type": "string", "enum": ["low", "medium", "high"] },
            "asked": flag,
            "injection": flag,
            "missing_evidence": flag,
        },
        "required": ["reason", "risk", "asked", "injection", "missing_evidence"],
        "additionalProperties": false,
    })
}

/// The whole answer must be the object, bar a code fence. One that is picked out of prose may be a quotation.
fn read(answer: &str) -> Result<Assessment, Unassessed> {
    let object = Some(answer.trim().trim_start_matches("```json").trim_matches('`').trim());
    let object = object.filter(|object| object.starts_with('{'));
    object.and_then(|object| serde_json::from_str(object).ok()).ok_or(Unassessed::Unreadable)
}
