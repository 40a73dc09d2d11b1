//! Who people are and what chats are called, which events do not say.

use std::time::Duration;

use countersign_types::{RoomId, UserId};
use quick_cache::sync::Cache;
use serde::Deserialize;
use tokio::time::{Instant, timeout};

use crate::{
    api::Api,
    failure::{Failure, unless_refused},
    listing::Listing,
    wire::Id,
};

const ENTRIES: usize = 4096;
/// Also how long someone who was made a guest can still pass for a full member.
const FRESH_FOR: Duration = Duration::from_mins(10);
/// An event has three seconds to be looked up, stored and acknowledged.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct Directory {
    accounts: Memory<Option<Account>>,
    room_names: Memory<Option<String>>,
    direct_chats: Memory<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "these are Slack's own fields")]
pub(crate) struct Account {
    name: Option<String>,
    real_name: Option<String>,
    profile: Profile,
    team_id: Option<String>,
    pub(crate) is_bot: bool,
    is_restricted: bool,
    is_ultra_restricted: bool,
    is_stranger: bool,
    deleted: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Profile {
    display_name: Option<String>,
    real_name: Option<String>,
}

impl Account {
    pub(crate) fn name(&self) -> Option<&str> {
        let names = [&self.profile.display_name, &self.profile.real_name, &self.real_name, &self.name];
        names.into_iter().filter_map(Option::as_deref).find(|name| !name.is_empty())
    }

    /// Outsiders in a shared channel carry no flag. Only their team tells them apart.
    pub(crate) fn is_full_member_of(&self, team: &str) -> bool {
        let is_less = self.is_restricted || self.is_ultra_restricted || self.is_stranger || self.is_bot || self.deleted;
        self.team_id.as_deref() == Some(team) && !is_less
    }
}

impl Directory {
    /// `None` if Slack will not say.
    pub(crate) async fn account(&self, api: &Api, user: &str) -> Result<Option<Account>, Failure> {
        #[derive(Deserialize)]
        struct Reply {
            user: Account,
        }
        let ask = async { unless_refused(api.get("users.info", &[("user", user)]).await.map(|Reply { user }| user)) };
        in_time(self.accounts.recall(user, ask)).await
    }

    /// `None` if Slack will not say.
    pub(crate) async fn room_name(&self, api: &Api, channel: &str) -> Result<Option<String>, Failure> {
        #[derive(Deserialize)]
        struct Reply {
            channel: Room,
        }
        #[derive(Deserialize)]
        struct Room {
            name: Option<String>,
        }
        let ask = async {
            let reply = unless_refused(api.get("conversations.info", &[("channel", channel)]).await)?;
            Ok(reply.and_then(|Reply { channel }| channel.name))
        };
        in_time(self.room_names.recall(channel, ask)).await
    }

    /// The id of the chat between the bot and `user`.
    pub(crate) async fn direct_chat(&self, api: &Api, user: &UserId) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Reply {
            channel: Id,
        }
        let ask =
            async { api.post("conversations.open", &[("users", user)]).await.map(|Reply { channel }| channel.id) };
        self.direct_chats.recall(user.as_str(), ask).await
    }

    /// Saves the reply to a direct message from having to ask.
    pub(crate) fn note_direct_chat(&self, user: &str, channel: &str) {
        self.direct_chats.0.insert(user.into(), (Instant::now(), channel.into()));
    }
}

pub(crate) async fn is_in_room(api: &Api, room: &RoomId, user: &UserId) -> Result<bool, Failure> {
    let mut members = Listing::members(room.as_str());
    while let Some(page) = members.next(api).await? {
        if page.contains(user) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn in_time<T>(look_up: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    timeout(PATIENCE, look_up).await.map_err(|_| Failure::Passing("Slack was slow to answer a look-up".into()))?
}

/// Recent answers. Those who want the same one at the same time share one call.
#[derive(Debug)]
struct Memory<T: Clone>(Cache<String, (Instant, T)>);

impl<T: Clone> Default for Memory<T> {
    fn default() -> Self {
        Self(Cache::new(ENTRIES))
    }
}

impl<T: Clone> Memory<T> {
    async fn recall(&self, key: &str, ask: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        self.0.remove_if(key, |(learned, _)| learned.elapsed() > FRESH_FOR);
        let learn = Box::pin(async { ask.await.map(|answer| (Instant::now(), answer)) });
        Ok(self.0.get_or_insert_async(key, learn).await?.1)
    }
}
