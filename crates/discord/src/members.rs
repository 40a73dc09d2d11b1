//! Who belongs to the team's server, and who can see a chat.

use std::time::Duration;

use countersign_types::{Chat, Membership, Place};
use quick_cache::sync::Cache;
use reqwest::StatusCode;
use serde::de::{DeserializeOwned, IgnoredAny};
use serenity::{
    http::Route,
    model::{
        channel::{ChannelType, GuildChannel},
        guild::{Member, PartialGuild},
        id::{ChannelId, GuildId, UserId},
    },
};
use tokio::time::Instant;

use crate::{
    rest::{Failure, Rest, code, glance},
    wire::{Listing, Pruned, Standing},
};

/// How long someone who has left the server can still pass for a member elsewhere.
const REMEMBERED: Duration = Duration::from_mins(1);

#[derive(Debug)]
pub(crate) struct Team {
    /// Set only where its members are admitted.
    pub(crate) server: Option<GuildId>,
    looked_up: Cache<UserId, (Membership, Instant)>,
}

impl Team {
    pub(crate) fn new(server: Option<GuildId>) -> Self {
        Self { server, looked_up: Cache::new(1000) }
    }

    /// Whether `user` is a full member. `seen` is where they spoke, and their standing there.
    pub(crate) async fn includes(&self, rest: &Rest, user: UserId, seen: Option<(GuildId, Standing)>) -> Membership {
        let Some(server) = self.server else { return Membership::Unknown };
        if let Some((_, standing)) = seen.filter(|&(there, _)| there == server) {
            return Membership::from(standing.is_full());
        }
        if let Some((answer, _)) = self.looked_up.get(&user).filter(|(_, at)| at.elapsed() < REMEMBERED) {
            return answer;
        }
        match glance(member::<Standing>(rest, server, user)).await {
            Ok(standing) => {
                let answer = Membership::from(standing.is_some_and(Standing::is_full));
                self.looked_up.insert(user, (answer, Instant::now()));
                answer
            }
            Err(failure) => {
                tracing::warn!(%server, %failure, "could not tell who is a member; check that the bot is in `server`");
                Membership::Unknown
            }
        }
    }
}

pub(crate) async fn sees(rest: &Rest, chat: &Chat, user: &countersign_types::UserId) -> Membership {
    let room = match &chat.place {
        Place::Direct(person) => return Membership::from(person == user),
        Place::Room(room) => room.as_str().parse(),
    };
    let thread = chat.thread.as_ref().map(|thread| thread.as_str().parse()).transpose();
    let (Ok(room), Ok(thread), Ok(user)) = (room, thread, user.as_str().parse()) else { return Membership::Unknown };
    can_view(rest, room, thread, user).await.map_or(Membership::Unknown, Membership::from)
}

/// Discord has no call for this, so it is worked out from roles and overwrites.
async fn can_view(rest: &Rest, room: ChannelId, thread: Option<ChannelId>, user_id: UserId) -> Result<bool, Failure> {
    let Pruned::<GuildChannel>(room) = rest.get(Route::Channel { channel_id: room }).await?;
    if room.thread_metadata.is_some() {
        return Err(Failure::Impossible("a thread was named as a room".into()));
    }
    let guild_id = room.guild_id;
    let (Pruned(server), member) = tokio::try_join!(
        rest.get::<Pruned<PartialGuild>>(Route::Guild { guild_id }),
        member::<Pruned<Member>>(rest, guild_id, user_id),
    )?;
    let Some(Pruned(member)) = member else { return Ok(false) };
    let permissions = server.user_permissions_in(&room, &member);
    // The chat of a voice channel is open only to those who may join it.
    let is_voice = matches!(room.kind, ChannelType::Voice | ChannelType::Stage);
    let sees_room = permissions.view_channel() && (!is_voice || permissions.connect());
    let Some(channel_id) = thread.filter(|_| sees_room && !permissions.manage_threads()) else { return Ok(sees_room) };
    if rest.get::<Listing>(Route::Channel { channel_id }).await?.kind != ChannelType::PrivateThread {
        return Ok(true);
    }
    match rest.get::<IgnoredAny>(Route::ChannelThreadMember { channel_id, user_id }).await {
        Err(Failure::Refused { status: StatusCode::NOT_FOUND, .. }) => Ok(false),
        answer => answer.map(|_| true),
    }
}

async fn member<T: DeserializeOwned>(rest: &Rest, guild_id: GuildId, user_id: UserId) -> Result<Option<T>, Failure> {
    match rest.get(Route::GuildMember { guild_id, user_id }).await {
        Err(failure) if failure.is(code::UNKNOWN_MEMBER) || failure.is(code::UNKNOWN_USER) => Ok(None),
        answer => answer.map(Some),
    }
}
