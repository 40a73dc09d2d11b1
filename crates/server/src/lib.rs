//! The gateway's HTTP routes. None trusts a caller for being on loopback, since a command can reach that too.

mod admitted;
mod audit;
mod check;
mod connections;
mod health;
mod mcp;
mod workspaces;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{Path, Request, State},
    http::StatusCode,
    response::Response,
    routing::{any, get, post},
};
use countersign_channel::http::Refusal;
use countersign_gateway::Gateway;
use countersign_types::ChannelName;
use secrecy::SecretString;

pub use crate::{
    connections::Connections,
    mcp::introduction,
    workspaces::{Standing, Workspaces},
};

const WRONG_METHOD: &str = "this route does not take that method: the `Allow` header names those that it does";

#[derive(Debug)]
pub struct Server {
    pub workspaces: Arc<Workspaces>,
    pub admin_token: SecretString,
    /// Where browsers reach the gateway, with no closing slash.
    pub public_url: String,
}

impl Server {
    pub fn routes(self: Arc<Self>) -> Router {
        let waits = Arc::new(check::Waits::default());
        Router::new()
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .route("/w/{workspace}/hooks/{channel}", post(hook))
            .route("/w/{workspace}/mcp", any(mcp::serve))
            .route("/w/{workspace}/v1/check", post(check::decide).layer(Extension(waits)))
            .route("/w/{workspace}/v1/audit", get(audit::list))
            .route("/w/{workspace}/v1/audit/verify", get(audit::verify))
            .fallback(async || not_found("route"))
            .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, WRONG_METHOD))
            .with_state(self)
    }

    async fn workspace(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        self.workspaces.get(name).await
    }
}

fn not_found(what: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
}

async fn hook(
    State(server): State<Arc<Server>>,
    Path((workspace, channel)): Path<(String, ChannelName)>,
    request: Request,
) -> Result<Response, Refusal> {
    server.workspace(&workspace).await?.hook(&channel, request).await.ok_or_else(|| not_found("channel"))
}
