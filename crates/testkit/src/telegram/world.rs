//! Accounts, chats and their messages.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use countersign_types::{Place, RoomId, UserId};
use serde_json::{Value, json};

use super::{TelegramEmulator, queue::Queue};
use crate::{Spot, Stage};

const FIRST_USER: i64 = 5_000_000_000;
const FIRST_SUPERGROUP: i64 = -1_001_000_000_000;
const FIRST_GROUP: i64 = -500_000_000;

#[derive(Debug)]
pub(super) struct World {
    pub(super) stage: Arc<Stage>,
    pub(super) queue: Queue,
    pub(super) users: HashMap<i64, Value>,
    pub(super) chats: HashMap<i64, Chat>,
    /// A file's id is its position.
    pub(super) files: Vec<Bytes>,
    /// When each unanswered tap was made, by its id.
    pub(super) open_taps: HashMap<String, Duration>,
    pub(super) menu: Vec<String>,
    pub(super) canned: Vec<(String, Value)>,
    /// The chat and time of each send, while rates are enforced.
    pub(super) sends: Option<Vec<(i64, Duration)>>,
    pub(super) privacy_mode: bool,
    pub(super) revoked: bool,
}

#[derive(Debug, Default)]
pub(super) struct Chat {
    pub(super) json: Value,
    pub(super) members: HashSet<i64>,
    pub(super) topics: HashSet<i64>,
    pub(super) messages: HashMap<i64, Value>,
    /// The description of the 403 that the bot gets here.
    pub(super) forbidden: Option<&'static str>,
    pub(super) migrated_to: Option<i64>,
    pub(super) last_bot_to_speak: Option<i64>,
    last_message: i64,
}

pub(super) fn chat_id(spot: &Spot) -> i64 {
    spot.id().parse().expect("a Telegram chat")
}

pub(super) fn user_id(user: &UserId) -> i64 {
    user.as_str().parse().expect("a Telegram account")
}

pub(super) fn spot(chat: i64, topic: Option<i64>) -> Spot {
    let spot = Spot::from(if chat > 0 { Place::Direct(UserId::new(chat)) } else { Place::Room(RoomId::new(chat)) });
    topic.map_or_else(|| spot.clone(), |topic| spot.in_thread(topic))
}

pub(super) fn bot() -> Value {
    let (id, username) = (TelegramEmulator::BOT_ID, TelegramEmulator::USERNAME);
    json!({"id": id, "is_bot": true, "first_name": "Example Bot", "username": username})
}

impl World {
    pub(super) fn new(stage: Arc<Stage>) -> Self {
        let (queue, users, chats, files, open_taps, menu, canned) = Default::default();
        Self {
            stage,
            queue,
            users,
            chats,
            files,
            open_taps,
            menu,
            canned,
            sends: None,
            privacy_mode: false,
            revoked: false,
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.stage.clock.now()
    }

    pub(super) fn chat(&mut self, id: i64) -> &mut Chat {
        self.chats.get_mut(&id).expect("a chat that this emulator made")
    }

    pub(super) fn add_user(&mut self, name: &str, is_bot: bool) -> UserId {
        let id = FIRST_USER + i64::try_from(self.users.len()).unwrap();
        self.users.insert(id, json!({"id": id, "is_bot": is_bot, "first_name": name, "language_code": "en"}));
        let json = json!({"id": id, "type": "private", "first_name": name});
        let forbidden = Some("bot can't initiate conversation with a user");
        self.chats.insert(id, Chat { json, members: [id].into(), forbidden, ..Chat::default() });
        UserId::new(id)
    }

    pub(super) fn add_group(&mut self, kind: &str, title: &str, members: &[&UserId]) -> Spot {
        let first = if kind == "group" { FIRST_GROUP } else { FIRST_SUPERGROUP };
        let id = first - i64::try_from(self.chats.len()).unwrap();
        let json = json!({"id": id, "type": kind, "title": title});
        let members = members.iter().map(|member| user_id(member)).collect();
        // Message 1 made the group. It is also the General topic's id, which nothing may be sent to.
        self.chats.insert(id, Chat { json, members, last_message: 1, ..Chat::default() });
        spot(id, None)
    }

    pub(super) fn migrate(&mut self, old: i64, announced: bool) -> Spot {
        let group = self.chat(old);
        assert_eq!(group.json["type"], "group", "only a basic group can migrate");
        let (title, members) = (group.json["title"].as_str().unwrap().to_owned(), group.members.clone());
        let supergroup = self.add_group("supergroup", &title, &[]);
        let new = chat_id(&supergroup);
        self.chat(old).migrated_to = Some(new);
        if announced {
            let admin = self.users[members.iter().min().expect("a member")].clone();
            let leaving = self.add_message(old, None, None, json!({"from": admin, "migrate_to_chat_id": new}));
            let from = json!({"id": 1_087_968_824, "is_bot": true, "first_name": "Group"});
            let arriving = json!({"from": from, "sender_chat": self.chats[&new].json, "migrate_from_chat_id": old});
            let arriving = self.add_message(new, None, None, arriving);
            self.announce("message", leaving);
            self.announce("message", arriving);
        }
        self.chat(new).members = members;
        supergroup
    }

    /// Numbers and keeps a message that has its `from` and its content, and fills in where it is.
    pub(super) fn add_message(
        &mut self,
        chat: i64,
        topic: Option<i64>,
        reply_to: Option<i64>,
        mut message: Value,
    ) -> Value {
        message["date"] = self.now().as_secs().into();
        let chat = self.chat(chat);
        chat.last_message += 1;
        message["message_id"] = chat.last_message.into();
        message["chat"] = chat.json.clone();
        // In a topic, a message that replies to nothing points at the topic's creation.
        if let Some(mut original) = reply_to.or(topic).and_then(|id| chat.messages.get(&id)).cloned() {
            original.as_object_mut().unwrap().remove("reply_to_message");
            if chat.json["type"] == "supergroup" {
                message["message_thread_id"] =
                    original.get("message_thread_id").unwrap_or(&original["message_id"]).clone();
            }
            message["reply_to_message"] = original;
        }
        let created = message.get("forum_topic_created").map(|_| chat.last_message);
        if let Some(topic) = topic.or(created) {
            chat.topics.insert(topic);
            message["message_thread_id"] = topic.into();
            message["is_topic_message"] = true.into();
        }
        if message["from"]["is_bot"] == true {
            chat.last_bot_to_speak = message["from"]["id"].as_i64();
        }
        chat.messages.insert(chat.last_message, message.clone());
        message
    }

    /// Keeps a file, and describes it as a `Document`.
    pub(super) fn add_document(&mut self, name: &str, bytes: Bytes) -> Value {
        let (id, size) = (self.files.len().to_string(), bytes.len());
        self.files.push(bytes);
        json!({
            "file_id": id, "file_unique_id": id, "file_name": name, "file_size": size,
            "mime_type": "application/octet-stream",
        })
    }

    /// Tells the bot, if it has asked for updates of this kind.
    pub(super) fn announce(&mut self, kind: &str, content: Value) {
        if self.queue.allows(kind) {
            self.enqueue(Value::Object([(kind.into(), content)].into_iter().collect()));
        }
    }

    pub(super) fn enqueue(&mut self, update: Value) {
        let now = self.now();
        self.queue.push(update, now);
    }
}
