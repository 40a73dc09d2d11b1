//! The HTTP API: what every request goes through, and the routes that only read.

use std::{collections::HashMap, time::Duration};

use axum::{
    Json,
    extract::{FromRequest, Multipart, Path, Query, Request, State},
    http::{HeaderMap, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    BOT, Permission, SERVER, Shared, TOKEN,
    openapi::Operation,
    rates::too_many,
    sessions::DAILY_IDENTIFIES,
    shapes,
    world::{Kind, World, time_of},
};
use crate::{File, Op, emulator::menu_name};

const TAP_DEADLINE: Duration = Duration::from_secs(3);

/// A request, taken apart.
pub(super) struct Call {
    pub(super) method: Method,
    pub(super) path: Vec<String>,
    pub(super) query: HashMap<String, String>,
    pub(super) body: Value,
    /// Each with the name of its part.
    pub(super) files: Vec<(String, File)>,
}

/// One of Discord's errors.
pub(super) struct Refusal(pub(super) StatusCode, pub(super) u32, pub(super) &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "code": self.1, "message": self.2 }))).into_response()
    }
}

/// `Value::Null` stands for no content.
pub(super) type Answer = Result<Value, Refusal>;

pub(super) const UNKNOWN_MESSAGE: Refusal = Refusal(StatusCode::NOT_FOUND, 10_008, "Unknown Message");
const UNKNOWN_MEMBER: Refusal = Refusal(StatusCode::NOT_FOUND, 10_007, "Unknown Member");

pub(super) async fn serve(State(shared): State<Shared>, Path(path): Path<String>, request: Request) -> Response {
    let headers = request.headers().clone();
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !header(header::USER_AGENT).starts_with("DiscordBot (") {
        shared.stage.violations.add("a request had no `DiscordBot (url, version)` user agent");
        return StatusCode::FORBIDDEN.into_response();
    }
    if header(header::AUTHORIZATION).strip_prefix("Bot ") != Some(TOKEN) || shared.world().token_revoked {
        return Refusal(StatusCode::UNAUTHORIZED, 0, "401: Unauthorized").into_response();
    }
    // A body that cannot be read is one that was cut off.
    let Some(call) = Call::read(&path, request).await else { return StatusCode::REQUEST_TIMEOUT.into_response() };
    let operation = match Operation::check(&call) {
        Ok(operation) => operation,
        Err(problem) => return shared.world().invalid(format!("{} /{path}: {problem}", call.method)).into_response(),
    };
    let (op, write) = shared.world().purpose(&call);
    let is_tap = op == Op::AnswerTap;
    let carry_out = async {
        let mut world = shared.world();
        let headers = match if is_tap { Ok(HeaderMap::new()) } else { world.admit(write) } {
            Ok(headers) => headers,
            Err(too_many) => return *too_many,
        };
        match world.answer(&call) {
            Ok(Value::Null) => (StatusCode::NO_CONTENT, headers).into_response(),
            Ok(answer) => {
                if let Some(Err(problem)) = operation.map(|operation| operation.check_answer(&answer)) {
                    world.stage.violations.add(format!("the emulator's own answer to /{path} is wrong: {problem}"));
                }
                (headers, Json(answer)).into_response()
            }
            Err(refusal) => (headers, refusal).into_response(),
        }
    };
    shared.stage.faults.around(op, |wait| too_many(wait, false), carry_out).await
}

/// The server that holds files.
pub(super) async fn download(
    State(shared): State<Shared>,
    Path((channel, message)): Path<(u64, u64)>,
    Query(signature): Query<HashMap<String, u64>>,
    headers: HeaderMap,
) -> Result<Bytes, StatusCode> {
    if headers.contains_key(header::AUTHORIZATION) {
        shared.stage.violations.add("the token was sent to the server that holds files");
    }
    let world = shared.world();
    let is_current = signature.get("ex").is_some_and(|&expires| world.now().as_secs() < expires);
    let file = world.channels.get(&channel).and_then(|channel| channel.messages.get(&message)?.file.as_ref());
    file.filter(|_| is_current).map(|file| file.bytes.clone()).ok_or(StatusCode::NOT_FOUND)
}

impl Call {
    async fn read(path: &str, request: Request) -> Option<Self> {
        let (method, path) = (request.method().clone(), path.split('/').map(String::from).collect());
        let Query(query) = Query::try_from_uri(request.uri()).ok()?;
        let mut call = Self { method, path, query, body: Value::Null, files: Vec::new() };
        match request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()) {
            Some("application/json") => call.body = Json::from_request(request, &()).await.ok()?.0,
            Some(kind) if kind.starts_with("multipart/form-data") => {
                let mut form = Multipart::from_request(request, &()).await.ok()?;
                while let Some(part) = form.next_field().await.ok()? {
                    let (field, name) = (part.name()?.to_owned(), part.file_name().unwrap_or_default().to_owned());
                    let bytes = part.bytes().await.ok()?;
                    match field.as_str() {
                        "payload_json" => call.body = serde_json::from_slice(&bytes).ok()?,
                        _ => call.files.push((field, File { name, bytes })),
                    }
                }
            }
            _ => {}
        }
        Some(call)
    }

    fn route(&self) -> (&str, Vec<&str>) {
        (self.method.as_str(), self.path.iter().map(String::as_str).collect())
    }
}

impl World {
    /// Refuses a request that the bot should never have made.
    pub(super) fn invalid(&self, problem: impl Into<String>) -> Refusal {
        self.stage.violations.add(problem);
        Refusal(StatusCode::BAD_REQUEST, 50_035, "Invalid Form Body")
    }

    /// What a request is for, and the channel that it writes to.
    fn purpose(&self, call: &Call) -> (Op, Option<u64>) {
        let (method, path) = call.route();
        match (method, &path[..]) {
            ("POST" | "PATCH", ["channels", channel, "messages", ..]) => match self.open(channel) {
                Ok(channel) => (Op::Send(self.spot(channel).place), Some(channel)),
                Err(_) => (Op::Other, None),
            },
            (_, ["gateway", ..]) => (Op::Receive, None),
            (_, ["interactions", ..]) => (Op::AnswerTap, None),
            (_, ["guilds", _, "members", _]) => (Op::Membership, None),
            _ => (Op::Other, None),
        }
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let (method, path) = call.route();
        match (method, &path[..]) {
            ("GET", ["gateway", "bot"]) => {
                let (remaining, left) = self.allowance();
                let limit = json!({
                    "total": DAILY_IDENTIFIES, "remaining": remaining, "reset_after": left.as_millis() + 1,
                    "max_concurrency": 1,
                });
                Ok(json!({ "url": self.socket_url("new"), "shards": 1, "session_start_limit": limit }))
            }
            ("GET", ["oauth2", "applications", "@me"]) => Ok(self.application_json()),
            ("PUT", ["applications", application, "commands"]) if *application == BOT.to_string() => {
                self.set_menu(&call.body)
            }
            ("GET", ["users", "@me", "guilds"]) => Ok(self.joined_json()),
            ("POST", ["users", "@me", "channels"]) => {
                let person = id(&call.body["recipient_id"]).filter(|person| self.accounts.contains_key(person));
                let direct =
                    self.direct(person.ok_or(Refusal(StatusCode::BAD_REQUEST, 50_033, "Invalid Recipient(s)"))?);
                Ok(self.channel_json(direct))
            }
            ("POST", ["interactions", tap, token, "callback"]) => self.acknowledge(tap, token, &call.body),
            ("GET", ["guilds", server, ..]) if *server != SERVER.to_string() => {
                Err(Refusal(StatusCode::NOT_FOUND, 10_004, "Unknown Guild"))
            }
            ("GET", ["guilds", _]) => Ok(shapes::server()),
            ("GET", ["guilds", _, "roles"]) => Ok(shapes::roles()),
            ("GET", ["guilds", _, "members", user]) => {
                user.parse().ok().and_then(|user| self.member_json(user)).ok_or(UNKNOWN_MEMBER)
            }
            (_, ["channels", channel, rest @ ..]) => self.answer_for(self.open(channel)?, rest, call),
            _ => Err(self.no_route(call)),
        }
    }

    fn answer_for(&mut self, channel: u64, rest: &[&str], call: &Call) -> Answer {
        match (call.method.as_str(), rest) {
            ("GET", []) => Ok(self.channel_json(channel)),
            ("PATCH", []) => self.revive(channel, &call.body),
            ("GET", ["messages"]) => self.history(channel, &call.query),
            ("POST", ["messages"]) => self.create(channel, call),
            ("GET", ["messages", message]) => {
                self.require(channel, Permission::ReadMessageHistory)?;
                let message = message.parse().ok().and_then(|id| self.channels[&channel].messages.get(&id));
                Ok(self.message_json(message.ok_or(UNKNOWN_MESSAGE)?, self.content_intent))
            }
            ("PATCH", ["messages", message]) => self.update(channel, message, &call.body),
            ("POST", ["typing"]) => {
                self.stage.screen.show_work(&self.spot(channel));
                Ok(Value::Null)
            }
            ("GET", ["thread-members", user]) => match (&self.channels[&channel].kind, user.parse()) {
                (Kind::Thread { invited: Some(invited), .. }, Ok(user)) if invited.contains(&user) => {
                    Ok(self.thread_member_json(channel, user))
                }
                _ => Err(UNKNOWN_MEMBER),
            },
            _ => Err(self.no_route(call)),
        }
    }

    fn no_route(&self, call: &Call) -> Refusal {
        self.stage.violations.add(format!("there is no route {} /{}", call.method, call.path.join("/")));
        Refusal(StatusCode::NOT_FOUND, 0, "404: Not Found")
    }

    /// A channel that exists and that the bot can see.
    fn open(&self, channel: &str) -> Result<u64, Refusal> {
        match channel.parse().ok().filter(|channel| self.channels.contains_key(channel)) {
            Some(channel) if self.sees(BOT, channel) => Ok(channel),
            Some(_) => Err(Refusal(StatusCode::FORBIDDEN, 50_001, "Missing Access")),
            None => Err(Refusal(StatusCode::NOT_FOUND, 10_003, "Unknown Channel")),
        }
    }

    pub(super) fn require(&self, channel: u64, permission: Permission) -> Result<(), Refusal> {
        if self.server(channel).is_some() && self.withheld.contains(&permission) {
            return Err(Refusal(StatusCode::FORBIDDEN, 50_013, "Missing Permissions"));
        }
        Ok(())
    }

    /// The messages just after `after`, newest first.
    fn history(&self, channel: u64, query: &HashMap<String, String>) -> Answer {
        let number = |name| query.get(name).and_then(|value| value.parse::<u64>().ok());
        let (Some(after), limit @ 1..=100) = (number("after"), number("limit").unwrap_or(50)) else {
            return Err(self.invalid(format!("history was asked for with {query:?}")));
        };
        let limit = if self.require(channel, Permission::ReadMessageHistory).is_ok() { limit } else { 0 };
        let page: Vec<_> =
            self.channels[&channel].messages.range(after + 1..).take(limit.try_into().unwrap()).collect();
        Ok(page.iter().rev().map(|(_, message)| self.message_json(message, self.content_intent)).collect())
    }

    fn set_menu(&mut self, body: &Value) -> Answer {
        let commands = || body.as_array().into_iter().flatten();
        let names = commands().map(|command| menu_name(&command["name"], &command["description"], 100));
        self.menu =
            names.collect::<Option<_>>().ok_or_else(|| self.invalid(format!("a command in {body} is invalid")))?;
        Ok(commands().map(shapes::command).collect())
    }

    fn acknowledge(&mut self, tap: &str, token: &str, body: &Value) -> Answer {
        // A slash command has no message to update, so it must be answered with one.
        let is_command = tap.parse().is_ok_and(|tap| self.commands.contains(&tap));
        if body["type"] != if is_command { 4 } else { 6 } {
            return Err(self.invalid(format!("a tap was answered with {body}")));
        }
        let now = self.now();
        let tap = tap.parse().ok().filter(|&tap| token == shapes::tap_token(tap));
        match tap.and_then(|tap| Some((time_of(tap), self.taps.get_mut(&tap)?))) {
            Some((_, true)) => {
                Err(Refusal(StatusCode::BAD_REQUEST, 40_060, "Interaction has already been acknowledged."))
            }
            Some((tapped, acknowledged)) if now <= tapped + TAP_DEADLINE => {
                *acknowledged = true;
                Ok(Value::Null)
            }
            _ => Err(Refusal(StatusCode::NOT_FOUND, 10_062, "Unknown interaction")),
        }
    }
}

pub(super) fn id(value: &Value) -> Option<u64> {
    value.as_str()?.parse().ok()
}
