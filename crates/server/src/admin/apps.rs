//! What only a running gateway can find out about an app, since it alone may use the sponsor's account.

use std::{collections::BTreeMap, sync::Arc};

use axum::{Json, extract::State};
use countersign_channel::http::Refusal;
use serde_json::Value;

use super::input::InPath;
use crate::Server;

/// The tools of each app that a sponsor has signed in to, by its name, as the app lists them over MCP.
#[utoipa::path(get, path = "/w/{workspace}/v1/connected-apps", responses((status = OK, body = BTreeMap<String, Value>)))]
pub(super) async fn connected(
    State(server): State<Arc<Server>>,
    InPath { workspace, .. }: InPath,
) -> Result<Json<BTreeMap<String, Value>>, Refusal> {
    Ok(Json(server.workspace(&workspace).await?.connected_apps().await))
}
