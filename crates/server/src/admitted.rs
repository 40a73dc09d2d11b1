//! A caller who has shown an agent's token, or a running turn's.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{StatusCode, header::ORIGIN, request::Parts},
};
use countersign_agent::Gate;
use countersign_channel::http::{Refusal, open_with_bearer};

use crate::{Server, not_found};

pub(crate) struct Admitted {
    pub(crate) workspace: String,
    pub(crate) gate: Arc<dyn Gate>,
    pub(crate) body_limit: usize,
}

impl FromRequestParts<Arc<Server>> for Admitted {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let Path(workspace) =
            Path::<String>::from_request_parts(parts, &()).await.map_err(|_| not_found("workspace"))?;
        let gateway = server.workspace(&workspace).await?;
        let gate = open_with_bearer(&parts.headers, |token| gateway.gate_for(token))?;
        if parts.headers.contains_key(ORIGIN) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "this route is not for web pages: send no `Origin`"));
        }
        Ok(Self { workspace, gate, body_limit: gateway.limits().body.as_u64().try_into().unwrap_or(usize::MAX) })
    }
}
