//! Reading and verifying the audit log.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State, rejection::QueryRejection},
    http::{HeaderMap, StatusCode},
};
use countersign_channel::http::{Refusal, require_bearer};
use countersign_core::audit::{Filter, Page, Verification};
use countersign_types::Digest;
use serde::Deserialize;

use crate::Server;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Anchor {
    /// A head hash that was noted earlier, and kept elsewhere.
    head: Option<Digest>,
}

pub(crate) async fn list(
    State(server): State<Arc<Server>>,
    Path(workspace): Path<String>,
    headers: HeaderMap,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Page>, Refusal> {
    require_bearer(&headers, &server.admin_token)?;
    Ok(Json(server.workspace(&workspace).await?.admin().audit(understood(filter)?).await?))
}

/// Reads a page at a time, so that chat goes on meanwhile.
pub(crate) async fn verify(
    State(server): State<Arc<Server>>,
    Path(workspace): Path<String>,
    headers: HeaderMap,
    anchor: Result<Query<Anchor>, QueryRejection>,
) -> Result<Json<Verification>, Refusal> {
    require_bearer(&headers, &server.admin_token)?;
    Ok(Json(server.workspace(&workspace).await?.admin().verify(understood(anchor)?.head).await?))
}

fn understood<T>(query: Result<Query<T>, QueryRejection>) -> Result<T, Refusal> {
    query.map(|Query(query)| query).map_err(|rejection| Refusal::new(StatusCode::BAD_REQUEST, rejection.body_text()))
}
