//! Liveness and readiness. Without the admin token they show no names.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
};
use countersign_channel::http::{Refusal, require_bearer};
use serde_json::{Map, Value, json};

use crate::{Server, Standing};

/// Answers while the process is alive.
#[utoipa::path(
    get,
    path = "/healthz",
    tag = "health",
    responses((status = OK, body = Object, example = json!({"alive": true})))
)]
pub(crate) async fn alive() -> Json<Value> {
    Json(json!({ "alive": true }))
}

/// Whether any workspace can be served. With the admin token it adds each one's state, and its channels'.
///
/// A broken channel or workspace does not make the gateway unready, since the others go on serving.
#[utoipa::path(
    get,
    path = "/readyz",
    tag = "health",
    security((), ("admin_token" = [])),
    responses(
        (status = OK, body = Object, example = json!({"ready": true})),
        (status = SERVICE_UNAVAILABLE, description = "Not ready.", body = Object, example = json!({"ready": false}))
    )
)]
pub(crate) async fn ready(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let (all, trouble) = (server.workspaces.all(), server.workspaces.trouble());
    let failing = all.values().filter(|standing| is_failing(standing)).count();
    let ready = trouble.is_none() && failing < all.len();
    let mut report = Map::from_iter([("ready".into(), ready.into())]);
    report.extend((failing > 0).then(|| ("failing".into(), failing.into())));
    if headers.contains_key(AUTHORIZATION) {
        require_bearer(&headers, &server.admin_token)?;
        report.extend(trouble.map(|trouble| ("reason".into(), trouble.into())));
        report.insert("workspaces".into(), all.iter().map(|(name, standing)| (name, describe(standing))).collect());
    }
    Ok((if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(report.into())))
}

fn is_failing(standing: &Standing) -> bool {
    match standing {
        Standing::Serving(gateway) => gateway.health().store_fault.is_some(),
        Standing::Starting | Standing::Elsewhere(_) => false,
        Standing::Broken(_) => true,
    }
}

fn describe(standing: &Standing) -> Value {
    match standing {
        Standing::Serving(gateway) => {
            let state = if gateway.is_draining() { "draining" } else { "serving" };
            let mut health = json!(gateway.health());
            health.as_object_mut().map(|fields| fields.insert("state".into(), state.into()));
            health
        }
        Standing::Starting => json!({ "state": "starting" }),
        Standing::Broken(reason) => json!({ "state": "broken", "reason": reason }),
        Standing::Elsewhere(node) => json!({ "state": "elsewhere", "node": node }),
    }
}
