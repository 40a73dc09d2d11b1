//! A channel of any kind, from its people's side.

use std::sync::{Arc, Mutex};

use countersign_types::{Place, UserId};
use serde_json::{Value, json};

use super::{Hook, Person, Receiver, receiver::show};
use crate::{
    Emulator, File, Screen, Spot, Stage, discord::DiscordEmulator, slack::SlackEmulator, telegram::TelegramEmulator,
};

/// Every way in which messages can reach the gateway.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    TelegramPolling,
    TelegramWebhook,
    Discord,
    SlackSocket,
    SlackEvents,
    ReplyOnly,
    Callback,
}

impl Via {
    /// All but the webhooks.
    pub const PLATFORMS: [Self; 5] =
        [Self::TelegramPolling, Self::TelegramWebhook, Self::Discord, Self::SlackSocket, Self::SlackEvents];
}

/// One channel in the workspace file, and whatever is at its other end. Clones share it.
#[derive(Debug, Clone)]
pub struct Line {
    name: String,
    pub(super) end: End,
}

#[derive(Debug, Clone)]
pub(super) enum End {
    Platform(Arc<dyn Emulator>),
    Webhook(Arc<Caller>),
}

/// A program that relays people's messages to a webhook channel, and shows them what comes back.
#[derive(Debug)]
pub(super) struct Caller {
    stage: Arc<Stage>,
    hook: Mutex<Hook>,
    pub(super) receiver: Option<Receiver>,
}

impl Line {
    pub const WEBHOOK_SECRET: &str = "webhook-secret-for-the-tests";

    /// The channel is named `telegram`, `discord`, `slack`, `desk` (reply-only) or `relay` (with a callback).
    pub fn open(via: Via) -> Self {
        match via {
            Via::TelegramPolling => Self::emulated("telegram", Arc::new(TelegramEmulator::polling())),
            Via::TelegramWebhook => Self::emulated("telegram", Arc::new(TelegramEmulator::webhook())),
            Via::Discord => Self::emulated("discord", Arc::new(DiscordEmulator::start())),
            Via::SlackSocket => Self::emulated("slack", Arc::new(SlackEmulator::socket_mode())),
            Via::SlackEvents => Self::emulated("slack", Arc::new(SlackEmulator::events_api())),
            Via::ReplyOnly => Self::webhook("desk", Self::WEBHOOK_SECRET, false),
            Via::Callback => Self::webhook("relay", Self::WEBHOOK_SECRET, true),
        }
    }

    /// For a test that keeps the emulator, to use what only its platform has.
    pub fn emulated(name: &str, emulator: Arc<dyn Emulator>) -> Self {
        Self { name: name.into(), end: End::Platform(emulator) }
    }

    /// A webhook channel that trusts its senders.
    pub fn webhook(name: &str, secret: &str, calls_back: bool) -> Self {
        let stage = Stage::new();
        let receiver = calls_back.then(|| Receiver::start(&stage, secret));
        let caller = Caller { stage, hook: Mutex::new(Hook::new("", secret)), receiver };
        Self { name: name.into(), end: End::Webhook(Arc::new(caller)) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Makes an account. The gateway knows nothing of it until a [`Plan`](super::Plan) names it.
    pub fn person(&self, name: &str) -> Person {
        let id = self.emulator().map_or_else(|| UserId::new(name.to_lowercase()), |emulator| emulator.person(name));
        Person::new(self, id, name)
    }

    pub fn room(&self, title: &str, members: &[&Person]) -> Spot {
        let members: Vec<_> = members.iter().map(|member| &member.id).collect();
        self.emulator().map_or_else(|| Place::Room(title.into()).into(), |emulator| emulator.room(title, &members))
    }

    pub fn stage(&self) -> &Stage {
        match &self.end {
            End::Platform(emulator) => emulator.stage(),
            End::Webhook(caller) => &caller.stage,
        }
    }

    pub fn screen(&self) -> &Screen {
        &self.stage().screen
    }

    /// `None` on a webhook.
    pub fn emulator(&self) -> Option<&dyn Emulator> {
        let End::Platform(emulator) = &self.end else { return None };
        Some(&**emulator)
    }

    /// A webhook's client, until the next restart. What comes back through it is not put on the screen.
    pub fn hook(&self) -> Hook {
        self.caller().hook.lock().unwrap().clone()
    }

    pub fn receiver(&self) -> &Receiver {
        self.caller().receiver.as_ref().expect("the webhook has a callback")
    }

    pub fn secrets(&self) -> Vec<String> {
        self.emulator().map_or_else(|| vec![self.hook().secret], Emulator::secrets)
    }

    /// The channel's keys, one to a line.
    pub fn settings(&self) -> String {
        self.emulator().map_or_else(|| self.caller().settings(), Emulator::settings)
    }

    pub(super) fn set_hook_url(&self, url: &str) {
        match &self.end {
            End::Platform(emulator) => emulator.set_hook_url(url),
            End::Webhook(caller) => caller.hook.lock().unwrap().url = url.into(),
        }
    }

    fn caller(&self) -> &Caller {
        let End::Webhook(caller) = &self.end else { panic!("{} is not a webhook", self.name) };
        caller
    }
}

impl Caller {
    fn settings(&self) -> String {
        let callback = self.receiver.as_ref().map(|receiver| format!("callback_url = {:?}", receiver.url()));
        let secret = self.hook.lock().unwrap().secret.clone();
        format!("kind = 'webhook'\nsecret = {secret:?}\ntrust_senders = true\n{}", callback.unwrap_or_default())
    }

    /// Makes a request in `person`'s name and chat.
    pub(super) async fn relay(&self, person: &Person, mut body: Value, file: Option<File>) {
        body["from"] = json!({ "id": person.id, "name": person.name });
        if let Place::Room(room) = &person.spot.place {
            body["chat"] = room.as_str().into();
        }
        let _callbacks = futures_util::future::OptionFuture::from(self.receiver.as_ref().map(Receiver::delay)).await;
        let hook = self.hook.lock().unwrap().clone();
        let answer = if file.is_some() { hook.post_with_files(&body, file).await } else { hook.post(&body).await };
        show(&self.stage, &person.spot, answer.identified());
    }
}
