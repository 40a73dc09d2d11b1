//! What a test can do on Slack and on no other platform.

use std::sync::atomic::Ordering;

use countersign_types::{Place, UserId};
use serde_json::{Value, json};

use super::{Seat, SlackEmulator};
use crate::{Handle, Spot, patiently};

impl SlackEmulator {
    /// Makes an account.
    pub fn seat(&self, name: &str, seat: Seat) -> UserId {
        self.world().add_account(name, seat)
    }

    pub fn reseat(&self, user: &UserId, seat: Seat) {
        self.world().accounts.get_mut(user.as_str()).expect("the account exists").seat = seat;
    }

    /// Makes a room that a recorded payload names.
    pub fn room_with_id(&self, id: &str, name: &str) -> Spot {
        self.world().add_room(id, name, &[])
    }

    pub fn withdraw_scope(&self, scope: &str) {
        assert!(self.world().scopes.remove(scope), "{scope} was not granted");
    }

    pub fn refuse_next(&self, method: &str, error: &'static str) {
        self.world().refusals.insert(method.into(), error);
    }

    /// Shares a private channel, which gives it a new id.
    pub fn change_id(&self, room: &Spot) -> Spot {
        let mut world = self.world();
        let (id, now) = (world.new_id('C'), world.new_ts());
        let mut chat = world.chats.remove(room.id()).expect("the room exists");
        chat.place = Place::Room(id.as_str().into());
        let moved = chat.place.clone().into();
        world.chats.insert(id.clone(), chat);
        let event =
            json!({ "type": "channel_id_changed", "old_channel_id": room.id(), "new_channel_id": id, "event_ts": now });
        world.announce(&id, &event);
        moved
    }

    /// Slack adds a link's preview to a message, and reports that as a change.
    pub fn unfurl(&self, message: &Handle) {
        let mut world = self.world();
        let channel = world.channel_at(&message.spot);
        let preview = json!({ "attachments": [{ "from_url": "https://example.com", "text": "A preview" }] });
        world.change(&channel, &message.id, preview, false);
    }

    /// From now on Slack says that this file is kept at `url`, as it does for one on another service.
    pub fn move_file(&self, id: &str, url: &str) {
        self.world().files.get_mut(id).expect("the file exists").elsewhere = Some(url.into());
    }

    /// From now on a download of this file is redirected, as Slack does with PDFs and on Enterprise Grid.
    pub fn redirect_file(&self, id: &str, location: &str) {
        self.world().files.get_mut(id).expect("the file exists").redirect = Some(location.into());
    }

    /// The app never hears of what happens in `act`, as if every retry had failed. History still has it.
    pub fn unannounced<T>(&self, act: impl FnOnce() -> T) -> T {
        self.shared.courier.losing.store(true, Ordering::Relaxed);
        let outcome = act();
        self.shared.courier.losing.store(false, Ordering::Relaxed);
        outcome
    }

    /// Sends an event's, a tap's or a slash command's payload as it is, until it is acknowledged.
    pub async fn send_payload(&self, payload: &Value) {
        let acknowledged = async { while !self.shared.courier.attempt(payload, 0).await {} };
        assert!(patiently(acknowledged).await.is_some(), "this was never acknowledged: {payload}");
    }

    /// Waits until every payload so far is acknowledged or given up.
    pub async fn quiet(&self) {
        let mut outstanding = self.shared.courier.outstanding.subscribe();
        assert!(patiently(outstanding.wait_for(|&count| count == 0)).await.is_some(), "Slack is still retrying");
    }

    /// How many payloads are neither acknowledged nor given up.
    pub fn outstanding(&self) -> usize {
        *self.shared.courier.outstanding.borrow()
    }

    /// Sends a frame that is not an envelope, such as `disconnect`, over every open socket.
    pub fn send_frame(&self, frame: &Value) {
        self.shared.courier.sockets().send_to_all(frame);
    }

    /// From now on sockets are said to speak TLS. They do not, so a client gets as far as its handshake.
    pub fn claim_tls(&self) {
        self.world().socket_scheme = "wss";
    }

    /// How many sockets are open, and how many there have ever been.
    pub fn sockets(&self) -> (usize, usize) {
        let mut sockets = self.shared.courier.sockets();
        (sockets.count(), sockets.opened)
    }

    pub fn calls(&self, method: &str) -> usize {
        self.world().calls.get(method).copied().unwrap_or(0)
    }

    /// How many messages have the bot's reaction.
    pub fn reactions(&self) -> usize {
        self.world().reactions.len()
    }
}
