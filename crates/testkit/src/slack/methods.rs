//! The Web API's methods, apart from those for files.

use serde_json::{Value, json};

use super::{
    APP, BOT, BOT_ID, TEAM,
    api::{Call, Refusal},
    blocks,
    world::{Chat, Seat, World},
};
use crate::{Handle, Look};

/// Slack may give fewer than were asked for. Giving very few makes every test page.
const PAGE: usize = 20;

type Answer = Result<Value, Refusal>;

impl World {
    pub(super) fn carry_out(&mut self, call: &Call) -> Answer {
        if let Some(error) = self.refusals.remove(&call.method) {
            return Err(error.into());
        }
        match call.method.as_str() {
            "auth.test" => Ok(json!({
                "url": "https://example.slack.invalid/", "team": "Example", "user": "countersign",
                "team_id": TEAM, "user_id": BOT, "bot_id": BOT_ID,
            })),
            "apps.connections.open" => {
                let (origin, ticket) =
                    (self.origin.replace("http", self.socket_scheme), self.courier.sockets().new_ticket());
                Ok(json!({ "url": format!("{origin}/link?ticket={ticket}&app_id={APP}") }))
            }
            "users.info" => self.user_info(call),
            "users.conversations" => self.list_chats(call),
            "conversations.open" => self.open_direct_chat(call),
            "conversations.info" => {
                let channel = call.required("channel")?;
                Ok(json!({ "channel": chat_json(channel, self.readable(channel, "read")?) }))
            }
            "conversations.members" => {
                let members = &self.readable(call.required("channel")?, "read")?.members;
                Ok(page(call, "members", members.iter().map(|id| json!(id))))
            }
            "conversations.history" => self.history(call),
            "conversations.replies" => self.replies(call),
            "chat.postMessage" => self.post_message(call),
            "chat.update" => self.update_message(call),
            "reactions.add" | "reactions.remove" => self.react(call),
            "files.info" => self.file_info(call),
            "files.getUploadURLExternal" => self.begin_upload(call),
            "files.completeUploadExternal" => self.complete_upload(call),
            _ => Err(Refusal::mistake("unknown_method", "there is no such method")),
        }
    }

    pub(super) fn writable(&self, channel: &str) -> Result<&Chat, Refusal> {
        let chat = self.chats.get(channel).ok_or("channel_not_found")?;
        let is_gone = |id: &String| self.accounts.get(id).is_some_and(|account| account.seat == Seat::Deactivated);
        match chat {
            _ if !chat.members.contains(BOT) => Err("not_in_channel".into()),
            Chat { name: None, members, .. } if members.iter().any(is_gone) => Err("is_archived".into()),
            _ => Ok(chat),
        }
    }

    /// Posts as the bot, and returns the `ts`.
    pub(super) fn show(&mut self, channel: &str, thread: Option<&str>, mut message: Value, look: Look) -> String {
        (message["user"], message["bot_id"], message["app_id"]) = (BOT.into(), BOT_ID.into(), APP.into());
        let message = self.publish(channel, thread, message);
        let ts = message["ts"].as_str().unwrap().to_owned();
        self.stage.screen.show(Handle { spot: self.spot_of(channel, &message), id: ts.clone() }, None, look);
        ts
    }

    /// Rooms here are private, so one that the bot is not in does not exist for it.
    fn readable(&self, channel: &str, access: &str) -> Result<&Chat, Refusal> {
        let chat = self.chats.get(channel).filter(|chat| chat.members.contains(BOT)).ok_or("channel_not_found")?;
        self.require(&format!("{}:{access}", chat.kind().0))?;
        Ok(chat)
    }

    fn user_info(&self, call: &Call) -> Answer {
        self.require("users:read")?;
        let id = call.required("user")?;
        let account = self.accounts.get(id).ok_or("user_not_found")?;
        let (name, seat) = (&account.name, account.seat);
        Ok(json!({ "user": {
            "id": id,
            "team_id": if seat == Seat::OtherWorkspace { "T00OTHER001" } else { TEAM },
            "name": name.to_lowercase(),
            "profile": { "display_name": "", "real_name": name },
            "is_bot": seat == Seat::Bot,
            "is_restricted": matches!(seat, Seat::Guest | Seat::SingleChannelGuest),
            "is_ultra_restricted": seat == Seat::SingleChannelGuest,
            "deleted": seat == Seat::Deactivated,
        }}))
    }

    fn list_chats(&self, call: &Call) -> Answer {
        let kinds: Vec<_> = call.text("types").unwrap_or("public_channel").split(',').collect();
        for &kind in &kinds {
            self.require(match kind {
                "public_channel" => "channels:read",
                "private_channel" => "groups:read",
                "mpim" => "mpim:read",
                "im" => "im:read",
                _ => return Err(Refusal::mistake("invalid_types", kind)),
            })?;
        }
        let is_wanted = |chat: &Chat| kinds.contains(&if chat.name.is_some() { "private_channel" } else { "im" });
        // A direct chat comes to exist with its first message.
        let is_listed = |chat: &Chat| chat.members.contains(BOT) && (chat.name.is_some() || !chat.messages.is_empty());
        let chats = self.chats.iter().filter(|(_, chat)| is_wanted(chat) && is_listed(chat));
        Ok(page(call, "channels", chats.map(|(id, chat)| chat_json(id, chat))))
    }

    fn open_direct_chat(&self, call: &Call) -> Answer {
        self.require("im:write")?;
        match self.accounts.get(call.required("users")?).ok_or("user_not_found")? {
            account if account.seat == Seat::Deactivated => Err("user_disabled".into()),
            account => Ok(json!({ "channel": { "id": account.direct_chat } })),
        }
    }

    fn history(&self, call: &Call) -> Answer {
        let messages = self.readable(call.required("channel")?, "history")?.messages.values().rev();
        let at_top = messages.filter(|message| message.get("thread_ts").is_none_or(|root| *root == message["ts"]));
        Ok(page(call, "messages", at_top.filter(|message| is_after_oldest(call, message)).cloned()))
    }

    fn replies(&self, call: &Call) -> Answer {
        let (messages, ts) = (&self.readable(call.required("channel")?, "history")?.messages, call.required("ts")?);
        let root = messages.get(ts).ok_or("thread_not_found")?;
        let replies = messages.values().filter(|message| message["thread_ts"] == ts && message["ts"] != ts);
        let wanted = replies.filter(|message| is_after_oldest(call, message));
        Ok(page(call, "messages", [root].into_iter().chain(wanted).cloned()))
    }

    fn post_message(&mut self, call: &Call) -> Answer {
        self.require("chat:write")?;
        let channel = call.required("channel")?;
        self.writable(channel)?;
        let unfurls = ["unfurl_links", "unfurl_media"].iter().any(|switch| call.arguments[switch] != false);
        let look = blocks::look(call, unfurls)?;
        let ts = self.show(channel, call.text("thread_ts"), content(call), look);
        if unfurls {
            self.unfurling.insert((channel.into(), ts.clone()));
        }
        Ok(json!({ "channel": channel, "ts": ts, "message": self.chats[channel].messages[&ts] }))
    }

    fn update_message(&mut self, call: &Call) -> Answer {
        self.require("chat:write")?;
        let (channel, ts) = (call.required("channel")?, call.required("ts")?);
        let chat = self.writable(channel)?;
        if chat.messages.get(ts).ok_or("message_not_found")?["user"] != BOT {
            return Err(Refusal::mistake("cant_update_message", "it is somebody else's"));
        }
        if call.text("parse") != Some("none") {
            return Err(Refusal::mistake("invalid_arguments", "an edit finds links and names unless `parse` is none"));
        }
        let look = blocks::look(call, self.unfurling.contains(&(channel.into(), ts.into())))?;
        self.stage.screen.change(&chat.place, ts, look);
        self.change(channel, ts, content(call), true);
        Ok(json!({ "channel": channel, "ts": ts, "text": call.text("text") }))
    }

    fn react(&mut self, call: &Call) -> Answer {
        self.require("reactions:write")?;
        call.required("name")?;
        let (channel, ts) = (call.required("channel")?, call.required("timestamp")?);
        let spot = self.spot_of(channel, self.writable(channel)?.messages.get(ts).ok_or("message_not_found")?);
        let key = (channel.into(), ts.into());
        if call.method == "reactions.remove" {
            self.reactions.remove(&key).then_some(()).ok_or("no_reaction")?;
        } else {
            self.reactions.insert(key).then_some(()).ok_or("already_reacted")?;
            self.stage.screen.show_work(&spot);
        }
        Ok(json!({}))
    }
}

fn content(call: &Call) -> Value {
    json!({ "text": call.text("text").unwrap_or_default(), "blocks": call.arguments.get("blocks").unwrap_or(&json!([])) })
}

fn chat_json(id: &str, chat: &Chat) -> Value {
    match &chat.name {
        Some(name) => json!({ "id": id, "name": name, "is_channel": true, "is_private": true, "is_im": false }),
        None => json!({ "id": id, "is_im": true, "user": chat.members.iter().find(|member| *member != BOT) }),
    }
}

/// Every `ts` here has the same length, so they compare as text.
fn is_after_oldest(call: &Call, message: &Value) -> bool {
    message["ts"].as_str() > call.text("oldest")
}

fn page(call: &Call, key: &str, items: impl Iterator<Item = Value>) -> Value {
    let number = |name| call.text(name).map(|text| text.parse::<usize>().expect("a cursor or limit is a number"));
    let (start, size) = (number("cursor").unwrap_or(0), number("limit").unwrap_or(PAGE).min(PAGE));
    let mut rest = items.skip(start);
    let page: Vec<_> = rest.by_ref().take(size).collect();
    let cursor = rest.next().map(|_| (start + size).to_string()).unwrap_or_default();
    json!({ key: page, "has_more": !cursor.is_empty(), "response_metadata": { "next_cursor": cursor } })
}
