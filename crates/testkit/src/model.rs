//! A model on loopback that follows a script, speaks each provider's API, and rejects what real providers reject.
//!
//! ```ignore
//! let model = ScriptedModel::start(|request| match request.result() {
//!     None => Answer::call("shell", json!({ "command": "df" })),
//!     Some(result) => Answer::text(format!("It said: {result}")),
//! });
//! ```

mod answer;
mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod request;
mod responses;
mod rules;
mod serve;

use std::{
    fmt,
    sync::{Arc, Mutex, atomic::AtomicUsize, atomic::Ordering},
};

pub use answer::{Answer, Cue};
pub use request::{Api, Call, Message, Picture, Request, Role, Tool};

use crate::{Served, Stage, Violations, eventually};

/// The only key that is accepted. Ollama asks for none.
pub const KEY: &str = "sk-scripted-5f1c0a7e93b2";

/// Dropping it fails the test if it was sent a malformed request.
///
/// It also serves OpenAI's transcriptions, and hears a recording as the UTF-8 text that the file holds.
#[derive(Debug)]
pub struct ScriptedModel {
    shared: Arc<Shared>,
    served: Served,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Answer + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    window: AtomicUsize,
    violations: Violations,
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").field("window", &self.window).finish_non_exhaustive()
    }
}

impl ScriptedModel {
    /// The script sees only the requests that a provider would accept.
    pub fn start(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let stage = Stage::new();
        let shared = Arc::new(Shared {
            script: Box::new(script),
            requests: Mutex::default(),
            window: AtomicUsize::new(usize::MAX),
            violations: stage.violations.clone(),
        });
        Self { served: stage.serve(|_| serve::routes(Arc::clone(&shared))), shared }
    }

    /// `http://127.0.0.1:PORT`, with no slash at the end.
    pub fn url(&self) -> &str {
        self.served.server.url()
    }

    /// Where this API's paths start, with its version.
    pub fn base_url(&self, api: Api) -> String {
        let version = match api {
            Api::Chat | Api::Responses | Api::Anthropic => "/v1",
            Api::Gemini => "/v1beta",
            Api::Ollama => "",
        };
        format!("{}{version}", self.url())
    }

    /// Dotted keys that make this the model `main` of a workspace file.
    pub fn toml(&self, api: Api) -> String {
        let (kind, url) = (format!("{api:?}").to_lowercase().replace("chat", "openai"), self.base_url(api));
        let keys = [("api", kind.as_str()), ("name", "scripted"), ("base_url", &url), ("key", KEY)];
        keys.map(|(key, value)| format!("models.main.{key} = '{value}'\n")).concat()
    }

    /// From now on, rejects a request of more [`Request::tokens`] than this.
    pub fn set_window(&self, tokens: usize) {
        self.shared.window.store(tokens, Ordering::Relaxed);
    }

    /// Every request so far, rejected ones too, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// Waits for the first request that is `wanted`.
    pub async fn request(&self, wanted: impl Fn(&Request) -> bool) -> Request {
        let look = async || self.shared.requests.lock().unwrap().iter().find(|request| wanted(request)).cloned();
        eventually(look).await.unwrap_or_else(|| panic!("the model got no such request\n{}", self.violations()))
    }

    pub fn violations(&self) -> &Violations {
        &self.shared.violations
    }
}
