//! The admin's routes. None of them answers a question.

mod apps;
mod audit;
mod background;
mod input;
mod records;
mod state;

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
    routing::{delete, get, put},
};
use countersign_channel::http::{Refusal, require_bearer};
use countersign_gateway::Admin;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use utoipa::OpenApi;

use self::input::InPath;
use crate::Server;

#[derive(OpenApi)]
#[openapi(paths(
    state::questions,
    state::people,
    state::set_role,
    state::rules,
    state::revoke,
    state::agents,
    state::set_sponsor,
    state::usage,
    state::days,
    state::health,
    state::ignored,
    background::tasks,
    background::cancel_task,
    background::routines,
    background::pause_routine,
    apps::connected,
    records::copy,
    audit::list,
    audit::export,
    audit::verify,
))]
pub(crate) struct Description;

/// Each handler finds its workspace's [`Admin`] among the request's extensions.
fn handlers<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let routes = Router::new()
        .route("/questions", get(state::questions))
        .route("/people", get(state::people))
        .route("/people/{name}/role", put(state::set_role))
        .route("/rules", get(state::rules))
        .route("/rules/{name}", delete(state::revoke))
        .route("/agents", get(state::agents))
        .route("/agents/{name}/sponsor", put(state::set_sponsor))
        .route("/usage", get(state::usage))
        .route("/days", get(state::days))
        .route("/health", get(state::health))
        .route("/ignored", get(state::ignored))
        .route("/tasks", get(background::tasks))
        .route("/tasks/{name}", delete(background::cancel_task))
        .route("/routines", get(background::routines))
        .route("/routines/{name}/paused", put(background::pause_routine))
        .route("/records", get(records::copy))
        .route("/audit", get(audit::list))
        .route("/audit/export", get(audit::export))
        .route("/audit/verify", get(audit::verify));
    Router::new().nest("/w/{workspace}/v1", routes)
}

pub(crate) fn routes(server: Arc<Server>) -> Router<Arc<Server>> {
    handlers()
        .route("/w/{workspace}/v1/connected-apps", get(apps::connected))
        .route_layer(middleware::from_fn_with_state(server, admit))
}

async fn admit(
    State(server): State<Arc<Server>>,
    InPath { workspace, .. }: InPath,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    require_bearer(request.headers(), &server.admin_token)?;
    request.extensions_mut().insert(server.workspace(&workspace).await?.admin());
    Ok(next.run(request).await)
}

/// Answers in this process, for a caller who has the store itself and so needs no token.
pub async fn answer_directly(admin: Admin, mut request: Request) -> Response {
    request.extensions_mut().insert(admin);
    let Ok(response) = TowerToHyperService::new(handlers::<()>()).call(request).await;
    response
}
