//! What the ids in Discord's events stand for. Only names and parents are kept of a server.

use std::sync::Arc;

use countersign_types::Quoted;
use quick_cache::sync::Cache;
use serde_json::json;
use serenity::{
    http::Route,
    model::id::{ChannelId, GuildId, MessageId, RoleId, UserId},
};
use tokio::sync::watch;

use crate::{
    rest::{Failure, Rest},
    wire::{Listing, Role, Server},
};

/// A channel in a server.
#[derive(Debug, Clone, Default)]
pub(crate) struct Entry {
    pub(crate) name: Option<Arc<str>>,
    /// Where this is a thread.
    pub(crate) room: Option<ChannelId>,
}

impl From<&Listing> for Entry {
    fn from(listing: &Listing) -> Self {
        Self { name: listing.name.as_deref().map(Arc::from), room: listing.room() }
    }
}

#[derive(Debug)]
pub(crate) struct Directory {
    pub(crate) channels: Cache<ChannelId, Entry>,
    pub(crate) directs: Cache<UserId, ChannelId>,
    /// The first message of each thread that has one.
    pub(crate) starters: Cache<ChannelId, Option<Quoted>>,
    own_roles: Cache<GuildId, Option<RoleId>>,
    /// Direct chats that the bot has opened, with their latest message, until the intake has noted them.
    opened: watch::Sender<Vec<(ChannelId, MessageId)>>,
}

impl Default for Directory {
    fn default() -> Self {
        Self {
            channels: Cache::new(4096),
            directs: Cache::new(4096),
            starters: Cache::new(256),
            own_roles: Cache::new(256),
            opened: watch::Sender::default(),
        }
    }
}

impl Directory {
    pub(crate) fn learn(&self, listing: &Listing) {
        self.channels.insert(listing.id, listing.into());
    }

    pub(crate) fn learn_server(&self, server: &Server, bot: UserId) {
        server.channels.iter().chain(&server.threads).for_each(|listing| self.learn(listing));
        if let Some(role) = own_role(&server.roles, bot) {
            self.own_roles.insert(server.id, Some(role));
        }
    }

    pub(crate) async fn channel(&self, rest: &Rest, channel_id: ChannelId) -> Result<Entry, Failure> {
        let look_up = async { Ok(Entry::from(&rest.get::<Listing>(Route::Channel { channel_id }).await?)) };
        self.channels.get_or_insert_async(&channel_id, look_up).await
    }

    /// The role that bears the bot's name, which people often pick in its place.
    pub(crate) async fn own_role(
        &self,
        rest: &Rest,
        guild_id: GuildId,
        bot: UserId,
    ) -> Result<Option<RoleId>, Failure> {
        let look_up = async { Ok(own_role(&rest.get::<Vec<Role>>(Route::GuildRoles { guild_id }).await?, bot)) };
        self.own_roles.get_or_insert_async(&guild_id, look_up).await
    }

    /// The channel of the direct chat with `user`, which has an id of its own.
    pub(crate) async fn direct(&self, rest: &Rest, user: UserId) -> Result<ChannelId, Failure> {
        let open = async {
            let chat: Listing = rest.post(Route::UserMeDmChannels, &json!({ "recipient_id": user })).await?.json()?;
            let latest = chat.last_message_id.unwrap_or(MessageId::new(chat.id.get()));
            self.opened.send_modify(|opened| opened.push((chat.id, latest)));
            Ok(chat.id)
        };
        self.directs.get_or_insert_async(&user, open).await
    }

    /// Waits for the bot to open direct chats. Discord cannot list them, so they have to be written down.
    pub(crate) async fn newly_opened(&self) -> Vec<(ChannelId, MessageId)> {
        // The sender lives in `self`, so this cannot fail.
        self.opened.subscribe().wait_for(|opened| !opened.is_empty()).await.ok();
        self.opened.send_replace(Vec::new())
    }
}

fn own_role(roles: &[Role], bot: UserId) -> Option<RoleId> {
    roles.iter().find(|role| role.stands_for(bot)).map(|role| role.id)
}
