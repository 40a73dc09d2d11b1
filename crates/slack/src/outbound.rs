//! Posting, editing and reacting.

mod blocks;

use std::time::Duration;

use countersign_channel::{Target, render::Piece};
use countersign_types::{MessageId, Place};
use serde::{Deserialize, de::IgnoredAny};
use slack_morphism::{
    SlackMessageContent, SlackTs,
    api::{SlackApiChatPostMessageRequest, SlackApiChatUpdateRequest, SlackApiReactionsAddRequest},
};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

pub(crate) use blocks::BlockKit;

use self::blocks::Finish;
use crate::{
    Slack,
    api::Api,
    failure::{Failure, unless_refused},
    files,
    ids::{Ts, message_id, split_message_id},
    listing::Listing,
    wire::Message,
};

/// Stops Slack from finding links and names in the notification's text.
const NO_PARSING: &str = "none";
const BAD_BLOCKS: [&str; 2] = ["invalid_blocks", "msg_blocks_too_long"];
/// How far back in a thread to look for a post that may have arrived.
const RECENT: Duration = Duration::from_hours(1);
const AT_WORK: &str = "eyes";
/// A turn that is over sooner has its reply to show, and spends none of the few reactions that Slack allows.
const QUICK_TURN: Duration = Duration::from_millis(300);

pub(crate) async fn send(slack: &Slack, target: Target<'_>, piece: &Piece) -> Result<MessageId, Failure> {
    let api = &slack.api;
    let channel = match &target.chat.place {
        Place::Room(room) => room.to_string(),
        Place::Direct(user) => slack.directory.direct_chat(api, user).await.map_err(Failure::before_sending)?,
    };
    let page = match piece {
        Piece::File(upload) => return files::share(api, &channel, thread(target), upload).await,
        Piece::Page(page) => page,
    };
    match put(api, &channel, target, blocks::content(page, tag(target), Finish::Styled)).await {
        Err(Failure::Refused(why)) if BAD_BLOCKS.iter().any(|error| why.contains(error)) => {
            tracing::warn!(channel = %slack.site.name, why, "sending a message again as plain text");
            put(api, &channel, target, blocks::content(page, tag(target), Finish::Plain)).await
        }
        result => result,
    }
}

async fn put(api: &Api, channel: &str, target: Target<'_>, content: SlackMessageContent) -> Result<MessageId, Failure> {
    let Some(earlier) = target.replaces else { return post(api, channel, target, content).await };
    let (_, ts) = split_message_id(earlier)
        .ok_or_else(|| Failure::Refused(format!("{earlier} is not the id of a Slack message")))?;
    let request = SlackApiChatUpdateRequest::new(channel.into(), content, ts.into());
    api.write::<IgnoredAny>("chat.update", &request.with_parse(NO_PARSING.into())).await?;
    Ok(earlier.clone())
}

async fn post(
    api: &Api,
    channel: &str,
    target: Target<'_>,
    content: SlackMessageContent,
) -> Result<MessageId, Failure> {
    #[derive(Deserialize)]
    struct Posted {
        ts: Ts,
    }
    if target.maybe_sent
        && let Some(ts) = unless_refused(find_posted(api, channel, target).await)?.flatten()
    {
        return Ok(message_id(channel, ts));
    }
    let request = SlackApiChatPostMessageRequest::new(channel.into(), content)
        .opt_thread_ts(thread(target))
        .with_parse(NO_PARSING.into())
        .with_unfurl_links(false)
        .with_unfurl_media(false);
    let Posted { ts } = api.write("chat.postMessage", &request).await?;
    Ok(message_id(channel, ts))
}

/// Slack cannot drop a repeated post, so one that may have arrived is looked for by its tag.
async fn find_posted(api: &Api, channel: &str, target: Target<'_>) -> Result<Option<Ts>, Failure> {
    let (tag, bot, oldest) = (tag(target), api.bot().await?, Ts::ago(RECENT));
    let is_it = |message: &&Message| {
        message.user.as_ref() == Some(&bot.user_id)
            && message.blocks.iter().any(|block| block.block_id.as_ref() == Some(&tag))
    };
    let mut listing = match &target.chat.thread {
        Some(root) => Listing::replies(channel, root.as_str(), &oldest),
        None => Listing::history(channel),
    };
    while let Some(page) = listing.next::<Message>(api).await? {
        let found = page.iter().find(is_it);
        if found.is_some() || page.last().is_none_or(|last| last.ts < oldest) {
            return Ok(found.map(|message| message.ts.clone()));
        }
    }
    Ok(None)
}

fn tag(target: Target<'_>) -> String {
    format!("countersign-{}-{}", target.delivery, target.piece)
}

fn thread(target: Target<'_>) -> Option<SlackTs> {
    target.chat.thread.as_ref().map(|root| root.as_str().into())
}

/// Bots cannot be shown as typing, so the message that is being worked on wears a reaction.
pub(crate) async fn react_until(api: &Api, message: &MessageId, done: CancellationToken) {
    let Some((channel, ts)) = split_message_id(message) else { return };
    if timeout(QUICK_TURN, done.cancelled()).await.is_ok() {
        return;
    }
    let reaction = SlackApiReactionsAddRequest::new(channel.into(), AT_WORK.into(), ts.into());
    api.post::<IgnoredAny>("reactions.add", &reaction).await.ok();
    done.cancelled().await;
    api.post::<IgnoredAny>("reactions.remove", &reaction).await.ok();
}
