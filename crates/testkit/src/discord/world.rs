//! One Discord server, its people, and their direct chats with the bot.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use countersign_types::{Place, RoomId, UserId};
use serde_json::Value;

use super::{BOT, BOT_ROLE, Permission, SERVER, rates::Rates, sessions::Sessions};
use crate::{File, Spot, Stage};

const DISCORD_EPOCH: Duration = Duration::from_hours(394_464);

pub(super) struct Account {
    pub(super) name: String,
    pub(super) is_bot: bool,
    /// Nothing for someone who is not in the server.
    pub(super) seat: Option<Seat>,
    pub(super) blocks_bot: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seat {
    Full,
    Guest,
    /// Has yet to accept the server's rules.
    Pending,
}

pub(super) enum Kind {
    Direct {
        person: u64,
    },
    Room {
        members: HashSet<u64>,
    },
    /// `invited` is set for a private one.
    Thread {
        room: u64,
        archived: bool,
        locked: bool,
        invited: Option<HashSet<u64>>,
    },
}

pub(super) struct Channel {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) messages: BTreeMap<u64, Message>,
    /// It stays when that message is deleted.
    pub(super) last_message: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Message {
    pub(super) id: u64,
    pub(super) channel: u64,
    pub(super) author: u64,
    pub(super) content: String,
    pub(super) reply_to: Option<u64>,
    pub(super) forwarded: Option<String>,
    pub(super) file: Option<File>,
    pub(super) rows: Vec<Value>,
    pub(super) flags: u64,
    pub(super) edited: Option<Duration>,
}

pub(super) struct World {
    pub(super) stage: Arc<Stage>,
    pub(super) origin: String,
    pub(super) joined: Duration,
    pub(super) accounts: HashMap<u64, Account>,
    pub(super) channels: BTreeMap<u64, Channel>,
    directs: HashMap<u64, u64>,
    pub(super) sessions: Sessions,
    pub(super) rates: Rates,
    /// The message that each nonce made.
    pub(super) nonces: HashMap<String, Message>,
    /// Each tap that has been made, and whether it was acknowledged.
    pub(super) taps: BTreeMap<u64, bool>,
    /// Those of the taps that are slash commands.
    pub(super) commands: Vec<u64>,
    pub(super) menu: Vec<String>,
    pub(super) voice_rooms: HashSet<u64>,
    pub(super) withheld: HashSet<Permission>,
    pub(super) token_revoked: bool,
    pub(super) content_intent: bool,
    /// The application's flags say that it has the intent, whether or not it does.
    pub(super) claims_content_intent: bool,
    pub(super) interactions_url: Option<String>,
    last_id: u64,
}

impl World {
    pub(super) fn new(stage: Arc<Stage>) -> Self {
        let bot = Account { name: "Countersign".into(), is_bot: true, seat: Some(Seat::Full), blocks_bot: false };
        Self {
            joined: stage.clock.now().saturating_sub(Duration::from_hours(24)),
            stage,
            origin: String::new(),
            accounts: HashMap::from([(BOT, bot)]),
            channels: BTreeMap::new(),
            directs: HashMap::new(),
            sessions: Sessions::default(),
            rates: Rates::default(),
            nonces: HashMap::new(),
            taps: BTreeMap::new(),
            commands: Vec::new(),
            menu: Vec::new(),
            voice_rooms: HashSet::new(),
            withheld: HashSet::new(),
            token_revoked: false,
            content_intent: true,
            claims_content_intent: true,
            interactions_url: None,
            last_id: 0,
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.stage.clock.now()
    }

    pub(super) fn new_id(&mut self) -> u64 {
        let millis = u64::try_from(self.now().saturating_sub(DISCORD_EPOCH).as_millis()).unwrap();
        self.last_id = (millis << 22).max(self.last_id + 1);
        self.last_id
    }

    pub(super) fn add_account(&mut self, name: &str, is_bot: bool, seat: Option<Seat>) -> UserId {
        let id = self.new_id();
        self.accounts.insert(id, Account { name: name.into(), is_bot, seat, blocks_bot: false });
        UserId::new(id)
    }

    pub(super) fn add_channel(&mut self, id: u64, name: &str, kind: Kind) {
        self.channels.insert(id, Channel { name: name.into(), kind, messages: BTreeMap::new(), last_message: None });
    }

    pub(super) fn channel(&mut self, id: u64) -> &mut Channel {
        self.channels.get_mut(&id).expect("the channel exists")
    }

    pub(super) fn direct(&mut self, person: u64) -> u64 {
        if !self.directs.contains_key(&person) {
            let id = self.new_id();
            self.add_channel(id, "", Kind::Direct { person });
            self.directs.insert(person, id);
        }
        self.directs[&person]
    }

    pub(super) fn channel_at(&mut self, spot: &Spot) -> u64 {
        match (&spot.thread, &spot.place) {
            (Some(thread), _) => number(thread.as_str()),
            (None, Place::Room(room)) => number(room.as_str()),
            (None, Place::Direct(person)) => self.direct(number(person.as_str())),
        }
    }

    pub(super) fn spot(&self, channel: u64) -> Spot {
        match self.channels[&channel].kind {
            Kind::Direct { person } => Spot::direct(&UserId::new(person)),
            Kind::Room { .. } => Place::Room(RoomId::new(channel)).into(),
            Kind::Thread { room, .. } => self.spot(room).in_thread(channel),
        }
    }

    /// The server that a channel is in, if it is in one.
    pub(super) fn server(&self, channel: u64) -> Option<String> {
        (!matches!(self.channels[&channel].kind, Kind::Direct { .. })).then(|| SERVER.to_string())
    }

    pub(super) fn sees(&self, user: u64, channel: u64) -> bool {
        match &self.channels[&channel].kind {
            Kind::Direct { person } => user == *person || user == BOT,
            Kind::Room { members } => members.contains(&user),
            Kind::Thread { room, invited, .. } => {
                self.sees(user, *room) && invited.as_ref().is_none_or(|invited| invited.contains(&user))
            }
        }
    }

    /// Gives a message an id and posts it, which revives its thread.
    pub(super) fn post(&mut self, message: Message) -> Message {
        let message = Message { id: self.new_id(), content: message.content.trim().into(), ..message };
        self.set_archived(message.channel, false);
        let channel = self.channel(message.channel);
        channel.last_message = Some(message.id);
        channel.messages.insert(message.id, message.clone());
        self.announce_message("MESSAGE_CREATE", &message);
        message
    }

    pub(super) fn edit(&mut self, message: Message) -> Message {
        let message = Message { edited: Some(self.now()), content: message.content.trim().into(), ..message };
        self.channel(message.channel).messages.insert(message.id, message.clone());
        self.announce_message("MESSAGE_UPDATE", &message);
        message
    }

    pub(super) fn set_archived(&mut self, thread: u64, archive: bool) {
        if let Kind::Thread { archived, .. } = &mut self.channel(thread).kind
            && std::mem::replace(archived, archive) != archive
        {
            self.announce_channel("THREAD_UPDATE", thread);
        }
    }

    pub(super) fn announce_message(&mut self, event: &str, message: &Message) {
        if self.sees(BOT, message.channel) {
            let without_intent = self.hides(message).then(|| self.live_message(message, false));
            self.dispatch(event, self.live_message(message, true), without_intent);
        }
    }

    pub(super) fn announce_channel(&mut self, event: &str, channel: u64) {
        self.dispatch(event, self.channel_json(channel), None);
    }

    /// The people that a message notifies. A reply pings the author of what it answers.
    pub(super) fn mentioned(&self, message: &Message) -> Vec<u64> {
        if message.author == BOT {
            return Vec::new();
        }
        let tokens = message.content.split("<@").skip(1).filter_map(|after| after.split_once('>'));
        let named = tokens.filter_map(|(id, _)| id.trim_start_matches('!').parse().ok());
        let replied_to = self.replied_to(message).map(|earlier| earlier.author);
        named.chain(replied_to).filter(|user| self.accounts.contains_key(user)).collect()
    }

    pub(super) fn mentions_bot_role(message: &Message) -> bool {
        message.content.contains(&format!("<@&{BOT_ROLE}>"))
    }

    pub(super) fn replied_to(&self, message: &Message) -> Option<&Message> {
        self.channels[&message.channel].messages.get(&message.reply_to?)
    }

    /// Whether its content takes the privileged intent to read.
    pub(super) fn hides(&self, message: &Message) -> bool {
        self.server(message.channel).is_some() && message.author != BOT && !self.mentioned(message).contains(&BOT)
    }
}

pub(super) fn number(id: &str) -> u64 {
    id.parse().unwrap_or_else(|_| panic!("{id} is not a Discord id"))
}

pub(super) fn time_of(id: u64) -> Duration {
    DISCORD_EPOCH + Duration::from_millis(id >> 22)
}
