//! The Bot API on loopback, with long polling or a webhook.
//!
//! Privacy mode starts off, and rates are not enforced until a test asks, so that a benchmark can run flat out.

mod api;
mod params;
mod people;
mod queue;
mod sending;
mod spec;
mod text;
mod world;

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use countersign_types::UserId;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use self::world::{World, chat_id};
use crate::{Say, Served, Spot, Stage, patiently};

/// Telegram, for one bot. Most of what people do is in [`Emulator`](crate::Emulator).
#[derive(Debug)]
pub struct TelegramEmulator {
    shared: Arc<Shared>,
    uses_webhook: bool,
    _pushing: AbortOnDropHandle<()>,
    served: Served,
}

#[derive(Debug)]
struct Shared {
    stage: Arc<Stage>,
    world: Mutex<World>,
    changed: Notify,
}

impl Shared {
    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Changes the world, and wakes whatever waits on it.
    fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let result = change(&mut self.world());
        self.changed.notify_waiters();
        result
    }

    async fn wait<T>(&self, mut find: impl FnMut(&mut World) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = find(&mut self.world()) {
                return found;
            }
            changed.await;
        }
    }
}

impl TelegramEmulator {
    pub const TOKEN: &str = "900000001:EMULATED-token_0123456789abcdefghijk";
    pub const BOT_ID: i64 = 900_000_001;
    pub const USERNAME: &str = "example_bot";
    pub const WEBHOOK_SECRET: &str = "emulated-webhook_secret";
    /// The public address in the settings. As if through a proxy, what is sent there reaches the hook URL.
    pub const WEBHOOK_URL: &str = "https://gateway.example/hooks/telegram";

    pub fn polling() -> Self {
        Self::start(false)
    }

    pub fn webhook() -> Self {
        Self::start(true)
    }

    fn start(uses_webhook: bool) -> Self {
        let stage = Stage::new();
        let world = Mutex::new(World::new(Arc::clone(&stage)));
        let shared = Arc::new(Shared { stage, world, changed: Notify::new() });
        let served = shared.stage.serve(|_| api::routes(Arc::clone(&shared)));
        let pushing = AbortOnDropHandle::new(tokio::spawn(queue::push_to_webhook(Arc::clone(&shared))));
        Self { shared, uses_webhook, _pushing: pushing, served }
    }

    pub fn api_url(&self) -> &str {
        self.served.server.url()
    }

    pub fn set_privacy_mode(&self, on: bool) {
        self.shared.world().privacy_mode = on;
    }

    /// From now on, sending faster than Telegram allows gets a 429 and is a violation.
    pub fn enforce_rates(&self) {
        self.shared.world().sends = Some(Vec::new());
    }

    /// Makes an account that has never written to the bot, and so cannot be written to.
    pub fn stranger(&self, name: &str) -> UserId {
        self.shared.world().add_user(name, false)
    }

    /// Makes a basic group, which unlike a [room](crate::Emulator::room) can still become a supergroup.
    pub fn basic_group(&self, title: &str, members: &[&UserId]) -> Spot {
        self.shared.world().add_group("group", title, members)
    }

    /// Turns a basic group into a supergroup with a new id. Unless it is `announced`, the bot misses the updates.
    pub fn migrate(&self, group: &Spot, announced: bool) -> Spot {
        self.shared.change(|world| world.migrate(chat_id(group), announced))
    }

    /// Posts files together, which the bot gets as one update each.
    pub fn post_album(&self, pieces: impl IntoIterator<Item = Say>) {
        self.shared.change(|world| {
            let album = world.queue.next_id.to_string();
            for piece in pieces {
                world.post(piece, Some(&album));
            }
        });
    }

    pub fn delete_topic(&self, topic: &Spot) {
        let id = topic.thread.as_ref().expect("a topic").as_str().parse().unwrap();
        self.shared.world().chat(chat_id(topic)).topics.remove(&id);
    }

    /// Queues any update under a fresh id, whatever the bot has asked for.
    pub fn inject(&self, update: Value) {
        self.shared.change(|world| world.enqueue(update));
    }

    /// Answers the next call of `method` with this body, whose `error_code` is the status, and does nothing else.
    pub fn answer_next(&self, method: &str, body: Value) {
        self.shared.world().canned.push((method.to_ascii_lowercase(), body));
    }

    /// Plays a program that had the token earlier, and left this webhook and list of wanted updates behind.
    pub fn leave_settings(&self, webhook_url: Option<&str>, allowed_updates: &[&str]) {
        self.shared.change(|world| {
            world.queue.allow(&json!(allowed_updates));
            world.queue.set_webhook(webhook_url.unwrap_or_default(), None);
        });
    }

    /// Lets a week pass in silence, after which update ids start again from a lower number.
    pub fn pass_a_quiet_week(&self) {
        self.shared.stage.clock.advance(Duration::from_hours(7 * 24));
        self.shared.world().queue.next_id /= 2;
    }

    /// Waits until the bot has confirmed every update.
    pub async fn confirmed(&self) {
        let emptied = patiently(self.shared.wait(|world| world.queue.is_empty().then_some(()))).await;
        emptied.expect("the bot confirms its updates");
    }

    /// Waits until no tapped button is spinning.
    pub async fn taps_answered(&self) {
        let answered = patiently(self.shared.wait(|world| world.open_taps.is_empty().then_some(()))).await;
        answered.expect("the bot answers every tap");
    }
}
