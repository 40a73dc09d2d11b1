//! The workspace: its people, chats and messages, and the events that changes to them cause.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use countersign_types::{Place, UserId};
use serde_json::{Value, json};

use super::{APP, BOT, SCOPES, TEAM, courier::Courier, files::StoredFile};
use crate::{Spot, Stage};

/// What an account is to the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    Member,
    Guest,
    SingleChannelGuest,
    /// Someone in a shared channel.
    OtherWorkspace,
    Deactivated,
    Bot,
}

pub(super) struct Account {
    pub(super) name: String,
    pub(super) seat: Seat,
    pub(super) direct_chat: String,
}

pub(super) struct Chat {
    /// A direct chat has none.
    pub(super) name: Option<String>,
    pub(super) place: Place,
    pub(super) members: BTreeSet<String>,
    /// By `ts`, as history gives them. Replies are among them.
    pub(super) messages: BTreeMap<String, Value>,
}

impl Chat {
    /// The word for this kind of chat in scopes, and in events.
    pub(super) fn kind(&self) -> (&'static str, &'static str) {
        if self.name.is_some() { ("groups", "group") } else { ("im", "im") }
    }
}

pub(super) struct World {
    pub(super) stage: Arc<Stage>,
    pub(super) courier: Arc<Courier>,
    pub(super) origin: String,
    pub(super) socket_scheme: &'static str,
    /// The error for the next call of each of these methods.
    pub(super) refusals: HashMap<String, &'static str>,
    pub(super) accounts: HashMap<String, Account>,
    pub(super) chats: BTreeMap<String, Chat>,
    pub(super) files: HashMap<String, StoredFile>,
    pub(super) scopes: BTreeSet<&'static str>,
    pub(super) tokens_revoked: bool,
    /// The channel and `ts` of each message that has the bot's reaction.
    pub(super) reactions: BTreeSet<(String, String)>,
    /// The bot's posts that did not turn previews off. An edit cannot.
    pub(super) unfurling: BTreeSet<(String, String)>,
    pub(super) calls: HashMap<String, usize>,
    /// The last thing that a person did, and where.
    pub(super) latest: Option<(String, Value)>,
    serial: u64,
    last_ts: Duration,
}

impl World {
    pub(super) fn new(stage: Arc<Stage>, courier: Arc<Courier>) -> Self {
        Self {
            stage,
            courier,
            origin: String::new(),
            socket_scheme: "ws",
            refusals: HashMap::new(),
            accounts: HashMap::new(),
            chats: BTreeMap::new(),
            files: HashMap::new(),
            scopes: SCOPES.iter().copied().collect(),
            tokens_revoked: false,
            reactions: BTreeSet::new(),
            unfurling: BTreeSet::new(),
            calls: HashMap::new(),
            latest: None,
            serial: 0,
            last_ts: Duration::ZERO,
        }
    }

    pub(super) fn new_id(&mut self, prefix: char) -> String {
        self.serial += 1;
        format!("{prefix}{:010}", self.serial)
    }

    pub(super) fn new_ts(&mut self) -> String {
        self.last_ts = self.stage.clock.now().max(self.last_ts + Duration::from_micros(1));
        format!("{}.{:06}", self.last_ts.as_secs(), self.last_ts.subsec_micros())
    }

    pub(super) fn add_account(&mut self, name: &str, seat: Seat) -> UserId {
        let (id, direct_chat) = (self.new_id('U'), self.new_id('D'));
        let (place, members) = (Place::Direct(UserId::new(&id)), [id.clone(), BOT.into()].into());
        self.chats.insert(direct_chat.clone(), Chat { name: None, place, members, messages: BTreeMap::new() });
        self.accounts.insert(id.clone(), Account { name: name.into(), seat, direct_chat });
        UserId::new(id)
    }

    pub(super) fn add_room(&mut self, id: &str, name: &str, members: &[&UserId]) -> Spot {
        let members = members.iter().map(ToString::to_string).chain([BOT.into()]).collect();
        let place = Place::Room(id.into());
        let chat = Chat { name: Some(name.into()), place: place.clone(), members, messages: BTreeMap::new() };
        self.chats.insert(id.into(), chat);
        place.into()
    }

    pub(super) fn chat(&mut self, channel: &str) -> &mut Chat {
        self.chats.get_mut(channel).unwrap_or_else(|| panic!("there is no channel {channel}"))
    }

    pub(super) fn channel_at(&self, spot: &Spot) -> String {
        match &spot.place {
            Place::Direct(user) => self.accounts[user.as_str()].direct_chat.clone(),
            Place::Room(room) => room.to_string(),
        }
    }

    pub(super) fn spot_of(&self, channel: &str, message: &Value) -> Spot {
        let spot = Spot::from(self.chats[channel].place.clone());
        let root = message["thread_ts"].as_str().filter(|&root| message["ts"] != root);
        root.map_or_else(|| spot.clone(), |root| spot.in_thread(root))
    }

    /// Posts a message, tells the app, and returns it as it is kept.
    pub(super) fn publish(&mut self, channel: &str, thread: Option<&str>, mut message: Value) -> Value {
        let ts = self.new_ts();
        extend(&mut message, json!({ "type": "message", "ts": ts, "team": TEAM }));
        let chat = self.chat(channel);
        // A reply to a message that is gone lands in the channel.
        if let Some(root) = thread.and_then(|root| chat.messages.get_mut(root)) {
            extend(&mut message, json!({ "thread_ts": thread, "parent_user_id": root["user"] }));
            let replies = root["reply_count"].as_u64().unwrap_or(0) + 1;
            extend(root, json!({ "thread_ts": thread, "latest_reply": ts, "reply_count": replies }));
        }
        chat.messages.insert(ts.clone(), message.clone());
        self.announce_message(channel, &message, true);
        message
    }

    /// Changes a message's fields. Slack's own changes, such as adding a preview, are not `by_author`.
    pub(super) fn change(&mut self, channel: &str, ts: &str, fields: Value, by_author: bool) {
        let now = self.new_ts();
        let message = self.chat(channel).messages.get_mut(ts).expect("the message exists");
        let previous = message.clone();
        extend(message, fields);
        if by_author {
            message["edited"] = json!({ "user": previous["user"], "ts": now });
        }
        let message = message.clone();
        let event = json!({ "subtype": "message_changed", "message": message, "previous_message": previous });
        self.announce_hidden(channel, event);
        if by_author {
            self.announce_message(channel, &message, false);
        }
    }

    /// Tells of something that happened to a message, in an event with a `ts` of its own.
    pub(super) fn announce_hidden(&mut self, channel: &str, mut event: Value) {
        let ts = self.new_ts();
        extend(&mut event, json!({ "type": "message", "hidden": true, "ts": ts }));
        if let Some(event) = self.as_message_event(channel, event) {
            self.announce(channel, &event);
        }
    }

    pub(super) fn announce(&mut self, channel: &str, event: &Value) -> Value {
        let payload = json!({
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": event,
            "event_id": self.new_id('E'),
            "event_time": self.stage.clock.now().as_secs(),
            "authorizations": [{ "team_id": TEAM, "user_id": BOT, "is_bot": true }],
            "is_ext_shared_channel": false,
            "a_field_from_the_future": { "novel": true },
        });
        self.courier.dispatch(channel, payload.clone());
        payload
    }

    /// A mention in a room makes two events, which take turns to come first.
    fn announce_message(&mut self, channel: &str, message: &Value, is_new: bool) {
        let mut events = Vec::from_iter(self.as_message_event(channel, message.clone()).filter(|_| is_new));
        let chat = &self.chats[channel];
        let mentions = message["text"].as_str().is_some_and(|text| text.contains(&format!("<@{BOT}>")));
        if mentions && chat.name.is_some() && chat.members.contains(BOT) && self.scopes.contains("app_mentions:read") {
            let mut mention = message.clone();
            mention.as_object_mut().unwrap().remove("subtype");
            extend(&mut mention, json!({ "type": "app_mention", "channel": channel, "event_ts": message["ts"] }));
            events.insert(events.len().min(chat.messages.len() % 2), mention);
        }
        for event in events {
            let payload = self.announce(channel, &event);
            if message["user"] != BOT {
                self.latest = Some((channel.into(), payload));
            }
        }
    }

    /// `None` if the app would not hear of it.
    fn as_message_event(&self, channel: &str, mut event: Value) -> Option<Value> {
        let chat = &self.chats[channel];
        let (scope, channel_type) = chat.kind();
        let place = json!({ "channel": channel, "channel_type": channel_type, "event_ts": event["ts"] });
        extend(&mut event, place);
        (chat.members.contains(BOT) && self.scopes.contains(format!("{scope}:history").as_str())).then_some(event)
    }
}

pub(super) fn extend(object: &mut Value, more: Value) {
    let Value::Object(more) = more else { panic!("only an object has fields") };
    object.as_object_mut().expect("only an object has fields").extend(more);
}
