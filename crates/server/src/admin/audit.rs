//! Reading, exporting and verifying the audit log.

use axum::{
    Extension, Json,
    http::{HeaderMap, header::ACCEPT},
    response::Response,
};
use countersign_channel::http::Refusal;
use countersign_core::audit::{Filter, Page, Record, Verification};
use countersign_gateway::{
    Admin,
    export::{self, Format},
};
use countersign_types::Digest;
use serde::Deserialize;
use utoipa::IntoParams;

use super::input::InQuery;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Anchor {
    /// A head hash that was noted earlier, and kept elsewhere.
    #[param(value_type = Option<String>, pattern = "^[0-9a-fA-F]{64}$")]
    head: Option<Digest>,
}

/// One page of the records that pass every filter.
#[utoipa::path(get, path = "/w/{workspace}/v1/audit", params(Filter), responses((status = OK, body = Page)))]
pub(super) async fn list(
    Extension(admin): Extension<Admin>,
    InQuery(filter): InQuery<Filter>,
) -> Result<Json<Page>, Refusal> {
    Ok(Json(admin.audit(filter).await?))
}

/// Streams every record that passes the filters: as JSON or, with `Accept: text/csv`, as CSV.
#[utoipa::path(
    get,
    path = "/w/{workspace}/v1/audit/export",
    params(Filter),
    responses((status = OK, content((Vec<Record> = "application/json"), (String = "text/csv"))))
)]
pub(super) async fn export(
    Extension(admin): Extension<Admin>,
    headers: HeaderMap,
    InQuery(filter): InQuery<Filter>,
) -> Response {
    let wants_csv = headers.get(ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/csv"));
    export::download(admin, filter, if wants_csv { Format::Csv } else { Format::Json })
}

/// Checks the whole chain.
#[utoipa::path(
    get,
    path = "/w/{workspace}/v1/audit/verify",
    params(Anchor),
    responses((status = OK, body = Verification))
)]
pub(super) async fn verify(
    Extension(admin): Extension<Admin>,
    InQuery(anchor): InQuery<Anchor>,
) -> Result<Json<Verification>, Refusal> {
    Ok(Json(admin.verify(anchor.head).await?))
}
