//! What people do, and what the bot is told of it.

use std::sync::Arc;

use countersign_types::UserId;
use serde_json::{Value, json};

use super::{
    TelegramEmulator, text,
    world::{World, bot, chat_id, user_id},
};
use crate::{Emulator, Handle, Manner, Say, Spot, Stage, Standing};

impl Emulator for TelegramEmulator {
    fn stage(&self) -> &Arc<Stage> {
        &self.shared.stage
    }

    fn settings(&self) -> String {
        let polling = format!("kind = \"telegram\"\ntoken = \"{}\"\napi_url = \"{}\"\n", Self::TOKEN, self.api_url());
        let webhook =
            format!("webhook_url = \"{}\"\nwebhook_secret = \"{}\"\n", Self::WEBHOOK_URL, Self::WEBHOOK_SECRET);
        if self.uses_webhook { polling + &webhook } else { polling }
    }

    fn secrets(&self) -> Vec<String> {
        // What comes before the colon is the bot's public id.
        vec![Self::TOKEN.split_once(':').unwrap().1.into(), Self::WEBHOOK_SECRET.into()]
    }

    fn set_hook_url(&self, url: &str) {
        self.shared.change(|world| world.queue.hook_url = Some(url.into()));
    }

    fn account(&self, name: &str, standing: Standing) -> UserId {
        let mut world = self.shared.world();
        let user = world.add_user(name, standing == Standing::Bot);
        world.chat(user_id(&user)).forbidden =
            (standing == Standing::Bot).then_some("bots can't send messages to bots");
        user
    }

    fn room(&self, title: &str, members: &[&UserId]) -> Spot {
        self.shared.world().add_group("supergroup", title, members)
    }

    fn thread(&self, room: &Spot, starter: &UserId) -> Spot {
        self.shared.change(|world| {
            world.chat(chat_id(room)).json["is_forum"] = true.into();
            let topic = json!({"name": "Topic", "icon_color": 7_322_096});
            let creation = json!({"from": world.users[&user_id(starter)], "forum_topic_created": topic});
            let creation = world.add_message(chat_id(room), None, None, creation);
            let topic = room.in_thread(&creation["message_id"]);
            world.announce("message", creation);
            topic
        })
    }

    fn post(&self, say: Say) -> Handle {
        self.shared.change(|world| world.post(say, None))
    }

    fn edit(&self, message: &Handle, text: &str) {
        self.shared.change(|world| {
            let now = world.now().as_secs();
            let edited = world.message(message).expect("a message that is still there");
            text::write(edited, text::typed(text));
            edited["edit_date"] = now.into();
            let edited = edited.clone();
            world.overhear("edited_message", edited);
        });
    }

    fn delete(&self, message: &Handle) {
        self.shared.world().chat(chat_id(&message.spot)).messages.remove(&message.id.parse().unwrap());
    }

    fn tap_payload(&self, user: &UserId, message: &Handle, payload: &str) {
        self.shared.change(|world| {
            let (chat, number) = (world.chat(chat_id(&message.spot)).json.clone(), message.id.parse::<i64>().unwrap());
            let stub = json!({"chat": chat, "message_id": number, "date": 0});
            let (id, now) = (format!("7000{}", world.queue.next_id), world.now());
            let tap = json!({
                "id": id, "from": world.users[&user_id(user)], "chat_instance": message.spot.id(), "data": payload,
                "message": world.message(message).map_or(stub, |message| message.clone()),
            });
            world.open_taps.insert(id, now);
            world.announce("callback_query", tap);
        });
    }

    fn block_bot(&self, user: &UserId) {
        self.shared.change(|world| world.kick_bot(user_id(user), "bot was blocked by the user"));
    }

    fn remove_bot(&self, room: &Spot) {
        self.shared.change(|world| world.kick_bot(chat_id(room), "bot was kicked from the supergroup chat"));
    }

    fn menu(&self) -> Vec<String> {
        self.shared.world().menu.clone()
    }

    fn revoke_token(&self) {
        self.shared.change(|world| world.revoked = true);
    }

    fn send_unknown_events(&self) {
        self.inject(json!({"hologram": {"id": "1", "frames": [[1, 2], [3]]}}));
        self.inject(json!({"message": {"message_id": "seven", "chat": [], "text": 7}}));
        self.inject(json!({"callback_query": 7}));
    }

    fn redeliver(&self) {
        self.shared.change(|world| world.queue.repeat_latest());
    }
}

impl World {
    fn message(&mut self, handle: &Handle) -> Option<&mut Value> {
        self.chat(chat_id(&handle.spot)).messages.get_mut(&handle.id.parse().unwrap())
    }

    pub(super) fn post(&mut self, say: Say, album: Option<&str>) -> Handle {
        let (from, chat) = (user_id(&say.from), chat_id(&say.spot));
        assert!(self.chat(chat).members.contains(&from), "{} is not in {}", say.from, say.spot);
        if chat == from {
            self.chat(chat).forbidden = None;
        }
        let (text, mut entities) = text::typed(&say.spelled(&say.text, &format!("@{}", TelegramEmulator::USERNAME)));
        let mut message = json!({"from": self.users[&from], "a_field_from_the_future": {"level": 1}});
        match say.manner {
            Manner::Typed => {}
            Manner::Quoted => {
                entities.insert(0, json!({"type": "blockquote", "offset": 0, "length": text::units(&text)}));
            }
            Manner::Forwarded => {
                message["forward_origin"] = json!({"type": "hidden_user", "sender_user_name": "Someone", "date": 1});
            }
        }
        if let Some(album) = album {
            message["media_group_id"] = album.into();
        }
        if let Some(file) = say.file {
            message["document"] = self.add_document(&file.name, file.bytes);
        }
        text::write(&mut message, (text, entities));
        let topic = say.spot.thread.as_ref().map(|topic| topic.as_str().parse().unwrap());
        let message = self.add_message(chat, topic, say.reply_to.map(|original| original.id.parse().unwrap()), message);
        let id = message["message_id"].to_string();
        self.overhear("message", message);
        Handle { spot: say.spot, id }
    }

    /// Tells the bot of a person's message, unless privacy mode keeps it away.
    fn overhear(&mut self, kind: &str, message: Value) {
        let chat = message["chat"]["id"].as_i64().unwrap();
        let first_word = message["text"].as_str().and_then(|text| text.split_whitespace().next());
        let is_its_command = first_word.filter(|word| word.starts_with('/')).is_some_and(|command| {
            let spoke_last = self.chats[&chat].last_bot_to_speak == Some(TelegramEmulator::BOT_ID);
            command
                .split_once('@')
                .map_or(spoke_last, |(_, name)| name.eq_ignore_ascii_case(TelegramEmulator::USERNAME))
        });
        let is_reply = message["reply_to_message"]["from"]["id"] == TelegramEmulator::BOT_ID;
        if !self.privacy_mode || chat > 0 || is_its_command || is_reply {
            self.announce(kind, message);
        }
    }

    fn kick_bot(&mut self, chat: i64, description: &'static str) {
        self.chat(chat).forbidden = Some(description);
        let chat = &self.chats[&chat];
        let change = json!({
            "chat": chat.json, "from": self.users[chat.members.iter().min().expect("a member")],
            "date": self.now().as_secs(),
            "old_chat_member": {"user": bot(), "status": "member"},
            "new_chat_member": {"user": bot(), "status": "kicked", "until_date": 0},
        });
        self.announce("my_chat_member", change);
    }
}
