//! What waits, who is who, and what is allowed.

#![expect(clippy::redundant_closure_for_method_calls, reason = "a method of `View` is tied to one of its lifetimes")]

use axum::{Extension, Json, http::StatusCode};
use countersign_channel::http::Refusal;
use countersign_core::{
    Role,
    admin::{Act, AgentView, Day, Declined, IgnoredView, QuestionFilter, QuestionPage, Roster, RuleView, UsageView},
};
use countersign_gateway::{Admin, Health};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::input::{InBody, InPath, InQuery};

const USUAL_DAYS: usize = 30;

pub(super) type Answer<T> = Result<Json<T>, Refusal>;

#[derive(Serialize, ToSchema)]
pub(super) struct Done {
    /// What was done, in a sentence.
    done: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRole {
    role: Role,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewSponsor {
    /// A key in the workspace file, or an identity.
    person: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Period {
    /// How many days, up to 400. The default is 30.
    count: Option<usize>,
}

pub(super) async fn act(admin: &Admin, act: Act) -> Answer<Done> {
    let done = admin.act(act).await?.map_err(|Declined(why)| Refusal::new(StatusCode::CONFLICT, why))?;
    Ok(Json(Done { done }))
}

/// The waiting questions, oldest first.
#[utoipa::path(get, path = "/w/{workspace}/v1/questions", params(QuestionFilter), responses((status = OK, body = QuestionPage)))]
pub(super) async fn questions(
    Extension(admin): Extension<Admin>,
    InQuery(filter): InQuery<QuestionFilter>,
) -> Answer<QuestionPage> {
    Ok(Json(admin.view(move |view| view.questions(&filter)).await?))
}

/// Everyone who is known, and the strangers who were turned away.
#[utoipa::path(get, path = "/w/{workspace}/v1/people", responses((status = OK, body = Roster)))]
pub(super) async fn people(Extension(admin): Extension<Admin>) -> Answer<Roster> {
    Ok(Json(admin.view(|view| view.people()).await?))
}

/// Gives someone a role, which admits a stranger. `name` is a key in the workspace file, or an identity.
#[utoipa::path(
    put,
    path = "/w/{workspace}/v1/people/{name}/role",
    request_body = NewRole,
    responses((status = OK, body = Done))
)]
pub(super) async fn set_role(
    Extension(admin): Extension<Admin>,
    path: InPath,
    InBody(body): InBody<NewRole>,
) -> Answer<Done> {
    act(&admin, Act::SetRole { who: path.name, role: body.role }).await
}

/// Every rule, with its last use.
#[utoipa::path(get, path = "/w/{workspace}/v1/rules", responses((status = OK, body = Vec<RuleView>)))]
pub(super) async fn rules(Extension(admin): Extension<Admin>) -> Answer<Vec<RuleView>> {
    Ok(Json(admin.view(|view| view.rules()).await?))
}

/// Revokes a rule that was made in chat. `name` is its id.
#[utoipa::path(delete, path = "/w/{workspace}/v1/rules/{name}", responses((status = OK, body = Done)))]
pub(super) async fn revoke(Extension(admin): Extension<Admin>, path: InPath) -> Answer<Done> {
    act(&admin, Act::RevokeRule { id: path.name }).await
}

/// Every agent, with its sponsor.
#[utoipa::path(get, path = "/w/{workspace}/v1/agents", responses((status = OK, body = Vec<AgentView>)))]
pub(super) async fn agents(Extension(admin): Extension<Admin>) -> Answer<Vec<AgentView>> {
    Ok(Json(admin.view(|view| view.agents()).await?))
}

/// Replaces the sponsor who paired, for this agent and every other that the file gives no sponsor.
#[utoipa::path(
    put,
    path = "/w/{workspace}/v1/agents/{name}/sponsor",
    request_body = NewSponsor,
    responses((status = OK, body = Done))
)]
pub(super) async fn set_sponsor(
    Extension(admin): Extension<Admin>,
    path: InPath,
    InBody(body): InBody<NewSponsor>,
) -> Answer<Done> {
    act(&admin, Act::SetSponsor { agent: path.name.as_str().into(), who: body.person }).await
}

/// Model tokens in the last 30 days, by agent, day and person.
#[utoipa::path(get, path = "/w/{workspace}/v1/usage", responses((status = OK, body = Vec<UsageView>)))]
pub(super) async fn usage(Extension(admin): Extension<Admin>) -> Answer<Vec<UsageView>> {
    Ok(Json(admin.view(|view| view.usage()).await?))
}

/// Each day's outcomes, time to answer and tokens, oldest first.
#[utoipa::path(get, path = "/w/{workspace}/v1/days", params(Period), responses((status = OK, body = Vec<Day>)))]
pub(super) async fn days(Extension(admin): Extension<Admin>, InQuery(period): InQuery<Period>) -> Answer<Vec<Day>> {
    Ok(Json(admin.view(move |view| view.days(period.count.unwrap_or(USUAL_DAYS))).await?))
}

/// Each channel's state and the reason for it, and the store's fault if it has one.
#[utoipa::path(
    get,
    path = "/w/{workspace}/v1/health",
    responses((status = OK, body = Object, example = json!({"channels": {"telegram": {"state": "connected"}}})))
)]
pub(super) async fn health(Extension(admin): Extension<Admin>) -> Json<Health> {
    Json(admin.health())
}

/// Why recent messages were ignored, the latest first. It holds no text of theirs.
#[utoipa::path(get, path = "/w/{workspace}/v1/ignored", responses((status = OK, body = Vec<IgnoredView>)))]
pub(super) async fn ignored(Extension(admin): Extension<Admin>) -> Answer<Vec<IgnoredView>> {
    Ok(Json(admin.view(|view| view.ignored()).await?))
}
