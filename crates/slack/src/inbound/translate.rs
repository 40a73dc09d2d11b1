//! Slack's events as the gateway's arrivals.
//!
//! A mention arrives as `message`, as `app_mention` and perhaps from history too. All must come out alike, so nothing
//! here reads a field that only one of them has.

use std::collections::BTreeSet;

use countersign_channel::Batch;
use countersign_types::{
    Arrival, Attachment, Author, Chat, Incoming, Membership, Place, Provenance, Quoted, Sender, ThreadId,
};
use futures_util::future::try_join_all;

use super::{marks, text};
use crate::{
    Slack,
    api::Bot,
    directory::Account,
    failure::Failure,
    ids::{Ts, is_direct, message_id},
    wire::{Action, Event, File, Id, Message, MessageEvent, Payload, Tap},
};

const SPEAKING: [&str; 3] = ["file_share", "thread_broadcast", "me_message"];
const SLACK_ITSELF: [&str; 2] = ["USLACK", "USLACKBOT"];
const MOST_CHANNELS_LOOKED_UP: usize = 10;

/// Fails only if Slack is to send the payload again.
pub(super) async fn payload(slack: &Slack, payload: Payload) -> Result<Batch, Failure> {
    match payload {
        Payload::EventCallback { event: Event::Message(event) } => message_event(slack, &event).await,
        Payload::EventCallback { event: Event::ChannelIdChanged { old_channel_id, new_channel_id, event_ts } } => {
            let (from, to) = (old_channel_id.as_str().into(), new_channel_id.as_str().into());
            let moved = Arrival::Moved { channel: slack.site.name.clone(), from, to };
            Ok(Batch {
                arrivals: vec![moved],
                marks: vec![marks::room_began(&new_channel_id, &event_ts)],
                ..Batch::default()
            })
        }
        Payload::EventCallback { event: Event::TokensRevoked } => {
            // It may be about some other token. The next call with this one will tell.
            slack.doubt.notify_one();
            Ok(Batch::default())
        }
        Payload::BlockActions(tap) => Ok(Vec::from_iter(tapped(slack, &tap).await?.map(arrival)).into()),
        Payload::EventCallback { event: Event::Other } | Payload::UrlVerification { .. } | Payload::Other => {
            Ok(Batch::default())
        }
    }
}

async fn message_event(slack: &Slack, event: &MessageEvent) -> Result<Batch, Failure> {
    if event.outer.subtype.as_deref() != Some("message_changed") {
        let mut batch = message(slack, &event.channel, &event.outer).await?;
        batch.arrivals.extend(from_another_bot(slack, event).await?);
        return Ok(batch);
    }
    // Link previews and new replies are reported as changes too.
    let earlier_text = event.previous_message.as_ref().map(|earlier| &earlier.text);
    match &event.message {
        Some(changed) if changed.edited.is_some() && Some(&changed.text) != earlier_text => {
            message(slack, &event.channel, changed).await
        }
        _ => Ok(Batch::default()),
    }
}

async fn from_another_bot(slack: &Slack, event: &MessageEvent) -> Result<Option<Arrival>, Failure> {
    let is_own = event.outer.user.as_ref() == Some(&slack.api.bot().await?.user_id);
    let chat =
        Chat { channel: slack.site.name.clone(), place: Place::Room(event.channel.as_str().into()), thread: None };
    Ok((event.outer.bot_id.is_some() && !is_own).then_some(Arrival::FromBot(chat)))
}

/// History shows only a message's latest text. One that was edited before the bot saw it still deserves a reply, but
/// can answer no question, so it comes as secondhand words and then as their edit.
pub(super) async fn from_history(slack: &Slack, channel: &str, found: &Message) -> Result<Batch, Failure> {
    let mut batch = message(slack, channel, found).await?;
    if let [Arrival::Message(edit)] = batch.arrivals.as_slice()
        && edit.provenance == Provenance::Edited
    {
        let dedup = edit.id.as_ref().map(ToString::to_string);
        let original = Incoming { dedup, provenance: Provenance::Secondhand, ..Incoming::clone(edit) };
        batch.arrivals.insert(0, arrival(original));
    }
    Ok(batch)
}

async fn message(slack: &Slack, channel: &str, message: &Message) -> Result<Batch, Failure> {
    let bot = slack.api.bot().await?;
    let incoming = spoken(slack, bot, channel, message).await?;
    let concerns_bot =
        message.user.as_ref() == Some(&bot.user_id) || incoming.as_ref().is_some_and(|said| said.addressed);
    let live_thread = message.thread().filter(|_| concerns_bot).map(|root| marks::live_thread(channel, root));
    Ok(Batch {
        arrivals: Vec::from_iter(incoming.map(arrival)),
        marks: Vec::from_iter(live_thread),
        ..Batch::default()
    })
}

async fn spoken(slack: &Slack, bot: &Bot, channel: &str, message: &Message) -> Result<Option<Incoming>, Failure> {
    let is_speech = message.bot_id.is_none() && message.subtype.as_deref().is_none_or(|kind| SPEAKING.contains(&kind));
    let user = message.user.as_deref().filter(|user| is_speech && *user != bot.user_id && !SLACK_ITSELF.contains(user));
    let Some(user) = user else { return Ok(None) };

    let raw = with_forwards(message);
    let (account, (chat, chat_name), names) = tokio::join!(
        slack.directory.account(&slack.api, user),
        chat(slack, user, channel, message.thread()),
        channel_names(slack, &raw),
    );
    let account = match account {
        // Going on could turn a member away as a stranger.
        Err(failure) if slack.site.admits_members => return Err(failure),
        other => other.ok().flatten(),
    };
    let Some(sender) = sender(slack, bot, user, account.as_ref()) else { return Ok(None) };
    let names = names?;
    let name_of = |id: &str| names.iter().find(|(named, _)| *named == id)?.1.as_deref();
    let decoded = text::decode(&raw, &bot.user_id, name_of);
    let replied_to = message.thread().map(|root| thread_root(bot, channel, root, message));
    let id = message_id(channel, &message.ts);
    let is_forward = message.forwards().next().is_some();
    let files = message.files.iter().chain(message.forwards().flat_map(|forward| &forward.files));
    let (provenance, dedup) = match &message.edited {
        Some(edit) => (Provenance::Edited, format!("{id}:{}", edit.ts)),
        None if is_forward || text::has_quotation(&raw) => (Provenance::Secondhand, id.to_string()),
        None => (Provenance::Own, id.to_string()),
    };
    Ok(Some(Incoming {
        dedup: Some(dedup),
        chat_name,
        id: Some(id),
        addressed: chat.is_direct() || decoded.mentions_bot,
        provenance,
        replied_to,
        attachments: files.map(attachment).collect(),
        ..Incoming::new(chat, sender, decoded.text)
    }))
}

/// Slack never sends a tap again, so one goes through even if its sender cannot be looked up.
async fn tapped(slack: &Slack, tap: &Tap) -> Result<Option<Incoming>, Failure> {
    let Tap { user: Id { id: user }, container, actions } = tap;
    let Some(Action { value: Some(text), action_ts }) = actions.first() else { return Ok(None) };
    let thread = container.thread_ts.as_ref().filter(|&root| *root != container.message_ts);
    let (account, (chat, chat_name)) =
        tokio::join!(slack.directory.account(&slack.api, user), chat(slack, user, &container.channel_id, thread));
    let sender = sender(slack, slack.api.bot().await?, user, account.ok().flatten().as_ref());
    let dedup = Some(format!("tap:{user}:{action_ts}"));
    Ok(sender.map(|sender| Incoming { dedup, chat_name, ..Incoming::new(chat, sender, text) }))
}

/// `None` for a bot.
fn sender(slack: &Slack, bot: &Bot, user: &str, account: Option<&Account>) -> Option<Sender> {
    let team_member = match account {
        Some(account) if account.is_bot => return None,
        Some(account) if slack.site.admits_members && account.is_full_member_of(&bot.team_id) => Membership::Yes,
        Some(_) if slack.site.admits_members => Membership::No,
        _ => Membership::Unknown,
    };
    Some(Sender { team_member, ..Sender::new(user.into(), account.and_then(Account::name).unwrap_or(user)) })
}

/// The chat where `user` is speaking, and its name if that can be had.
async fn chat(slack: &Slack, user: &str, channel: &str, thread: Option<&Ts>) -> (Chat, Option<String>) {
    let (place, name) = if is_direct(channel) {
        slack.directory.note_direct_chat(user, channel);
        (Place::Direct(user.into()), None)
    } else {
        (Place::Room(channel.into()), slack.directory.room_name(&slack.api, channel).await.ok().flatten())
    };
    (Chat { channel: slack.site.name.clone(), place, thread: thread.map(ThreadId::new) }, name)
}

/// A typed `#k7mq` may arrive as a channel's bare id, and is no answer until it has its name back.
async fn channel_names<'a>(slack: &Slack, raw: &'a str) -> Result<Vec<(&'a str, Option<String>)>, Failure> {
    let ids: BTreeSet<_> = text::unnamed_channels(raw).take(MOST_CHANNELS_LOOKED_UP).collect();
    try_join_all(ids.into_iter().map(|id| async move { Ok((id, slack.directory.room_name(&slack.api, id).await?)) }))
        .await
}

/// The sender's own text, and under it whatever they forwarded, as a quotation.
fn with_forwards(message: &Message) -> String {
    let mut raw = message.text.clone().unwrap_or_default();
    for forward in message.forwards() {
        // A mention of the bot in someone else's words is not the sender's.
        let words = forward.text.as_deref().unwrap_or_default().replace("<@", "<!").replace('\n', "\n&gt; ");
        raw.extend([if raw.is_empty() { "" } else { "\n" }, "&gt; ", &words]);
    }
    raw
}

fn thread_root(bot: &Bot, channel: &str, root: &Ts, reply: &Message) -> Quoted {
    let author = match reply.parent_user_id.as_deref().or_else(|| reply.root.as_ref()?.user.as_deref()) {
        Some(user) if user == bot.user_id => Author::ThisBot,
        Some(user) => Author::Person(user.into()),
        None => Author::Nobody,
    };
    Quoted { id: message_id(channel, root), author, text: String::new() }
}

fn attachment(file: &File) -> Attachment {
    let name = file.name.as_ref().unwrap_or(&file.id).clone();
    Attachment { name, media_type: file.mimetype.clone(), size: file.size, source: file.id.clone() }
}

fn arrival(incoming: Incoming) -> Arrival {
    Arrival::Message(Box::new(incoming))
}
