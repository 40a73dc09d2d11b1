//! The gateway's HTTP routes. None trusts a caller for being on loopback, since a command can reach that too.

mod admin;
mod admitted;
mod check;
mod connecting;
mod connections;
mod health;
mod hook;
mod mcp;
mod metrics;
mod openapi;
mod reload;
mod routing;
mod workspaces;

use std::sync::Arc;

use axum::{
    Extension, Router,
    http::StatusCode,
    middleware,
    routing::{get, post},
};
use countersign_channel::http::Refusal;
use countersign_console::Console;
use countersign_gateway::Gateway;
use secrecy::SecretString;

pub use crate::{
    admin::answer_directly,
    connections::Connections,
    mcp::introduction,
    metrics::Metrics,
    reload::{Reloaded, Reloads},
    workspaces::{Standing, Workspaces},
};

const WRONG_METHOD: &str = "this route does not take that method: the `Allow` header names those that it does";

#[derive(Debug)]
pub struct Server {
    pub workspaces: Arc<Workspaces>,
    pub reloads: Reloads,
    pub metrics: Arc<Metrics>,
    pub admin_token: SecretString,
    /// Where browsers reach the gateway, with no closing slash.
    pub public_url: String,
}

impl Server {
    pub fn routes(self: Arc<Self>) -> Router {
        let waits = Arc::new(check::Waits::default());
        let console = Console::new(self.workspaces.clone(), self.admin_token.clone(), &self.public_url);
        Router::new()
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .route("/metrics", get(metrics::metrics))
            .route("/v1/reload", post(reload::reload))
            .route("/w/{workspace}/hooks/{channel}", post(hook::hook))
            .route("/w/{workspace}/mcp", post(mcp::serve))
            .route("/w/{workspace}/v1/check", post(check::decide).layer(Extension(waits)))
            .route("/openapi.json", get(openapi::description))
            .merge(connecting::routes())
            .merge(admin::routes(Arc::clone(&self)))
            .merge(console.routes())
            .fallback(async || not_found("route"))
            .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, WRONG_METHOD))
            .layer(middleware::from_fn_with_state(Arc::clone(&self), routing::route))
            .with_state(self)
    }

    async fn workspace(&self, name: &str) -> Result<Arc<Gateway>, Refusal> {
        self.workspaces.get(name).await
    }
}

fn not_found(what: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
}
