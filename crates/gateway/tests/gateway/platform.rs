//! A platform with only direct chats, each of which can be made to misbehave.

use std::{collections::HashMap, future::ready, sync::Arc};

use bytes::Bytes;
use countersign_channel::{
    Adapter, ChannelState, FetchError, Inbox, NotStored, Pace, SendResult, Stopped, Target, Traits, render,
};
use countersign_testkit::patiently;
use countersign_types::{Arrival, Attachment, Button, Chat, Identity, Incoming, MessageId, Outgoing, Sender};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(crate) const CHANNEL: &str = "chat";

/// Clones are the same platform, which outlives any one gateway.
#[derive(Clone, Default)]
pub(crate) struct Platform {
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    inbox: Option<Arc<dyn Inbox>>,
    moods: HashMap<Chat, Mood>,
    attempts: HashMap<Chat, usize>,
    shown: Vec<Shown>,
    at_work: usize,
    crashing: bool,
}

/// What a send to a chat meets.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mood {
    #[default]
    Willing,
    /// The send waits for another mood.
    Stuck,
    Failing,
    Rejecting,
    Panicking,
}

/// A message, or an edit of one.
#[derive(Debug, Clone)]
pub(crate) struct Shown {
    pub(crate) id: MessageId,
    pub(crate) text: String,
    pub(crate) buttons: Vec<Button>,
    chat: Chat,
}

pub(crate) fn identity(person: &str) -> Identity {
    Identity { channel: CHANNEL.into(), user: person.into() }
}

fn chat(person: &str) -> Chat {
    identity(person).direct_chat()
}

impl Platform {
    /// Hands the gateway a message. The same words from the same person are a redelivery.
    pub(crate) async fn offer(&self, person: &str, text: &str) -> Result<(), NotStored> {
        let inbox = self.until("a connection", |state| state.inbox.clone()).await;
        let message = Incoming::new(chat(person), Sender::new(person.into(), person), text);
        let message = Incoming { dedup: Some(format!("{person} {text}")), ..message };
        inbox.accept(vec![Arrival::Message(Box::new(message))].into()).await
    }

    /// Offers a message until it is acknowledged.
    pub(crate) async fn say(&self, person: &str, text: &str) {
        crate::harness::eventually("an acknowledgement", async || self.offer(person, text).await.ok()).await;
    }

    pub(crate) fn set_mood(&self, person: &str, mood: Mood) {
        self.state.send_modify(|state| _ = state.moods.insert(chat(person), mood));
    }

    /// While this is on, the adapter panics when it receives.
    pub(crate) fn crash_receiver(&self, crashing: bool) {
        self.state.send_modify(|state| state.crashing = crashing);
    }

    pub(crate) fn disconnect(&self) {
        self.state.send_modify(|state| state.inbox = None);
    }

    pub(crate) fn shown(&self, person: &str) -> Vec<Shown> {
        self.state.borrow().shown.iter().filter(|shown| shown.chat == chat(person)).cloned().collect()
    }

    pub(crate) fn texts(&self, person: &str) -> Vec<String> {
        self.shown(person).into_iter().map(|shown| shown.text).collect()
    }

    /// Waits for a message that holds `words`.
    pub(crate) async fn sees(&self, person: &str, words: &str) -> Shown {
        let matches = |shown: &&Shown| shown.chat == chat(person) && shown.text.contains(words);
        self.until(words, |state| state.shown.iter().find(matches).cloned()).await
    }

    /// Waits until at least `count` sends to a chat have begun.
    pub(crate) async fn attempted(&self, person: &str, count: usize) {
        self.until("a send", |state| (*state.attempts.get(&chat(person))? >= count).then_some(())).await;
    }

    /// Waits until the bot is shown as at work on exactly `count` messages.
    pub(crate) async fn at_work(&self, count: usize) {
        self.until("a sign of work to change", |state| (state.at_work == count).then_some(())).await;
    }

    async fn until<T>(&self, what: &str, find: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.state.subscribe();
        let found = patiently(changes.wait_for(|state| find(state).is_some())).await;
        let found = found.and_then(|state| find(&state.unwrap()));
        found.unwrap_or_else(|| panic!("gave up waiting for {what}: {:#?}", self.state.borrow().shown))
    }
}

impl Adapter for Platform {
    type Piece = Outgoing;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: Pace::default() }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        if !self.state.borrow().crashing {
            inbox.report(ChannelState::Connected { reason: None });
            self.state.send_modify(|state| state.inbox = Some(inbox));
            self.state.subscribe().wait_for(|state| state.crashing).await.unwrap();
            self.disconnect();
        }
        panic!("the adapter has a bug")
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<Outgoing> {
        vec![message.clone()]
    }

    async fn send(&self, target: Target<'_>, piece: &Outgoing) -> SendResult {
        self.state.send_modify(|state| *state.attempts.entry(target.chat.clone()).or_default() += 1);
        let mood = |state: &State| state.moods.get(target.chat).copied().unwrap_or_default();
        let mood = mood(&self.state.subscribe().wait_for(|state| mood(state) != Mood::Stuck).await.unwrap());
        match mood {
            Mood::Willing | Mood::Stuck => {}
            Mood::Failing => return SendResult::Retry { after: None, reason: "a bad gateway".into() },
            Mood::Rejecting => return SendResult::Rejected("the bot is blocked".into()),
            Mood::Panicking => panic!("the adapter has a bug"),
        }
        let id = target.replaces.cloned().unwrap_or_else(|| MessageId::new(target.delivery));
        let (text, buttons) = (render::plain(&piece.content), piece.buttons.clone());
        self.state
            .send_modify(|state| state.shown.push(Shown { id: id.clone(), text, buttons, chat: target.chat.clone() }));
        SendResult::Sent(id)
    }

    async fn show_work(&self, _chat: &Chat, _message: Option<&MessageId>, done: CancellationToken) {
        self.state.send_modify(|state| state.at_work += 1);
        done.cancelled().await;
        self.state.send_modify(|state| state.at_work -= 1);
    }

    fn fetch(&self, _attachment: &Attachment, _limit: u64) -> impl Future<Output = Result<Bytes, FetchError>> {
        ready(Err(FetchError::Failed("this platform has no files".into())))
    }
}
