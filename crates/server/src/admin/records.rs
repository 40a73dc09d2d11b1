//! The records, for a backup.

use axum::{Extension, http::header::CONTENT_TYPE, response::IntoResponse};
use countersign_gateway::Admin;

/// Streams every record but the secret ones, for `countersign backup`. A whole copy ends with the line `End`.
#[utoipa::path(
    get,
    path = "/w/{workspace}/v1/records",
    responses((status = OK, body = String, content_type = "text/plain"))
)]
pub(super) async fn copy(Extension(admin): Extension<Admin>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; charset=utf-8")], admin.records())
}
