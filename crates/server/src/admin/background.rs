//! Tasks and routines.

use axum::{Extension, Json, http::StatusCode};
use countersign_channel::http::Refusal;
use countersign_core::admin::{Act, RoutineFilter, RoutinePage, TaskFilter, TaskPage};
use countersign_gateway::Admin;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    input::{InBody, InPath, InQuery},
    state::{Answer, Done, act},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pause {
    paused: bool,
}

/// The unfinished tasks, or those that have lately ended.
#[utoipa::path(get, path = "/w/{workspace}/v1/tasks", params(TaskFilter), responses((status = OK, body = TaskPage)))]
pub(super) async fn tasks(
    Extension(admin): Extension<Admin>,
    InQuery(filter): InQuery<TaskFilter>,
) -> Answer<TaskPage> {
    Ok(Json(admin.view(move |view| view.tasks(&filter)).await?))
}

/// Cancels a task, with its cards. `name` is its id.
#[utoipa::path(delete, path = "/w/{workspace}/v1/tasks/{name}", responses((status = OK, body = Done)))]
pub(super) async fn cancel_task(Extension(admin): Extension<Admin>, path: InPath) -> Answer<Done> {
    let id = path
        .name
        .parse()
        .map_err(|_| Refusal::new(StatusCode::CONFLICT, "there is no such task: an id is written like t12"))?;
    act(&admin, Act::CancelTask { id }).await
}

/// The routines, each with its next run.
#[utoipa::path(get, path = "/w/{workspace}/v1/routines", params(RoutineFilter), responses((status = OK, body = RoutinePage)))]
pub(super) async fn routines(
    Extension(admin): Extension<Admin>,
    InQuery(filter): InQuery<RoutineFilter>,
) -> Answer<RoutinePage> {
    Ok(Json(admin.view(move |view| view.routines(&filter)).await?))
}

/// Pauses a routine, or resumes it.
#[utoipa::path(
    put,
    path = "/w/{workspace}/v1/routines/{name}/paused",
    request_body = Pause,
    responses((status = OK, body = Done))
)]
pub(super) async fn pause_routine(
    Extension(admin): Extension<Admin>,
    path: InPath,
    InBody(Pause { paused }): InBody<Pause>,
) -> Answer<Done> {
    act(&admin, Act::PauseRoutine { name: path.name, paused }).await
}
