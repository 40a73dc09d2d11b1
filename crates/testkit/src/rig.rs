//! One adapter between an emulator and a recording inbox.

use std::{
    fs,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use axum::{Router, extract::Request, routing::any};
use countersign_channel::{BadSetting, Channel, ChannelState, Inbox, Platform, Site};
use countersign_types::{
    Chat, Content, Delivered, Delivery, DeliveryId, Incoming, MessageId, Outgoing, StoredFile, UserId,
};
use tempfile::TempDir;
use tokio_util::task::AbortOnDropHandle;

use crate::{Emulator, Loopback, RecordingInbox, Spot, logs, patiently};

/// Plays the gateway for one adapter. Dropping it fails the test if a secret reached a log, a state or a record.
///
/// The public fields take effect at the next [`Rig::start`].
#[derive(Debug)]
pub struct Rig {
    /// The channel's keys, without `kind`.
    pub settings: toml::Table,
    pub site: Site,
    pub paced: bool,
    pub inbox: Arc<RecordingInbox>,
    running: Option<Running>,
    pub emulator: Arc<dyn Emulator>,
    build: fn(&Self) -> Result<Arc<dyn Channel>, BadSetting>,
    serial: AtomicU64,
    rejections: Mutex<Vec<String>>,
    folder: TempDir,
}

#[derive(Debug)]
struct Running {
    channel: Arc<dyn Channel>,
    hook: Loopback,
    _receiving: AbortOnDropHandle<()>,
}

impl Rig {
    /// The channel's name.
    pub const CHANNEL: &str = "team";

    /// Nothing runs until [`Rig::start`].
    pub fn new<P: Platform>(emulator: Arc<dyn Emulator>) -> Self {
        logs::capture();
        let mut settings: toml::Table = emulator.settings().parse().expect("the settings are TOML");
        assert_eq!(settings.remove("kind"), Some(P::KIND.into()));
        let folder = TempDir::new().unwrap();
        let site = Site {
            name: Self::CHANNEL.into(),
            admits_members: false,
            body_limit: 1 << 20,
            attachment_limit: 25 << 20,
            spool: folder.path().into(),
        };
        let build = |rig: &Self| {
            let settings = rig.settings.clone().try_into().expect("the adapter knows these settings");
            Ok(<dyn Channel>::new(P::new(rig.site.clone(), settings)?, rig.paced))
        };
        let (inbox, serial, rejections) = Default::default();
        Self { settings, site, paced: false, inbox, running: None, emulator, build, serial, rejections, folder }
    }

    /// A rig whose adapter has connected.
    pub async fn connected<P: Platform>(emulator: Arc<dyn Emulator>) -> Self {
        let mut rig = Self::new::<P>(emulator);
        rig.start();
        rig.inbox.connected().await;
        rig
    }

    /// Why the adapter refuses the present settings, if it does.
    pub fn bad_setting(&self) -> Option<BadSetting> {
        (self.build)(self).err()
    }

    /// Starts a new adapter, with its hook on a new port. Only the inbox carries over.
    pub fn start(&mut self) {
        self.kill();
        let channel = (self.build)(self).expect("the adapter takes these settings");
        let (hooked, inbox) = (Arc::clone(&channel), Arc::clone(&self.inbox));
        let serve = move |request: Request| async move { hooked.hook(inbox, request).await };
        let hook = Loopback::start(&self.emulator.stage().wire, |_| Router::new().route("/", any(serve)));
        self.emulator.set_hook_url(hook.url());
        let (receiver, inbox) = (Arc::clone(&channel), Arc::clone(&self.inbox));
        let receiving = AbortOnDropHandle::new(tokio::spawn(async move { receiver.receive(inbox).await }));
        self.running = Some(Running { channel, hook, _receiving: receiving });
    }

    /// Drops the adapter wherever it is, as a crash would.
    pub fn kill(&mut self) {
        self.running = None;
        self.inbox.report(ChannelState::Connecting);
    }

    pub fn channel(&self) -> &dyn Channel {
        &*self.running.as_ref().expect("the rig was started").channel
    }

    pub fn hook_url(&self) -> &str {
        self.running.as_ref().expect("the rig was started").hook.url()
    }

    pub fn chat(&self, spot: &Spot) -> Chat {
        spot.on(self.site.name.as_str())
    }

    /// A new person, and their direct chat.
    pub fn person(&self, name: &str) -> (UserId, Spot) {
        let user = self.emulator.person(name);
        let direct = Spot::direct(&user);
        (user, direct)
    }

    /// Writes to the bot, and returns what the adapter made of it.
    pub async fn hear(&self, user: &UserId, spot: &Spot, text: &str) -> Incoming {
        self.emulator.say(user, spot, text);
        self.inbox.next_saying(text).await
    }

    /// Passes a message through, by when what came before it has had its chance. Returns all the other messages.
    pub async fn settled(&self, user: &UserId, spot: &Spot) -> Vec<Incoming> {
        self.hear(user, spot, &format!("settling {}", self.next_serial())).await;
        self.inbox.record().messages().filter(|message| !message.text.starts_with("settling ")).cloned().collect()
    }

    /// A new delivery that neither replies nor replaces.
    pub fn delivery(&self, spot: &Spot, message: impl Into<Outgoing>) -> Delivery {
        let (id, chat) = (DeliveryId(self.next_serial()), self.chat(spot));
        Delivery { id, chat, reply_to: None, replaces: None, urgent: false, message: message.into() }
    }

    pub async fn deliver(&self, delivery: &Delivery) -> Delivered {
        let delivered = patiently(self.channel().deliver(delivery)).await;
        let delivered = delivered.unwrap_or_else(|| panic!("a delivery never ended:\n{}", logs::written()));
        if let Delivered::Rejected(reason) = &delivered {
            self.rejections.lock().unwrap().push(reason.clone());
        }
        delivered
    }

    /// Delivers something that must be accepted, and returns its pieces' ids.
    pub async fn sent(&self, delivery: &Delivery) -> Vec<MessageId> {
        match self.deliver(delivery).await {
            Delivered::Sent(ids) => ids,
            Delivered::Rejected(reason) => panic!("rejected: {reason}\n{}", self.emulator.stage().violations),
        }
    }

    /// Sends an agent's reply, which must be accepted.
    pub async fn reply(&self, spot: &Spot, markdown: &str) -> Vec<MessageId> {
        self.sent(&self.delivery(spot, Content::Markdown(markdown.into()))).await
    }

    /// The text of each of the bot's messages in a chat.
    pub fn shown(&self, spot: &Spot) -> Vec<String> {
        self.emulator.screen().messages(spot).into_iter().map(|seen| seen.look.text).collect()
    }

    /// Puts a file where the gateway would keep it.
    pub fn stored_file(&self, name: &str, bytes: &[u8]) -> StoredFile {
        let path = self.folder.path().join(self.next_serial().to_string());
        fs::write(&path, bytes).unwrap();
        StoredFile { name: name.into(), size: bytes.len() as u64, path }
    }

    fn next_serial(&self) -> u64 {
        self.serial.fetch_add(1, Ordering::Relaxed) + 1
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return eprintln!("{}", logs::written());
        }
        let told = format!("{}\n{:?}\n{:?}", logs::written(), self.inbox.record(), self.rejections);
        for secret in self.emulator.secrets() {
            assert!(!told.contains(&secret), "the secret {secret} escaped:\n{told}");
        }
    }
}
