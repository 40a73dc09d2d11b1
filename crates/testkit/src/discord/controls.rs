//! What a test can do, and find out, that only Discord has.

use std::time::Duration;

use countersign_types::UserId;
use serde_json::{Value, json};

use super::{
    BOT, DiscordEmulator, Permission,
    sessions::{DAILY_IDENTIFIES, Out, RESUMABLE_FOR},
    world::{Kind, Seat, number},
};
use crate::Spot;

/// What has happened so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub identifies: u64,
    pub resumes: u64,
    pub heartbeats: u64,
    /// Connections that were closed because their heartbeats stopped.
    pub missed_heartbeats: u64,
    /// Requests that were past a rate limit.
    pub rate_refusals: u64,
    /// Taps that were acknowledged in time.
    pub acknowledged_taps: usize,
}

/// People and places.
impl DiscordEmulator {
    /// Someone who is not in the server at all.
    pub fn stranger(&self, name: &str) -> UserId {
        self.world().add_account(name, false, None)
    }

    /// Someone who has joined the server and not yet accepted its rules.
    pub fn newcomer(&self, name: &str) -> UserId {
        self.world().add_account(name, false, Some(Seat::Pending))
    }

    /// Someone picks a command from the menu, and perhaps fills in its arguments.
    pub fn pick_command(&self, user: &UserId, spot: &Spot, name: &str, arguments: Option<&str>) {
        let mut world = self.world();
        assert!(world.menu.iter().any(|listed| listed == name), "the menu has no /{name}");
        let (id, channel) = (world.new_id(), world.channel_at(spot));
        let mut data = json!({ "id": BOT.to_string(), "type": 1, "name": name });
        if let Some(value) = arguments {
            data["options"] = json!([{ "type": 3, "name": "arguments", "value": value }]);
        }
        world.taps.insert(id, false);
        world.commands.push(id);
        let command = world.interaction_json(id, number(user.as_str()), channel, json!({ "type": 2, "data": data }));
        world.dispatch("INTERACTION_CREATE", command, None);
    }

    pub fn kick_bot(&self) {
        self.leave_server(&UserId::new(BOT));
    }

    pub fn leave_server(&self, user: &UserId) {
        self.world().accounts.get_mut(&number(user.as_str())).expect("the account exists").seat = None;
    }

    /// A thread that only the bot and `invited` can see.
    pub fn private_thread(&self, room: &Spot, invited: &[&UserId]) -> Spot {
        let mut world = self.world();
        let invited = invited.iter().map(|user| number(user.as_str())).chain([BOT]).collect();
        let id = world.new_id();
        world.start_thread(id, room, Some(invited))
    }

    /// Makes a room a voice channel, which nobody has permission to join.
    pub fn make_voice(&self, room: &Spot) {
        self.world().voice_rooms.insert(number(room.id()));
    }

    /// A send revives the thread, unless it is also locked.
    pub fn archive(&self, thread: &Spot, lock: bool) {
        let mut world = self.world();
        let id = world.channel_at(thread);
        let Kind::Thread { locked, .. } = &mut world.channel(id).kind else { panic!("{thread} is not a thread") };
        *locked = lock;
        world.set_archived(id, true);
    }
}

/// The bot's settings.
impl DiscordEmulator {
    /// Sets the switch in the Developer Portal.
    pub fn set_content_intent(&self, enabled: bool) {
        let mut world = self.world();
        (world.content_intent, world.claims_content_intent) = (enabled, enabled);
    }

    /// Refuses the intent while the application's flags still show it, so that only close code 4014 tells.
    pub fn refuse_content_intent(&self) {
        self.world().content_intent = false;
    }

    /// From now on, taps go there and not to the gateway.
    pub fn set_interactions_url(&self, url: &str) {
        self.world().interactions_url = Some(url.into());
    }

    /// The bot has been out of the server, and is added again now.
    pub fn rejoin(&self) {
        let mut world = self.world();
        world.joined = world.now();
    }

    /// Takes a permission from the bot in the whole server.
    pub fn withhold(&self, permission: Permission) {
        self.world().withheld.insert(permission);
    }

    /// Allows only five writes in five seconds to a channel, and 50 requests a second in all.
    pub fn enforce_real_rates(&self) {
        self.world().rates.real = true;
    }

    /// Leaves so many identifies until the allowance is renewed.
    pub fn leave_identifies(&self, remaining: u64, renewed_in: Duration) {
        let mut world = self.world();
        world.sessions.spent = (DAILY_IDENTIFIES - remaining, world.now() + renewed_in);
    }
}

/// The gateway.
impl DiscordEmulator {
    /// Sends any event to every session.
    pub fn dispatch(&self, event: &str, data: Value) {
        self.world().dispatch(event, data, None);
    }

    /// Sends a frame that is not an event on every connection.
    pub fn send_op(&self, op: u8, data: &Value) {
        self.world().sessions.tell_all(|| Out::op(op, data.clone()));
    }

    /// Closes every connection, and leaves its session as it is.
    pub fn close(&self, code: u16) {
        self.world().sessions.tell_all(|| Out::Close(code));
    }

    pub fn close_next_resume(&self, code: u16) {
        self.world().sessions.close_next_resume = Some(code);
    }

    /// Ends every session, and lets the minutes pass that this takes. What happens next is only in history.
    pub fn expire_sessions(&self) {
        self.world().sessions.end_all(|| Out::Close(4009));
        self.shared.stage.clock.advance(RESUMABLE_FOR);
    }

    pub fn tally(&self) -> Tally {
        let world = self.world();
        Tally {
            identifies: world.sessions.identifies,
            resumes: world.sessions.resumes,
            heartbeats: world.sessions.heartbeats,
            missed_heartbeats: world.sessions.missed_heartbeats,
            rate_refusals: world.rates.refusals,
            acknowledged_taps: world.taps.values().filter(|&&acknowledged| acknowledged).count(),
        }
    }
}
