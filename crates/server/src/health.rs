//! Liveness and readiness. Without the admin token they show no names.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
};
use countersign_channel::http::{Refusal, require_bearer};
use serde_json::{Value, json};

use crate::Server;

pub(crate) async fn alive() -> Json<Value> {
    Json(json!({ "alive": true }))
}

/// A broken channel does not make the gateway unready, since the others go on serving.
pub(crate) async fn ready(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let workspaces: BTreeMap<_, _> = server.workspaces.iter().map(|(name, gateway)| (name, gateway.health())).collect();
    let ready = workspaces.values().all(|health| health.store_fault.is_none());
    let report = if headers.contains_key(AUTHORIZATION) {
        require_bearer(&headers, &server.admin_token)?;
        json!({ "ready": ready, "workspaces": workspaces })
    } else {
        json!({ "ready": ready })
    };
    Ok((if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(report)))
}
