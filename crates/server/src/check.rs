//! Whether an outside agent may run a call itself.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use axum::{Extension, Json, body::Body, http::StatusCode};
use countersign_agent::Decision;
use countersign_channel::http::{Refusal, read_body};
use countersign_types::ToolCall;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use utoipa::ToSchema;

use crate::admitted::Admitted;

/// A caller who asks for longer is told to wait after this long, and can ask again.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const MOST_WAITS: usize = 256;
const ID_CHARACTERS: usize = 256;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Check {
    #[schema(min_length = 1)]
    tool: String,
    #[schema(value_type = Object)]
    args: Map<String, Value>,
    /// Asking again with the same id gives the same decision, and spends nothing.
    #[schema(min_length = 1, max_length = 256)]
    id: Option<String>,
    /// How many seconds to wait for the sponsor, up to 300.
    #[schema(minimum = 0)]
    wait_s: Option<f64>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "decision", rename_all = "lowercase")]
pub(crate) enum Checked {
    Allow,
    Wait { reason: String },
    Refuse { reason: String },
}

/// Each workspace's room for requests that are held open.
#[derive(Default)]
pub(crate) struct Waits(Mutex<BTreeMap<String, Arc<Semaphore>>>);

impl Waits {
    fn join(&self, workspace: &str) -> Result<OwnedSemaphorePermit, Refusal> {
        let mut rooms = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = rooms.entry(workspace.into()).or_insert_with(|| Arc::new(Semaphore::new(MOST_WAITS)));
        Arc::clone(room).try_acquire_owned().map_err(|_| {
            let error =
                format!("the limit of {MOST_WAITS} waiting requests is reached: ask later, or without `wait_s`");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, error)
        })
    }
}

/// Whether an outside agent may run a call itself. Asking again with the same call follows the same question.
#[utoipa::path(
    post,
    path = "/w/{workspace}/v1/check",
    tag = "agents",
    security(("agent_token" = [])),
    request_body = Check,
    responses((status = OK, body = Checked))
)]
pub(crate) async fn decide(
    Admitted { workspace, gate, body_limit }: Admitted,
    Extension(waits): Extension<Arc<Waits>>,
    body: Body,
) -> Result<Json<Checked>, Refusal> {
    let (call, id, wait) = read(&read_body(body, body_limit).await?).map_err(|problem| {
        let shape = r#"{"tool": "shell", "args": {"command": "df -h"}}, and if wanted an "id" and a "wait_s""#;
        Refusal::new(StatusCode::BAD_REQUEST, format!("{problem}; send JSON such as {shape}"))
    })?;
    let _place = (!wait.is_zero()).then(|| waits.join(&workspace)).transpose()?;
    Ok(Json(match gate.check(call, id, wait).await {
        Decision::Allow => Checked::Allow,
        Decision::Wait(reason) => Checked::Wait { reason },
        Decision::Refuse(reason) => Checked::Refuse { reason },
    }))
}

fn read(body: &[u8]) -> Result<(ToolCall, Option<String>, Duration), String> {
    let Check { tool, args, id, wait_s } = serde_json::from_slice(body).map_err(|error| error.to_string())?;
    if tool.is_empty() {
        return Err("`tool` is empty".into());
    }
    if id.as_ref().is_some_and(|id| !(1..=ID_CHARACTERS).contains(&id.chars().count())) {
        return Err(format!("an `id` is 1 to {ID_CHARACTERS} characters"));
    }
    let seconds = wait_s.unwrap_or_default().min(LONGEST_WAIT.as_secs_f64());
    let wait = Duration::try_from_secs_f64(seconds).map_err(|_| "`wait_s` is below zero")?;
    Ok((ToolCall { tool, args: args.into() }, id, wait))
}
