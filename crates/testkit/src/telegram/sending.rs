//! The methods that put something in a chat.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    api::{Answer, Refusal},
    params::Params,
    text,
    world::{World, bot, spot},
};
use crate::{Handle, Look, SeenButton};

const LARGEST_UPLOAD: usize = 50 << 20;
const PAYLOAD_BYTES: usize = 64;
const BUTTONS_IN_A_ROW: usize = 8;
const MOST_BUTTONS: usize = 100;
/// How many sends may fall within how long. Each leaves some slack, since requests take uneven time to arrive.
const IN_ANY_CHAT: (usize, Duration) = (4, Duration::from_secs(2));
const IN_A_GROUP: (usize, Duration) = (20, Duration::from_secs(55));
const OVERALL: (usize, Duration) = (60, Duration::from_secs(1));

impl World {
    pub(super) fn send_message(&mut self, params: &Params) -> Answer {
        let (look, content) = written(params)?;
        self.send(params, look, content)
    }

    pub(super) fn send_document(&mut self, params: &Params) -> Answer {
        let file = params.upload("document").ok_or_else(|| Refusal::mistake("there is no document in the request"))?;
        match file.bytes.len() {
            0 => return Err(Refusal::mistake("file must be non-empty")),
            size if size > LARGEST_UPLOAD => return Err(Refusal::too_large()),
            _ if !params["caption"].is_null() => return Err(Refusal::mistake("captions are not emulated")),
            _ => {}
        }
        let content = json!({"document": self.add_document(&file.name, file.bytes.clone())});
        self.send(params, Look { files: vec![file.clone()], buttons: buttons(params)?, ..Look::default() }, content)
    }

    pub(super) fn edit_message(&mut self, params: &Params) -> Answer {
        let (chat, (look, content)) = (self.open_chat(params)?, written(params)?);
        self.count_send(chat)?;
        let (number, now) = (params["message_id"].as_i64().unwrap_or(0), self.now().as_secs());
        let message =
            self.chat(chat).messages.get_mut(&number).ok_or_else(|| Refusal::bad("message to edit not found"))?;
        if message["from"] != bot() {
            return Err(Refusal::mistake("message can't be edited"));
        }
        if message["text"].is_null() {
            return Err(Refusal::mistake("there is no text in the message to edit"));
        }
        let parts = ["text", "entities", "reply_markup"];
        if parts.iter().all(|&part| message[part] == content[part]) {
            return Err(Refusal::bad(
                "message is not modified: specified new message content and reply markup are exactly the same as a \
                 current content and reply markup of the message",
            ));
        }
        let fields = message.as_object_mut().unwrap();
        fields.retain(|key, _| !parts.contains(&key.as_str()));
        fields.extend(content.as_object().unwrap().clone());
        message["edit_date"] = now.into();
        let message = message.clone();
        self.stage.screen.change(&spot(chat, None).place, &number.to_string(), look);
        Ok(message)
    }

    pub(super) fn send_action(&self, params: &Params) -> Answer {
        if params["action"] != "typing" {
            return Err(Refusal::mistake("wrong parameter action in request"));
        }
        let chat = self.open_chat(params)?;
        self.stage.screen.show_work(&spot(chat, self.topic(chat, params)?));
        Ok(true.into())
    }

    /// The chat that a call names, if the bot may use it.
    pub(super) fn open_chat(&self, params: &Params) -> Result<i64, Refusal> {
        let id = params.chat().ok_or_else(|| Refusal::mistake("chat_id is empty"))?;
        let chat = self.chats.get(&id).ok_or_else(|| Refusal::bad("chat not found"))?;
        let refusal = chat.migrated_to.map(Refusal::migrated).or_else(|| chat.forbidden.map(Refusal::forbidden));
        refusal.map_or(Ok(id), Err)
    }

    fn topic(&self, chat: i64, params: &Params) -> Result<Option<i64>, Refusal> {
        match params["message_thread_id"].as_i64() {
            Some(topic) if !self.chats[&chat].topics.contains(&topic) => Err(Refusal::bad("message thread not found")),
            topic => Ok(topic),
        }
    }

    fn send(&mut self, params: &Params, look: Look, mut content: Value) -> Answer {
        let chat = self.open_chat(params)?;
        let (topic, reply) = (self.topic(chat, params)?, &params["reply_parameters"]);
        let reply_to =
            reply["message_id"].as_i64().filter(|original| self.chats[&chat].messages.contains_key(original));
        if !reply.is_null() && reply_to.is_none() && reply["allow_sending_without_reply"] != true {
            return Err(Refusal::mistake("message to be replied not found"));
        }
        self.count_send(chat)?;
        content["from"] = bot();
        let message = self.add_message(chat, topic, reply_to, content);
        let handle = Handle { spot: spot(chat, topic), id: message["message_id"].to_string() };
        self.stage.screen.show(handle, reply_to.map(|original| original.to_string()), look);
        Ok(message)
    }

    fn count_send(&mut self, chat: i64) -> Result<(), Refusal> {
        let now = self.now();
        let Some(sends) = &mut self.sends else { return Ok(()) };
        let is_full = |(count, period): (usize, Duration), only: Option<i64>| {
            let recent = sends.iter().rev().take_while(|(_, at)| now < *at + period);
            recent.filter(|(to, _)| only.is_none_or(|only| only == *to)).count() >= count
        };
        if is_full(OVERALL, None) || is_full(IN_ANY_CHAT, Some(chat)) || chat < 0 && is_full(IN_A_GROUP, Some(chat)) {
            return Err(Refusal::limited(Duration::from_secs(5)).foreseeable());
        }
        sends.push((chat, now));
        Ok(())
    }
}

/// How a call's text and buttons look, and their fields in a `Message`.
fn written(params: &Params) -> Result<(Look, Value), Refusal> {
    if !params["parse_mode"].is_null() {
        return Err(Refusal::mistake("parse_mode is not emulated"));
    }
    let given = params["entities"].as_array().map_or(&[][..], Vec::as_slice);
    let (text, entities) = text::accept(params["text"].as_str().unwrap_or_default(), given)?;
    let previews = params["link_preview_options"]["is_disabled"] != true;
    let look = Look { buttons: buttons(params)?, ..text::look(&text, &entities, previews) };
    let mut content = if look.buttons.is_empty() { json!({}) } else { json!({"reply_markup": params["reply_markup"]}) };
    text::write(&mut content, (text, entities));
    Ok((look, content))
}

fn buttons(params: &Params) -> Result<Vec<SeenButton>, Refusal> {
    let mut buttons = Vec::new();
    for row in params["reply_markup"]["inline_keyboard"].as_array().into_iter().flatten() {
        let row =
            row.as_array().filter(|row| row.len() <= BUTTONS_IN_A_ROW && buttons.len() + row.len() <= MOST_BUTTONS);
        for button in row.ok_or_else(|| Refusal::mistake("reply markup is too long"))? {
            let label = button["text"].as_str().filter(|label| !label.is_empty());
            let label = label.ok_or_else(|| Refusal::mistake("can't parse inline keyboard button: no text"))?;
            let payload = button["callback_data"].as_str().filter(|data| (1..=PAYLOAD_BYTES).contains(&data.len()));
            let payload = payload.ok_or_else(|| Refusal::mistake("BUTTON_DATA_INVALID"))?;
            buttons.push(SeenButton { label: label.into(), payload: payload.into() });
        }
    }
    Ok(buttons)
}
