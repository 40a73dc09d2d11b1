//! The bot's sends and edits.

use std::{collections::HashSet, time::Duration};

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{
    BOT, Permission,
    api::{Answer, Call, Refusal, UNKNOWN_MESSAGE, id},
    client,
    world::{Kind, Message, World, time_of},
};
use crate::{File, Handle, Look, Ping, SeenButton};

const NONCE_REMEMBERED: Duration = Duration::from_mins(3);
const LARGEST_FILE: usize = 10 << 20;
const SUPPRESS_EMBEDS: u64 = 4;
const LOCKED: Refusal = Refusal(StatusCode::FORBIDDEN, 160_005, "Thread is locked");

impl World {
    pub(super) fn create(&mut self, channel: u64, call: &Call) -> Answer {
        let body = &call.body;
        self.check_writable(channel)?;
        if *body == json!({}) {
            return Err(Refusal(StatusCode::BAD_REQUEST, 50_006, "Cannot send an empty message"));
        }
        let draft = Message { channel, author: BOT, file: self.upload(channel, call)?, ..Message::default() };
        let draft = Message { reply_to: self.reply_target(channel, body)?, ..self.revised(draft, body)? };

        let nonce = body.get("nonce").map(|nonce| nonce.as_str().map_or_else(|| nonce.to_string(), String::from));
        if nonce.as_ref().is_some_and(|nonce| nonce.chars().count() > 25) {
            return Err(self.invalid(format!("the nonce {nonce:?} is too long")));
        }
        let earlier = nonce.as_ref().and_then(|nonce| self.nonces.get(nonce)).filter(|_| body["enforce_nonce"] == true);
        if let Some(earlier) = earlier.filter(|earlier| self.now() < time_of(earlier.id) + NONCE_REMEMBERED) {
            return Ok(self.message_json(earlier, true));
        }

        let message = self.post(draft);
        self.nonces.extend(nonce.map(|nonce| (nonce, message.clone())));
        let mut look = look(&message, body);
        let pings_author = body["allowed_mentions"].is_null() || body["allowed_mentions"]["replied_user"] == true;
        let author = self.replied_to(&message).map(|earlier| earlier.author).filter(|_| pings_author);
        look.pings.extend(author.map(|author| Ping::Person(countersign_types::UserId::new(author))));
        let handle = Handle { spot: self.spot(channel), id: message.id.to_string() };
        self.stage.screen.show(handle, message.reply_to.map(|earlier| earlier.to_string()), look);
        Ok(self.message_json(&message, true))
    }

    pub(super) fn update(&mut self, channel: u64, message: &str, body: &Value) -> Answer {
        let earlier = message.parse().ok().and_then(|id| self.channels[&channel].messages.get(&id));
        let earlier = earlier.ok_or(UNKNOWN_MESSAGE)?.clone();
        if earlier.author != BOT {
            return Err(Refusal(StatusCode::FORBIDDEN, 50_005, "Cannot edit a message authored by another user"));
        }
        match self.channels[&channel].kind {
            Kind::Thread { archived: true, .. } => {
                return Err(Refusal(StatusCode::BAD_REQUEST, 50_083, "Thread is archived"));
            }
            Kind::Thread { locked: true, .. } => return Err(LOCKED),
            _ => {}
        }
        let edited = self.edit(self.revised(earlier, body)?);
        self.stage.screen.change(&self.spot(channel).place, message, look(&edited, body));
        Ok(self.message_json(&edited, true))
    }

    pub(super) fn revive(&mut self, thread: u64, body: &Value) -> Answer {
        match self.channels[&thread].kind {
            Kind::Thread { locked: true, .. } => return Err(LOCKED),
            Kind::Thread { .. } if *body == json!({ "archived": false }) => self.set_archived(thread, false),
            _ => return Err(self.invalid(format!("the bot has no permission to set {body} on a channel"))),
        }
        Ok(self.channel_json(thread))
    }

    fn check_writable(&self, channel: u64) -> Result<(), Refusal> {
        match self.channels[&channel].kind {
            Kind::Thread { locked: true, .. } => Err(LOCKED),
            Kind::Direct { person } if self.accounts[&person].blocks_bot => {
                Err(Refusal(StatusCode::FORBIDDEN, 50_007, "Cannot send messages to this user"))
            }
            _ => self.require(channel, Permission::SendMessages),
        }
    }

    fn upload(&self, channel: u64, call: &Call) -> Result<Option<File>, Refusal> {
        let described = call.body["attachments"].as_array().map(Vec::as_slice).unwrap_or_default();
        let file = match (&call.files[..], described) {
            ([], []) => return Ok(None),
            ([(part, file)], [described]) if part == "files[0]" && described["id"] == "0" => {
                File { name: described["filename"].as_str().unwrap_or(&file.name).into(), bytes: file.bytes.clone() }
            }
            _ => return Err(self.invalid("the files and their descriptions do not match")),
        };
        if file.bytes.len() > LARGEST_FILE {
            self.stage.violations.add(format!("a file had {} bytes", file.bytes.len()));
            return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, 40_005, "Request entity too large"));
        }
        self.require(channel, Permission::AttachFiles).map(|()| Some(file))
    }

    fn reply_target(&self, channel: u64, body: &Value) -> Result<Option<u64>, Refusal> {
        let reference = &body["message_reference"];
        let Some(earlier) = id(&reference["message_id"]) else { return Ok(None) };
        if self.require(channel, Permission::ReadMessageHistory).is_err() {
            return Err(Refusal(
                StatusCode::FORBIDDEN,
                160_002,
                "Cannot reply without permission to read message history",
            ));
        }
        let exists = self.channels[&channel].messages.contains_key(&earlier);
        if !exists && reference["fail_if_not_exists"] != false {
            return Err(self.invalid("a reply insisted on a message that is gone"));
        }
        Ok(exists.then_some(earlier))
    }

    /// `message` with the fields that `body` sets. Those that it leaves out stay as they are.
    fn revised(&self, mut message: Message, body: &Value) -> Result<Message, Refusal> {
        if let Some(content) = body["content"].as_str() {
            message.content = content.into();
        }
        if let Some(rows) = body["components"].as_array() {
            message.rows =
                numbered(rows).ok_or_else(|| self.invalid(format!("bad buttons: {}", body["components"])))?;
        }
        message.flags = body["flags"].as_u64().unwrap_or(message.flags);
        let length = message.content.chars().count();
        if length > 2000 {
            return Err(self.invalid(format!("a message had {length} characters")));
        }
        if message.content.trim().is_empty() && message.file.is_none() && message.rows.is_empty() {
            self.stage.violations.add("a message was empty");
            return Err(Refusal(StatusCode::BAD_REQUEST, 50_006, "Cannot send an empty message"));
        }
        Ok(message)
    }
}

/// Rows of buttons with the ids that Discord gives them, if they are within its limits.
fn numbered(rows: &[Value]) -> Option<Vec<Value>> {
    let has_length = |text: &Value, most| text.as_str().is_some_and(|text| (1..=most).contains(&text.chars().count()));
    let (mut rows, mut payloads) = (rows.to_vec(), HashSet::new());
    for (number, row) in rows.iter_mut().enumerate() {
        row["id"] = json!(number + 1);
        let is_row = number < 5 && row["type"] == 1;
        let buttons = row["components"].as_array_mut().filter(|buttons| is_row && (1..=5).contains(&buttons.len()))?;
        for button in buttons {
            let is_button = button["type"] == 2 && matches!(button["style"].as_u64(), Some(1..=4));
            let fits = has_length(&button["label"], 80) && has_length(&button["custom_id"], 100);
            (is_button && fits && payloads.insert(button["custom_id"].to_string())).then_some(())?;
            button["id"] = json!(5 + payloads.len());
        }
    }
    Some(rows)
}

/// `request` is the send or the edit that made the message what it is. Each decides afresh who is pinged.
fn look(message: &Message, request: &Value) -> Look {
    let mut look = client::draw(&message.content);
    if message.flags & SUPPRESS_EMBEDS != 0 {
        look.previews.clear();
    }
    look.pings = client::pings(&message.content, &request["allowed_mentions"]);
    look.files = message.file.iter().cloned().collect();
    let buttons = message.rows.iter().flat_map(|row| row["components"].as_array().unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    look.buttons = buttons
        .map(|button| SeenButton { label: text(&button["label"]), payload: text(&button["custom_id"]) })
        .collect();
    look
}
