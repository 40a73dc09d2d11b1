//! Liveness and readiness. Without the admin token they show no names.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
};
use countersign_channel::http::{Refusal, require_bearer};
use serde_json::{Value, json};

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

/// Whether every workspace is serving. With the admin token it adds each one's state, and its channels'.
///
/// A broken channel does not make the gateway unready, since the others go on serving.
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
    let all = server.workspaces.all();
    let ready = all.values().all(is_serving);
    let report = if headers.contains_key(AUTHORIZATION) {
        require_bearer(&headers, &server.admin_token)?;
        let workspaces: BTreeMap<_, _> = all.iter().map(|(name, standing)| (name, describe(standing))).collect();
        json!({ "ready": ready, "workspaces": workspaces })
    } else {
        json!({ "ready": ready })
    };
    Ok((if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(report)))
}

fn is_serving(standing: &Standing) -> bool {
    match standing {
        Standing::Serving(gateway) => gateway.health().store_fault.is_none(),
        Standing::Elsewhere(_) => true,
        Standing::Starting | Standing::Broken(_) => false,
    }
}

fn describe(standing: &Standing) -> Value {
    match standing {
        Standing::Serving(gateway) => {
            let mut health = json!(gateway.health());
            health.as_object_mut().map(|fields| fields.insert("state".into(), "serving".into()));
            health
        }
        Standing::Starting => json!({ "state": "starting" }),
        Standing::Broken(reason) => json!({ "state": "broken", "reason": reason }),
        Standing::Elsewhere(node) => json!({ "state": "elsewhere", "node": node }),
    }
}
