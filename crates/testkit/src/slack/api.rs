//! What happens to every call of the Web API before and after its method.

use std::time::Duration;

use axum::{
    Json,
    extract::{Path, RawQuery, State},
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    APP_TOKEN, BOT_TOKEN, Shared,
    courier::Mode,
    reference,
    world::{World, extend},
};
use crate::Op;

/// The methods that read a JSON body. Others ignore one.
const TAKE_JSON: [&str; 4] = ["chat.postMessage", "chat.update", "conversations.open", "files.completeUploadExternal"];

pub(super) struct Call {
    pub(super) method: String,
    pub(super) verb: Method,
    pub(super) is_json: bool,
    /// An object. From a query or a form, every value is a string.
    pub(super) arguments: Value,
}

impl Call {
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str()
    }

    pub(super) fn required(&self, name: &str) -> Result<&str, Refusal> {
        self.text(name).ok_or_else(|| Refusal::mistake("invalid_arguments", format!("`{name}` is missing")))
    }
}

pub(super) struct Refusal {
    error: &'static str,
    needed: Option<String>,
    /// What the bot should have known.
    mistake: Option<String>,
}

impl Refusal {
    pub(super) fn mistake(error: &'static str, what: impl Into<String>) -> Self {
        Self { mistake: Some(what.into()), ..error.into() }
    }
}

impl From<&'static str> for Refusal {
    fn from(error: &'static str) -> Self {
        Self { error, needed: None, mistake: None }
    }
}

impl World {
    pub(super) fn require(&self, scope: &str) -> Result<(), Refusal> {
        let missing = || Refusal { needed: Some(scope.into()), .."missing_scope".into() };
        self.scopes.contains(scope).then_some(()).ok_or_else(missing)
    }
}

pub(super) async fn serve(
    State(shared): State<Shared>,
    Path(method): Path<String>,
    RawQuery(query): RawQuery,
    verb: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let is_json = headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    let arguments = if is_json && TAKE_JSON.contains(&method.as_str()) {
        serde_json::from_slice(&body).unwrap_or_default()
    } else {
        let (query, form) = (query.unwrap_or_default(), if is_json { Bytes::new() } else { body });
        url::form_urlencoded::parse(query.as_bytes()).chain(url::form_urlencoded::parse(&form)).collect()
    };
    let call = Call { method, verb, is_json, arguments };
    if let Err(refusal) = authenticate(&shared, &call, &headers) {
        return answer(&shared, &call, Err(refusal));
    }
    *shared.world().calls.entry(call.method.clone()).or_default() += 1;
    let carry_out = async {
        let checked = reference::check(&call).map_err(|what| Refusal::mistake("invalid_arguments", what));
        let result = checked.and_then(|()| shared.world().carry_out(&call));
        answer(&shared, &call, result)
    };
    shared.stage.faults.around(purpose(&shared, &call), limited, carry_out).await
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    headers.get("authorization")?.to_str().ok()?.strip_prefix("Bearer ")
}

fn authenticate(shared: &Shared, call: &Call, headers: &HeaderMap) -> Result<(), Refusal> {
    let expected = if call.method == "apps.connections.open" { APP_TOKEN } else { BOT_TOKEN };
    match bearer(headers) {
        None => Err(Refusal::mistake("not_authed", "it has no token")),
        Some(token) if token != APP_TOKEN && token != BOT_TOKEN => Err("invalid_auth".into()),
        Some(token) if token != expected => Err(Refusal::mistake("not_allowed_token_type", "it has the other token")),
        Some(_) if shared.world().tokens_revoked => Err("token_revoked".into()),
        Some(_) => Ok(()),
    }
}

fn purpose(shared: &Shared, call: &Call) -> Op {
    let channel = call.text("channel").or(call.text("channel_id")).unwrap_or_default();
    match call.method.as_str() {
        "chat.postMessage" | "chat.update" | "files.completeUploadExternal" => {
            shared.world().chats.get(channel).map_or(Op::Other, |chat| Op::Send(chat.place.clone()))
        }
        "apps.connections.open" => Op::Receive,
        "auth.test" if shared.courier.mode == Mode::Events => Op::Receive,
        "conversations.members" => Op::Membership,
        _ => Op::Other,
    }
}

/// A refusal is a 200 too.
fn answer(shared: &Shared, call: &Call, result: Result<Value, Refusal>) -> Response {
    let mut body = json!({ "ok": result.is_ok() });
    match result {
        Ok(fields) => extend(&mut body, fields),
        Err(Refusal { error, needed, mistake }) => {
            body["error"] = error.into();
            if let Some(scope) = needed {
                body["needed"] = scope.into();
            }
            if let Some(mistake) = mistake {
                shared.stage.violations.add(format!("{} was refused with {error}: {mistake}", call.method));
            }
        }
    }
    let scopes = shared.world().scopes.iter().copied().collect::<Vec<_>>().join(",");
    ([("x-oauth-scopes", scopes)], Json(body)).into_response()
}

fn limited(wait: Duration) -> Response {
    let seconds = wait.as_millis().div_ceil(1000).to_string();
    let body = Json(json!({ "ok": false, "error": "ratelimited" }));
    (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)], body).into_response()
}
