//! Slack on loopback: its Web API, Socket Mode and the Events API, for one app in one workspace.
//!
//! The ids of the bot and its workspace are those in most of the recorded payloads.

mod api;
mod blocks;
mod composer;
mod controls;
mod courier;
mod files;
mod methods;
mod reference;
mod socket;
mod world;

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    routing::{any, get, post},
};
use countersign_types::UserId;
use serde_json::json;

pub use self::{courier::signature, world::Seat};
use self::{
    courier::{Courier, Mode},
    world::World,
};
use crate::{Emulator, Handle, Say, Served, Spot, Stage, Standing};

pub const BOT: &str = "U00FAKEBOT01";
pub const TEAM: &str = "T00FAKE00AA";
pub const SIGNING_SECRET: &str = "emulated-signing-secret";
/// What the app is granted unless a test takes it away.
pub const SCOPES: &[&str] = &[
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:write",
    "users:read",
];

const BOT_ID: &str = "B00FAKEBOT01";
const APP: &str = "A00FAKEAPP01";
const BOT_TOKEN: &str = "xoxb-emulated-bot-secret";
const APP_TOKEN: &str = "xapp-emulated-app-secret";
const TICKET_PREFIX: &str = "emulated-ticket-";

#[derive(Clone)]
struct Shared {
    stage: Arc<Stage>,
    courier: Arc<Courier>,
    world: Arc<Mutex<World>>,
}

impl Shared {
    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct SlackEmulator {
    shared: Shared,
    served: Served,
}

impl SlackEmulator {
    pub fn socket_mode() -> Self {
        Self::start(Mode::Socket)
    }

    pub fn events_api() -> Self {
        Self::start(Mode::Events)
    }

    fn start(mode: Mode) -> Self {
        reference::prepare();
        let stage = Stage::new();
        let courier = Courier::new(mode, Arc::clone(&stage));
        let world = Arc::new(Mutex::new(World::new(Arc::clone(&stage), Arc::clone(&courier))));
        let shared = Shared { stage, courier, world };
        let served = shared.stage.serve(|origin| {
            shared.world().origin = origin.into();
            Router::new()
                .route("/api/{method}", any(api::serve))
                .route("/link", get(socket::upgrade))
                .route("/files-pri/{file}", get(files::download))
                .route("/upload/{file}", post(files::upload))
                .layer(DefaultBodyLimit::disable())
                .with_state(shared.clone())
        });
        Self { shared, served }
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.shared.world()
    }
}

impl fmt::Debug for SlackEmulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SlackEmulator").field("url", &self.served.server.url()).finish_non_exhaustive()
    }
}

impl Emulator for SlackEmulator {
    fn stage(&self) -> &Arc<Stage> {
        &self.shared.stage
    }

    fn settings(&self) -> String {
        let (key, secret) = match self.shared.courier.mode {
            Mode::Socket => ("app_token", APP_TOKEN),
            Mode::Events => ("signing_secret", SIGNING_SECRET),
        };
        let url = self.served.server.url();
        format!("kind = \"slack\"\nbot_token = \"{BOT_TOKEN}\"\n{key} = \"{secret}\"\napi_url = \"{url}/api\"\n")
    }

    fn secrets(&self) -> Vec<String> {
        [BOT_TOKEN, APP_TOKEN, SIGNING_SECRET, TICKET_PREFIX].map(String::from).into()
    }

    fn set_hook_url(&self, url: &str) {
        self.shared.courier.hook_url.send_replace(Some(url.into()));
    }

    fn account(&self, name: &str, standing: Standing) -> UserId {
        let seat = match standing {
            Standing::Member => Seat::Member,
            Standing::Outsider => Seat::OtherWorkspace,
            Standing::Bot => Seat::Bot,
        };
        self.seat(name, seat)
    }

    fn room(&self, title: &str, members: &[&UserId]) -> Spot {
        let mut world = self.world();
        let id = world.new_id('C');
        world.add_room(&id, title, members)
    }

    fn thread(&self, room: &Spot, starter: &UserId) -> Spot {
        room.in_thread(self.post(Say::new(starter, room, "A new topic")).id)
    }

    fn post(&self, say: Say) -> Handle {
        self.world().compose(say)
    }

    fn edit(&self, message: &Handle, text: &str) {
        let mut world = self.world();
        let (channel, text) = (world.channel_at(&message.spot), world.encode(text));
        world.change(&channel, &message.id, json!({ "text": text }), true);
    }

    fn delete(&self, message: &Handle) {
        let mut world = self.world();
        let channel = world.channel_at(&message.spot);
        let deleted = world.chat(&channel).messages.remove(&message.id).expect("the message exists");
        let event = json!({ "subtype": "message_deleted", "deleted_ts": message.id, "previous_message": deleted });
        world.announce_hidden(&channel, event);
    }

    fn tap_payload(&self, user: &UserId, message: &Handle, payload: &str) {
        self.world().tap(user, message, payload);
    }

    /// Nobody can block an app on Slack, but a deactivated account cannot be written to.
    fn block_bot(&self, user: &UserId) {
        self.reseat(user, Seat::Deactivated);
    }

    fn remove_bot(&self, room: &Spot) {
        self.world().chat(room.id()).members.remove(BOT);
    }

    fn revoke_token(&self) {
        let mut world = self.world();
        world.tokens_revoked = true;
        world.announce("", &json!({ "type": "tokens_revoked", "tokens": { "oauth": [], "bot": [BOT] } }));
        self.shared.courier.sockets().close_all();
    }

    fn send_unknown_events(&self) {
        self.shared.courier.sockets().send_to_all(&json!({ "type": "novelty", "reason": 7 }));
        let mut world = self.world();
        world.announce("", &json!({ "type": "hologram_shared", "novel": true }));
        world.announce("", &json!({ "type": "message", "channel": [], "ts": 7, "user": { "novel": true } }));
        self.shared.courier.dispatch("", json!({ "type": "block_actions", "actions": "none" }));
    }

    fn redeliver(&self) {
        let (channel, payload) = self.world().latest.clone().expect("somebody has done something");
        self.shared.courier.dispatch(&channel, payload);
    }
}
