//! Discord on loopback: its HTTP API, its gateway, and one server.
//!
//! The ids of the bot, its role and the server are those in the recorded payloads.

mod api;
mod client;
mod controls;
mod openapi;
mod posting;
mod rates;
mod sessions;
mod shapes;
mod socket;
mod world;

use std::{
    collections::HashSet,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    routing::{any, get},
};
use countersign_types::UserId;
use serde_json::json;

pub use self::controls::Tally;
use self::{
    sessions::Out,
    world::{Kind, Message, Seat, World, number},
};
use crate::{Emulator, Handle, Manner, Say, Served, Spot, Stage, Standing};

pub const BOT: u64 = 1_457_469_483_726_668_048;
/// The role that Discord made for the bot.
pub const BOT_ROLE: u64 = 1_457_473_602_180_878_604;
pub const SERVER: u64 = 1_457_468_924_290_662_599;

const TOKEN: &str = "emulated.discord.bot-secret";
const LARGEST_REQUEST: usize = 25 << 20;

/// Each with the number of its bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Permission {
    SendMessages = 11,
    AttachFiles = 15,
    ReadMessageHistory = 16,
}

#[derive(Clone)]
struct Shared {
    stage: Arc<Stage>,
    world: Arc<Mutex<World>>,
}

impl Shared {
    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct DiscordEmulator {
    shared: Shared,
    served: Served,
}

impl DiscordEmulator {
    pub fn start() -> Self {
        openapi::prepare();
        let stage = Stage::new();
        let shared = Shared { world: Arc::new(Mutex::new(World::new(Arc::clone(&stage)))), stage };
        let served = shared.stage.serve(|origin| {
            shared.world().origin = origin.into();
            Router::new()
                .route("/api/v10/{*path}", any(api::serve))
                .route("/attachments/{channel}/{message}", get(api::download))
                .route("/{door}", get(socket::upgrade))
                .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
                .with_state(shared.clone())
        });
        Self { shared, served }
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.shared.world()
    }
}

impl fmt::Debug for DiscordEmulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DiscordEmulator").field("url", &self.served.server.url()).finish_non_exhaustive()
    }
}

impl Emulator for DiscordEmulator {
    fn stage(&self) -> &Arc<Stage> {
        &self.shared.stage
    }

    fn settings(&self) -> String {
        let url = self.served.server.url();
        format!("kind = \"discord\"\ntoken = \"{TOKEN}\"\napi_url = \"{url}\"\nserver = \"{SERVER}\"\n")
    }

    fn secrets(&self) -> Vec<String> {
        vec![TOKEN.into(), shapes::TAP_TOKEN_PREFIX.into()]
    }

    fn set_hook_url(&self, _url: &str) {}

    fn account(&self, name: &str, standing: Standing) -> UserId {
        let seat = if standing == Standing::Outsider { Seat::Guest } else { Seat::Full };
        self.world().add_account(name, standing == Standing::Bot, Some(seat))
    }

    fn room(&self, title: &str, members: &[&UserId]) -> Spot {
        let mut world = self.world();
        let (id, members) = (world.new_id(), members.iter().map(|user| number(user.as_str())).chain([BOT]).collect());
        world.add_channel(id, title, Kind::Room { members });
        world.announce_channel("CHANNEL_CREATE", id);
        world.spot(id)
    }

    fn thread(&self, room: &Spot, starter: &UserId) -> Spot {
        let first = self.post(Say::new(starter, room, "A new topic"));
        self.world().start_thread(number(&first.id), room, None)
    }

    fn post(&self, say: Say) -> Handle {
        let mut world = self.world();
        let (channel, author) = (world.channel_at(&say.spot), number(say.from.as_str()));
        assert!(world.sees(author, channel), "{} cannot write in {}", say.from, say.spot);
        let mention = format!("<@{BOT}>");
        let (content, forwarded) = match say.manner {
            Manner::Typed => (say.spelled(&say.text, &mention), None),
            Manner::Quoted => (say.spelled(&format!("> {}", say.text.replace('\n', "\n> ")), &mention), None),
            Manner::Forwarded => (String::new(), Some(say.text)),
        };
        let reply_to = say.reply_to.map(|earlier| number(&earlier.id));
        let message = Message { channel, author, content, reply_to, forwarded, file: say.file, ..Message::default() };
        Handle { spot: say.spot, id: world.post(message).id.to_string() }
    }

    fn edit(&self, message: &Handle, text: &str) {
        let mut world = self.world();
        let earlier = world.message(message);
        world.edit(Message { content: text.into(), ..earlier });
    }

    fn delete(&self, message: &Handle) {
        let mut world = self.world();
        let Message { id, channel, .. } = world.message(message);
        world.channel(channel).messages.remove(&id);
        world.dispatch("MESSAGE_DELETE", json!({ "id": message.id, "channel_id": channel.to_string() }), None);
    }

    fn tap_payload(&self, user: &UserId, message: &Handle, payload: &str) {
        let mut world = self.world();
        let (id, user, message) = (world.new_id(), number(user.as_str()), world.message(message));
        assert!(world.sees(user, message.channel), "{user} cannot see that message");
        if world.sessions.any_connected() && world.interactions_url.is_none() {
            world.taps.insert(id, false);
            let tap = world.tap_json(id, user, &message, payload);
            world.dispatch("INTERACTION_CREATE", tap, None);
        }
    }

    fn block_bot(&self, user: &UserId) {
        self.world().accounts.get_mut(&number(user.as_str())).expect("the account exists").blocks_bot = true;
    }

    fn remove_bot(&self, room: &Spot) {
        let (mut world, id) = (self.world(), number(room.id()));
        let Kind::Room { members } = &mut world.channel(id).kind else { panic!("{room} is not a room") };
        members.remove(&BOT);
        world.announce_channel("CHANNEL_UPDATE", id);
    }

    fn menu(&self) -> Vec<String> {
        self.world().menu.clone()
    }

    fn revoke_token(&self) {
        let mut world = self.world();
        world.token_revoked = true;
        world.sessions.end_all(|| Out::Close(4004));
    }

    fn send_unknown_events(&self) {
        self.send_op(99, &json!({ "novel": true }));
        self.dispatch("HOLOGRAM_CREATE", json!({ "novel": true }));
        for event in ["MESSAGE_CREATE", "MESSAGE_UPDATE", "INTERACTION_CREATE", "GUILD_CREATE", "THREAD_CREATE"] {
            self.dispatch(event, json!({ "id": [], "type": 3, "edited_timestamp": 7, "author": "nobody" }));
        }
    }

    fn redeliver(&self) {
        self.world().redeliver();
    }
}

impl World {
    fn message(&mut self, handle: &Handle) -> Message {
        let channel = self.channel_at(&handle.spot);
        self.channels[&channel].messages.get(&number(&handle.id)).expect("the message exists").clone()
    }

    fn start_thread(&mut self, id: u64, room: &Spot, invited: Option<HashSet<u64>>) -> Spot {
        let kind = Kind::Thread { room: number(room.id()), archived: false, locked: false, invited };
        self.add_channel(id, "A thread", kind);
        self.announce_channel("THREAD_CREATE", id);
        self.spot(id)
    }
}
