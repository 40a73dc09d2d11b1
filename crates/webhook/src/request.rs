//! Reads a request: JSON, or a form whose `message` part is that JSON and whose other parts are files.

use std::time::Duration;

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header::ACCEPT},
};
use countersign_channel::{
    Platform, Site,
    form::{self, Form},
    http::{Refusal, read_body},
};
use countersign_types::{Chat, Incoming, Place, RoomId, Sender, UserId};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Webhook, is_id};

const LONGEST_WAIT: Duration = Duration::from_mins(10);

#[derive(Deserialize)]
#[serde(expecting = r#"an object such as {"from": {"id": "priya"}, "text": "run df -h"}"#)]
struct Payload {
    id: Option<Id>,
    from: Option<From>,
    chat: Option<Id>,
    text: Option<String>,
    wait_s: Option<Value>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(expecting = r#"`from` to be an object such as {"id": "priya", "name": "Priya"}"#)]
struct From {
    id: Id,
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an id must be a string or a whole number")]
enum Id {
    Text(String),
    Number(i64),
}

impl Id {
    fn checked(self, field: &str) -> Result<String, Refusal> {
        let id = match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        };
        if is_id(&id) { Ok(id) } else { Err(bad(format!("`{field}` must be visible text of 1 to 128 bytes"))) }
    }
}

fn bad(problem: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, problem)
}

/// Only the first choice counts, since HTTP libraries list `text/plain` after JSON unasked.
pub(crate) fn prefers_text(headers: &HeaderMap) -> bool {
    let first = headers.get(ACCEPT).and_then(|value| value.to_str().ok()?.split([',', ';']).next());
    first.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("text/plain"))
}

/// The message, with its files made durable, and how long its response may wait.
pub(crate) async fn read(
    request: Request,
    site: &Site,
    pinned: Option<&UserId>,
) -> Result<(Incoming, Option<Duration>), Refusal> {
    let Form { message: json, files } = match form::boundary(&request) {
        Some(_) => form::read(request, site.body_limit as u64, site.attachment_limit).await?,
        None => Form { message: read_body(request.into_body(), site.body_limit).await?, files: Vec::new() },
    };
    let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&json);
    let payload: Payload =
        serde_json::from_slice(json).map_err(|error| bad(format!("the body cannot be read: {error}")))?;
    // Other fields are the caller's own business, unless one may be a misspelt `text`.
    if let (None, Some(field)) = (&payload.text, payload.unknown.keys().next()) {
        return Err(bad(format!("there is no `text`, and `{field}` is not a known field")));
    }
    let wait = payload.wait_s.map(|seconds| {
        let wait = seconds.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        wait.filter(|wait| *wait <= LONGEST_WAIT)
            .ok_or_else(|| bad(format!("`wait_s` must be a number from 0 to {}", LONGEST_WAIT.as_secs())))
    });
    let wait = wait.transpose()?;

    let sender = sender(payload.from, pinned)?;
    let place = match payload.chat {
        Some(room) => Place::Room(RoomId::new(room.checked("chat")?)),
        None => Place::Direct(sender.id.clone()),
    };
    // A sender's id holds no space, so no two senders' ids can run together.
    let dedup = payload.id.map(|id| id.checked("id")).transpose()?.map(|id| format!("{} {id}", sender.id));
    let chat = Chat { channel: site.name.clone(), place, thread: None };
    let mut message = Incoming { dedup, ..Incoming::new(chat, sender, payload.text.unwrap_or_default()) };
    for file in files {
        message.attachments.push(file.keep(&site.spool).await?);
    }
    Ok((message, wait))
}

fn sender(from: Option<From>, pinned: Option<&UserId>) -> Result<Sender, Refusal> {
    if let Some(id) = pinned {
        return Ok(Sender::new(id.clone(), id.as_str()));
    }
    let From { id, name } = from.ok_or_else(|| bad(r#"`from` is missing: add "from": {"id": "…"}"#))?;
    let id = id.checked("from.id")?;
    Webhook::check_user_id(&id).map_err(|rule| bad(format!("`from.id` is not valid: {rule}")))?;
    Ok(Sender::new(UserId::new(id), name.unwrap_or_default()))
}
