//! Someone in one chat, on any kind of channel.

use countersign_types::{Place, UserId};
use serde_json::json;

use super::{Line, line::End};
use crate::{File, Mention, Say, Seen, Spot, patiently};

/// Writing returns before the gateway has replied. Reading waits, and goes on from the last message that anyone read
/// in that chat.
#[derive(Debug, Clone)]
pub struct Person {
    pub line: Line,
    pub id: UserId,
    pub name: String,
    pub spot: Spot,
}

impl Person {
    /// Someone in their direct chat, whose account the test has made.
    pub fn new(line: &Line, id: UserId, name: &str) -> Self {
        Self { line: line.clone(), spot: Spot::direct(&id), id, name: name.into() }
    }

    /// The same person in another chat.
    pub fn at(&self, spot: &Spot) -> Self {
        Self { spot: spot.clone(), ..self.clone() }
    }

    pub fn identity(&self) -> String {
        format!("{}:{}", self.line.name(), self.id)
    }

    pub(super) fn key(&self) -> String {
        self.name.to_lowercase()
    }

    /// Writes to the bot, with a mention where one is needed.
    pub async fn say(&self, text: &str) {
        self.post(text, None).await;
    }

    pub async fn attach(&self, text: &str, name: &str, bytes: &[u8]) {
        self.post(text, Some(File { name: name.into(), bytes: bytes.to_vec().into() })).await;
    }

    async fn post(&self, text: &str, file: Option<File>) {
        match &self.line.end {
            End::Platform(emulator) => {
                let mention = matches!(self.spot.place, Place::Room(_)).then_some(Mention::Before);
                emulator.post(Say { mention, file, ..Say::new(&self.id, &self.spot, text) });
            }
            End::Webhook(caller) => caller.relay(self, json!({ "text": text, "wait_s": 0 }), file).await,
        }
    }

    /// Taps the button with this label. A webhook's caller sends the button's text.
    pub async fn tap(&self, message: &Seen, label: &str) {
        let button = message.button(label).unwrap_or_else(|| panic!("no button says {label:?} on {message}"));
        match self.line.emulator() {
            Some(emulator) => emulator.tap_payload(&self.id, &message.handle, &button.payload),
            None => self.say(&button.payload).await,
        }
    }

    /// Types a card's id and then `words`.
    pub async fn answer(&self, card: &Seen, words: &str) {
        self.say(&format!("{} {words}", card.question())).await;
    }

    /// Reads on to the next message that matches. On a reply-only webhook, it collects until one does.
    pub async fn reads(&self, matches: impl Fn(&Seen) -> bool) -> Seen {
        let screen = self.line.screen();
        if let End::Webhook(caller) = &self.line.end
            && caller.receiver.is_none()
        {
            let collect = async {
                while !screen.has_next(&self.spot, &matches) {
                    caller.relay(self, json!({ "wait_s": 30 }), None).await;
                }
            };
            assert!(patiently(collect).await.is_some(), "gave up collecting in {}\n{screen}", self.spot);
        }
        screen.next(&self.spot, matches).await
    }

    /// Reads on to the next message that holds `words`.
    pub async fn hears(&self, words: &str) -> Seen {
        self.reads(|seen| seen.says(words)).await
    }

    /// Reads on to the next message that has buttons.
    pub async fn card(&self) -> Seen {
        self.reads(|seen| !seen.buttons.is_empty()).await
    }

    /// Waits to see how a card closed: the edited card, or on a webhook the new message that stands for it.
    pub async fn sees_closed(&self, card: &Seen) -> Seen {
        let is_open = |seen: &Seen| seen.button("Deny").is_some() || seen.says("Reminder");
        match self.line.emulator() {
            Some(emulator) => emulator.screen().edited(card).await,
            None => self.reads(|seen| seen.says(card.question()) && !is_open(seen)).await,
        }
    }

    /// Passes a `/whoami` through this chat, by when whatever was queued for it has arrived. Returns all of that.
    pub async fn catches_up(&self) -> Vec<Seen> {
        self.say("!whoami").await;
        self.reads(|seen| seen.text.starts_with("You are ")).await;
        let mut messages = self.line.screen().messages(&self.spot);
        messages.retain(|seen| !seen.text.starts_with("You are "));
        messages
    }
}
