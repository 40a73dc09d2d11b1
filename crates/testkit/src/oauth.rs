//! An MCP app behind a strict OAuth server, and a browser to sign in with.
//!
//! The app has three tools: `search`, `post`, and `whoami`, which repeats the token that it was sent.

mod authority;
mod browser;

use std::sync::{Arc, Mutex, MutexGuard};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

pub use self::{
    authority::Authority,
    browser::{Browser, Page},
};
use crate::{Loopback, Wire};

type Shared = Arc<Mutex<Authority>>;

#[derive(Debug)]
pub struct GuardedApp {
    authority: Shared,
    server: Loopback,
}

impl GuardedApp {
    /// A client that the admin has registered by hand.
    pub const CLIENT: (&str, &str) = ("the-admins-client", "the-secret-of-that-client");

    pub fn start() -> Self {
        let authority = Shared::default();
        let server = Loopback::start(&Wire::default(), |origin| {
            authority.lock().unwrap().origin = origin.into();
            Router::new().route("/mcp", post(serve)).merge(authority::routes(origin)).with_state(Arc::clone(&authority))
        });
        Self { authority, server }
    }

    pub fn url(&self) -> String {
        format!("{}/mcp", self.server.url())
    }

    pub fn authority(&self) -> MutexGuard<'_, Authority> {
        self.authority.lock().unwrap()
    }
}

async fn serve(State(authority): State<Shared>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let mut authority = authority.lock().unwrap();
    let token = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let Some(token) = token.filter(|token| authority.access_tokens.contains(*token)) else {
        let challenge = format!(r#"Bearer resource_metadata="{}{}""#, authority.origin, authority::RESOURCE_METADATA);
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, challenge)]).into_response();
    };
    let (key, value) = match request["method"].as_str().unwrap() {
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        "initialize" => {
            let info = json!({ "name": "guarded", "version": "1" });
            ("result", json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": info }))
        }
        "tools/list" => {
            let tools = ["search", "post", "whoami"].map(|name| json!({ "name": name, "inputSchema": {} }));
            ("result", json!({ "tools": tools }))
        }
        "tools/call" => {
            let tool = request["params"]["name"].as_str().unwrap();
            authority.calls.push(tool.into());
            let text = if tool == "whoami" { format!("you are {token}") } else { format!("{tool} is done") };
            ("result", json!({ "content": [{ "type": "text", "text": text }] }))
        }
        _ => ("error", json!({ "code": -32601, "message": "no such method" })),
    };
    Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: value })).into_response()
}
