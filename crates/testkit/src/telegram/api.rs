//! The routes, the shape of answers, and the methods that send nothing.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Path, Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{any, get},
};
use serde_json::{Value, json};

use super::{
    Shared, TelegramEmulator,
    params::Params,
    queue::{self, TAPS_KEPT},
    spec,
    world::{World, bot, spot},
};
use crate::{Op, emulator::menu_name};

const LARGEST_DOWNLOAD: usize = 20 << 20;
const LONGEST_TAP_ANSWER: usize = 200;

pub(super) type Answer = Result<Value, Refusal>;

#[derive(Debug)]
pub(super) struct Refusal {
    code: u16,
    description: String,
    parameters: Option<Value>,
    /// The bot should have known better.
    is_violation: bool,
}

impl Refusal {
    fn new(code: u16, description: impl Into<String>) -> Self {
        Self { code, description: description.into(), parameters: None, is_violation: false }
    }

    pub(super) fn bad(why: &str) -> Self {
        Self::new(400, format!("Bad Request: {why}"))
    }

    pub(super) fn mistake(why: &str) -> Self {
        Self::bad(why).foreseeable()
    }

    pub(super) fn migrated(to: i64) -> Self {
        let parameters = Some(json!({"migrate_to_chat_id": to}));
        Self { parameters, ..Self::bad("group chat was upgraded to a supergroup chat") }
    }

    pub(super) fn unauthorized() -> Self {
        Self::new(401, "Unauthorized")
    }

    pub(super) fn forbidden(why: &str) -> Self {
        Self::new(403, format!("Forbidden: {why}"))
    }

    pub(super) fn conflict(why: &str) -> Self {
        Self::new(409, format!("Conflict: {why}"))
    }

    pub(super) fn too_large() -> Self {
        Self::new(413, "Request Entity Too Large").foreseeable()
    }

    pub(super) fn limited(wait: Duration) -> Self {
        let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
        let parameters = Some(json!({"retry_after": seconds}));
        Self { parameters, ..Self::new(429, format!("Too Many Requests: retry after {seconds}")) }
    }

    pub(super) fn foreseeable(self) -> Self {
        Self { is_violation: true, ..self }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut body = json!({"ok": false, "error_code": self.code, "description": self.description});
        if let Some(parameters) = self.parameters {
            body["parameters"] = parameters;
        }
        respond(body)
    }
}

fn respond(body: Value) -> Response {
    let code = body["error_code"].as_u64().unwrap_or(200).try_into().unwrap();
    (StatusCode::from_u16(code).unwrap(), Json(body)).into_response()
}

pub(super) fn routes(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/{bot}/{method}", any(call))
        .route("/file/{bot}/documents/{id}", get(download))
        .fallback(async || Refusal::new(404, "Not Found"))
        .layer(DefaultBodyLimit::disable())
        .with_state(shared)
}

fn check_token(shared: &Shared, bot: &str) -> Result<(), Refusal> {
    match bot.strip_prefix("bot").filter(|token| token.contains(':')) {
        None => Err(Refusal::new(404, "Not Found")),
        Some(TelegramEmulator::TOKEN) if !shared.world().revoked => Ok(()),
        Some(_) => Err(Refusal::unauthorized()),
    }
}

async fn download(
    State(shared): State<Arc<Shared>>,
    Path((bot, id)): Path<(String, usize)>,
) -> Result<Response, Refusal> {
    check_token(&shared, &bot)?;
    let file = shared.world().files.get(id).cloned();
    Ok(file.ok_or_else(|| Refusal::new(404, "Not Found"))?.into_response())
}

async fn call(
    State(shared): State<Arc<Shared>>,
    Path((bot, method)): Path<(String, String)>,
    request: Request,
) -> Result<Response, Refusal> {
    check_token(&shared, &bot)?;
    let method = method.to_ascii_lowercase();
    // A cut connection leaves a body unreadable too, so this is no violation.
    let params = Params::read(request).await.ok_or_else(|| Refusal::bad("the request cannot be read"))?;
    let violations = &shared.stage.violations;
    for problem in spec::problems(&method, &params.values) {
        violations.add(problem);
    }

    let op = match (method.as_str(), params.chat()) {
        ("sendmessage" | "editmessagetext" | "senddocument", Some(chat)) => Op::Send(spot(chat, None).place),
        ("getupdates" | "setwebhook", _) => Op::Receive,
        ("answercallbackquery", _) => Op::AnswerTap,
        ("getchatmember", _) => Op::Membership,
        _ => Op::Other,
    };
    let carry_out = async {
        if let Some(body) = shared.world().take_canned(&method) {
            return respond(body);
        }
        match answer(&shared, &method, &params).await {
            Ok(result) => respond(json!({"ok": true, "result": result})),
            Err(refusal) => {
                if refusal.is_violation {
                    violations.add(format!("{method}: {} for {:?}", refusal.description, params.values));
                }
                refusal.into_response()
            }
        }
    };
    Ok(shared.stage.faults.around(op, |wait| Refusal::limited(wait).into_response(), carry_out).await)
}

async fn answer(shared: &Shared, method: &str, params: &Params) -> Answer {
    match method {
        "getupdates" => queue::get_updates(shared, params).await,
        "setwebhook" | "deletewebhook" => shared.change(|world| world.queue.register(params)),
        "answercallbackquery" => shared.change(|world| world.answer_tap(params)),
        "getwebhookinfo" => Ok(shared.world().queue.webhook_info()),
        "getme" => Ok(shared.world().me()),
        "setmycommands" => shared.world().set_menu(params),
        "getchatmember" => shared.world().member(params),
        "getfile" => shared.world().file(params),
        "sendmessage" => shared.world().send_message(params),
        "senddocument" => shared.world().send_document(params),
        "editmessagetext" => shared.world().edit_message(params),
        "sendchataction" => shared.world().send_action(params),
        _ => Err(Refusal::new(404, "Not Found").foreseeable()),
    }
}

impl World {
    fn take_canned(&mut self, method: &str) -> Option<Value> {
        let position = self.canned.iter().position(|(its_method, _)| its_method == method)?;
        Some(self.canned.remove(position).1)
    }

    fn me(&self) -> Value {
        let mut me = bot();
        me["can_join_groups"] = true.into();
        me["can_read_all_group_messages"] = (!self.privacy_mode).into();
        me
    }

    fn set_menu(&mut self, params: &Params) -> Answer {
        let commands = params["commands"].as_array().filter(|commands| commands.len() <= 100);
        let names =
            commands.into_iter().flatten().map(|command| menu_name(&command["command"], &command["description"], 256));
        self.menu = names.collect::<Option<_>>().ok_or_else(|| Refusal::mistake("BOT_COMMAND_INVALID"))?;
        Ok(true.into())
    }

    fn answer_tap(&mut self, params: &Params) -> Answer {
        if params["text"].as_str().is_some_and(|text| text.chars().count() > LONGEST_TAP_ANSWER) {
            return Err(Refusal::mistake("MESSAGE_TOO_LONG"));
        }
        match params["callback_query_id"].as_str().and_then(|id| self.open_taps.remove(id)) {
            Some(tapped) if self.now() < tapped + TAPS_KEPT => Ok(true.into()),
            _ => Err(Refusal::bad("query is too old and response timeout expired or query id is invalid")),
        }
    }

    fn member(&self, params: &Params) -> Answer {
        let chat = &self.chats[&self.open_chat(params)?];
        let id = params["user_id"].as_i64().ok_or_else(|| Refusal::mistake("invalid user_id specified"))?;
        let user = self.users.get(&id).ok_or_else(|| Refusal::bad("PARTICIPANT_ID_INVALID"))?;
        Ok(json!({"user": user, "status": if chat.members.contains(&id) { "member" } else { "left" }}))
    }

    fn file(&self, params: &Params) -> Answer {
        let id = params["file_id"].as_str().unwrap_or_default();
        match id.parse().ok().and_then(|id: usize| self.files.get(id)).map(bytes::Bytes::len) {
            None => Err(Refusal::bad("invalid file_id")),
            Some(size) if size > LARGEST_DOWNLOAD => Err(Refusal::bad("file is too big")),
            Some(size) => Ok(
                json!({"file_id": id, "file_unique_id": id, "file_size": size, "file_path": format!("documents/{id}")}),
            ),
        }
    }
}
