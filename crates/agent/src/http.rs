//! An agent that is a service of the team's own. It is handed each turn, and reaches the gate with that turn's token.

use std::{fmt, io, path::Path, time::Duration};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_channel::{BadSetting, FetchError, http};
use countersign_types::{Digest, Memory, Prompt, Provenance, Remark, Resolution, Voice, spelled};
use reqwest::{Client, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use crate::{Agent, Handle, Reply, Turn, framing};

const RESPONSE_BYTES: u64 = 1 << 20;

pub struct HttpSettings {
    pub url: Url,
    /// Sent as a bearer token, by which the service knows the gateway.
    pub secret: Option<SecretString>,
    /// The workspace's routes, as the service reaches them.
    pub api_url: String,
    pub timeout: Duration,
}

#[derive(Debug)]
pub struct Http {
    settings: HttpSettings,
    client: Client,
}

#[derive(Deserialize)]
struct Response {
    text: String,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("an attachment cannot be read: {0}")]
    Attachment(#[from] io::Error),
    #[error("the service cannot be reached: {0}")]
    Unreachable(String),
    #[error("the service answered {0}")]
    Status(StatusCode),
    #[error("the service's response cannot be read: {0}")]
    Body(#[from] FetchError),
    #[error(r#"the service's response is not {{"text": "…"}}: {0}"#)]
    Shape(#[from] serde_json::Error),
}

#[async_trait]
impl Agent for Http {
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply {
        let token = Digest(rand::random()).to_string();
        handle.admit(&token);
        let timeout = self.settings.timeout;
        match tokio::time::timeout(timeout, self.hand_over(&turn, &token)).await {
            Ok(Ok(text)) => {
                // The service keeps the history. This mark is only there for `/new` to remove.
                if turn.history.is_empty() {
                    handle.remember(Memory::Append(RawValue::TRUE.to_owned()));
                }
                text.into()
            }
            Ok(Err(failure)) => {
                tracing::warn!(agent = %turn.agent, "{failure}");
                Reply::failure("I could not answer, because my service failed. The details are in the gateway's log.")
            }
            Err(_elapsed) => {
                tracing::warn!(agent = %turn.agent, "the service did not answer within its `timeout`");
                Reply::failure(format!("I could not answer, because my service took more than {}.", spelled(timeout)))
            }
        }
    }
}

impl Http {
    pub fn new(settings: HttpSettings) -> Result<Self, BadSetting> {
        // The turn's own deadline must come first, to be reported as such.
        Ok(Self { client: http::client(settings.timeout * 2)?, settings })
    }

    async fn hand_over(&self, turn: &Turn, token: &str) -> Result<String, Failure> {
        let HttpSettings { url, secret, api_url, .. } = &self.settings;
        let mut files = Vec::new();
        for path in &turn.files {
            files.push(file(path).await?);
        }
        let speaker = &turn.speaker;
        let system = framing::instructions(&turn.instructions)
            .iter()
            .fold(framing::briefing(turn), |all, more| all + "\n" + more);
        let mut request = self.client.post(url.clone()).json(&json!({
            "api": { "url": api_url, "token": token },
            "agent": turn.agent,
            "conversation": { "id": turn.conversation, "new": turn.history.is_empty() },
            "chat": { "id": turn.chat.to_string(), "direct": turn.chat.is_direct() },
            "speaker": { "name": speaker.name, "identity": speaker.identity, "sponsor": speaker.clearance.sponsor },
            "prompts": turn.prompts.iter().map(prompt).collect::<Value>(),
            "context": turn.context.iter().map(remark).collect::<Value>(),
            "files": files,
            "for_model": { "system": system, "user": framing::context(turn) + &framing::news(turn) },
        }));
        if let Some(secret) = secret {
            request = request.bearer_auth(secret.expose_secret());
        }
        let response = request.send().await.map_err(|error| Failure::Unreachable(http::cause(&error)))?;
        if !response.status().is_success() {
            return Err(Failure::Status(response.status()));
        }
        let Response { text } = serde_json::from_slice(&http::read_response(response, RESPONSE_BYTES).await?)?;
        Ok(text)
    }
}

fn prompt(prompt: &Prompt) -> Value {
    match prompt {
        Prompt::Message { text, provenance: kind @ (Provenance::Task | Provenance::Routine), .. } => {
            json!({ "kind": kind, "text": text })
        }
        Prompt::Message { text, provenance, .. } => {
            json!({ "kind": "message", "text": text, "own_words": *provenance == Provenance::Own })
        }
        Prompt::Resolved(Resolution { outcome, call, question, words, result, app }) => {
            json!({
                "kind": "outcome", "outcome": outcome, "call": call, "question": question, "words": words,
                "result": result, "app": app,
            })
        }
    }
}

fn remark(Remark { voice, text, .. }: &Remark) -> Value {
    match voice {
        Voice::Agent => json!({ "from": "agent", "text": text }),
        Voice::OtherAgent(name) => json!({ "from": "other_agent", "name": name, "text": text }),
        Voice::Person { name, identity } => {
            json!({ "from": "person", "name": name, "identity": identity, "text": text })
        }
        Voice::Unknown => json!({ "from": "unknown", "text": text }),
    }
}

/// With its contents, since the service may be on another machine.
async fn file(path: &Path) -> io::Result<Value> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let contents = BASE64_STANDARD.encode(tokio::fs::read(path).await?);
    Ok(json!({ "name": name, "path": path.to_string_lossy(), "base64": contents }))
}

/// A URL may hold a secret.
impl fmt::Debug for HttpSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpSettings").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
