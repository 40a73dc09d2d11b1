//! Reads from history what was said while there was no session.

use serenity::{
    http::{LightMethod, Route},
    model::{
        Timestamp,
        id::{ChannelId, GuildId, MessageId},
    },
};

use super::{intake::Intake, progress::Feed};
use crate::{
    rest::{Failure, code},
    wire::{Post, Server},
};

const PAGE: usize = 100;
/// The start of 2015, in milliseconds.
const DISCORD_EPOCH: i128 = 1_420_070_400_000;

/// A stretch of one channel's history.
#[derive(Clone, Copy)]
struct Gap {
    channel: ChannelId,
    server: Option<GuildId>,
    after: MessageId,
    /// Anything later comes as an event.
    through: Option<MessageId>,
}

impl Intake<'_> {
    pub(super) async fn catch_up_directs(&mut self) {
        for (channel, after) in self.progress.directs() {
            match self.fill(Gap { channel, server: None, after, through: None }).await {
                Ok(latest) => self.progress.advance(Feed::Direct(channel), latest),
                Err(gone) if gone.is(code::UNKNOWN_CHANNEL) || gone.is(code::MISSING_ACCESS) => {
                    self.progress.forget(Feed::Direct(channel));
                }
                Err(failure) => tracing::warn!(%channel, %failure, "could not catch up on a direct chat"),
            }
        }
    }

    /// A server's description names each channel's last message, so only those with news are read.
    pub(super) async fn catch_up_server(&mut self, server: &Server) {
        let feed = Feed::Server(server.id);
        let chats = || server.channels.iter().chain(&server.threads).filter(|listing| listing.holds_messages());
        let after = server.joined_at.and_then(id_before).max(self.progress.position(feed));
        if let Some(after) = after.filter(|_| !self.progress.starts_now(server.id)) {
            let gap = |channel, through| Gap { channel, server: Some(server.id), after, through };
            for listing in chats().filter(|listing| listing.last_message_id > Some(after)) {
                self.fill_if_allowed(gap(listing.id, listing.last_message_id)).await;
            }
            // Threads that were archived meanwhile are left out of the description.
            for thread in self.progress.threads(server.id) {
                if server.threads.iter().all(|active| active.id != thread) {
                    self.fill_if_allowed(gap(thread, None)).await;
                    self.progress.forget_thread(thread);
                }
            }
        }
        let latest = chats().filter_map(|listing| listing.last_message_id).max().max(after);
        self.progress.advance(feed, latest.unwrap_or(MessageId::new(server.id.get())));
        self.progress.press();
    }

    async fn fill_if_allowed(&mut self, gap: Gap) {
        match self.fill(gap).await {
            // A description also lists the channels that are hidden from the bot.
            Err(failure) if !failure.is(code::MISSING_ACCESS) => {
                tracing::warn!(channel = %gap.channel, %failure, "could not catch up on a channel");
            }
            _ => {}
        }
    }

    /// Stores the messages in a gap, oldest first, and returns how far that went.
    async fn fill(&mut self, Gap { channel, server, mut after, through }: Gap) -> Result<MessageId, Failure> {
        let (rest, status) = (&self.desk.discord.rest, self.desk.status);
        loop {
            let route = Route::ChannelMessages { channel_id: channel };
            let query = [("after", after.to_string()), ("limit", PAGE.to_string())];
            let ask = || rest.call(LightMethod::Get, route, |request| request.query(&query));
            let mut page: Vec<Post> = status.settle(ask).await?.json()?;
            page.retain(|post| post.id > after && through.is_none_or(|through| post.id <= through));
            page.sort_by_key(|post| post.id);
            for post in &mut page {
                (post.server, after) = (server, post.id);
                let incoming = self.translator().posted(post).await;
                self.keep(post, incoming);
            }
            if page.iter().any(|post| post.speech.is_some()) {
                self.commit().await;
            }
            if page.len() < PAGE {
                return Ok(after);
            }
        }
    }
}

/// The highest id that a message sent before `time` can have.
fn id_before(time: Timestamp) -> Option<MessageId> {
    let millis = time.unix_timestamp_nanos() / 1_000_000 - DISCORD_EPOCH;
    std::num::NonZeroU64::new(u64::try_from((millis << 22) - 1).ok()?).map(MessageId::from)
}
