//! Asking this node to read its files again.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use countersign_channel::http::{Refusal, require_bearer};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use utoipa::ToSchema;

use crate::Server;

/// Carries each request to whoever owns the configuration. The error says why nothing was changed.
pub type Reloads = mpsc::Sender<oneshot::Sender<Result<Reloaded, String>>>;

/// What became of each workspace, apart from those that run on as they were.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Reloaded {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// Those that do not run as their file says, with the reason.
    pub failed: BTreeMap<String, String>,
}

/// Has this node read its files again. If one has a mistake, nothing changes.
#[utoipa::path(
    post,
    path = "/v1/reload",
    tag = "operations",
    security(("admin_token" = [])),
    responses((status = OK, body = Reloaded))
)]
pub(crate) async fn reload(State(server): State<Arc<Server>>, headers: HeaderMap) -> Result<Json<Reloaded>, Refusal> {
    require_bearer(&headers, &server.admin_token)?;
    let (report, result) = oneshot::channel();
    server.reloads.send(report).await.ok();
    let result = result.await.map_err(|_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the gateway is stopping"))?;
    result.map(Json).map_err(|why| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, why))
}
