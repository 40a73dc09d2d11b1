//! Sending, editing and typing.

mod markup;

use std::{str::FromStr, time::Duration};

use countersign_channel::{
    SendResult, Target,
    render::{Page, Piece, Upload},
};
use countersign_types::{self as shared, Chat, Place, Tone};
use reqwest::multipart::{Form, Part};
use serde_json::{Map, json};
use serenity::{
    builder::{CreateActionRow, CreateAllowedMentions, CreateButton, CreateMessage, EditMessage, EditThread},
    http::{LightMethod, Route},
    model::{
        application::ButtonStyle,
        channel::{MessageFlags, MessageReference, MessageReferenceKind, Nonce},
        id::{ChannelId, MessageId, UserId},
    },
};

pub(crate) use self::markup::Markup;
use crate::{
    Discord,
    rest::{self, Failure, Reply, Rest, code},
    wire::Identified,
};

const BUTTONS_IN_A_ROW: usize = 5;
/// Discord shows it for ten seconds.
const TYPING_INTERVAL: Duration = Duration::from_secs(8);

pub(crate) async fn send(discord: &Discord, target: Target<'_>, piece: &Piece) -> SendResult {
    match attempt(discord, target, piece).await {
        Ok(id) => SendResult::Sent(shared::MessageId::new(id)),
        Err(failure) => failure.into(),
    }
}

pub(crate) async fn keep_typing(discord: &Discord, chat: &Chat) {
    let Ok(channel_id) = channel_of(discord, chat).await else { return };
    // Refusals count toward a ban, so one is enough.
    while !discord.rest.post_nothing(Route::ChannelTyping { channel_id }).await.is_err_and(|failure| failure.is_final())
    {
        tokio::time::sleep(TYPING_INTERVAL).await;
    }
}

async fn attempt(discord: &Discord, target: Target<'_>, piece: &Piece) -> Result<MessageId, Failure> {
    let (rest, channel) = (&discord.rest, channel_of(discord, target.chat).await?);
    let reply = match (piece, target.replaces) {
        (Piece::Page(page), Some(earlier)) => edit(rest, channel, parse(earlier.as_str())?, page).await,
        _ => match create(rest, channel, target, piece).await {
            // A missing permission costs only the link.
            Err(failure) if failure.is(code::REPLY_NEEDS_HISTORY) => {
                create(rest, channel, Target { reply_to: None, ..target }, piece).await
            }
            reply => reply,
        },
    };
    Ok(reply?.json::<Identified<MessageId>>()?.id)
}

async fn channel_of(discord: &Discord, chat: &Chat) -> Result<ChannelId, Failure> {
    match (&chat.place, &chat.thread) {
        (_, Some(thread)) => parse(thread.as_str()),
        (Place::Room(room), None) => parse(room.as_str()),
        (Place::Direct(user), None) => discord.directory.direct(&discord.rest, parse(user.as_str())?).await,
    }
}

async fn create(rest: &Rest, channel_id: ChannelId, target: Target<'_>, piece: &Piece) -> Result<Reply, Failure> {
    // For a few minutes, Discord answers a repeated nonce with the first message instead of posting another.
    let nonce = Nonce::String(format!("{}-{}", target.delivery, target.piece));
    let mut message = CreateMessage::new()
        .nonce(nonce)
        .enforce_nonce(true)
        .allowed_mentions(nobody())
        .flags(MessageFlags::SUPPRESS_EMBEDS);
    if let Some(earlier) = target.reply_to.and_then(|earlier| earlier.as_str().parse().ok()) {
        let reference = MessageReference::new(MessageReferenceKind::Default, channel_id);
        message = message.reference_message(reference.message_id(earlier).fail_if_not_exists(false));
    }
    let route = Route::ChannelMessages { channel_id };
    match piece {
        Piece::Page(page) => {
            let mentioned = page.mentions().filter_map(|user| user.as_str().parse::<UserId>().ok());
            let message = message.allowed_mentions(nobody().users(mentioned));
            rest.post(route, &message.content(markup::write(page)).components(rows(page))).await
        }
        Piece::File(file) => {
            let form = form(message, file)
                .await
                .map_err(|error| Failure::Impossible(format!("the file {} could not be read: {error}", file.name)))?;
            rest.call(LightMethod::Post, route, |request| request.multipart(form).timeout(rest::FILE_TIMEOUT)).await
        }
    }
}

async fn form(message: CreateMessage, file: &Upload) -> std::io::Result<Form> {
    let mut described: Map<_, _> = serde_json::from_value(json!(message))?;
    // serenity writes this id as a number, and Discord's spec wants a string.
    described.insert("attachments".into(), json!([{ "id": "0", "filename": file.name }]));
    let part = Part::stream(file.read().await?).file_name(file.name.clone());
    Ok(Form::new().text("payload_json", json!(described).to_string()).percent_encode_noop().part("files[0]", part))
}

async fn edit(rest: &Rest, channel_id: ChannelId, message_id: MessageId, page: &Page) -> Result<Reply, Failure> {
    // An edit pings and previews afresh unless told not to, and keeps its buttons unless given none.
    let message = EditMessage::new()
        .content(markup::write(page))
        .components(rows(page))
        .allowed_mentions(nobody())
        .suppress_embeds(true);
    let route = Route::ChannelMessage { channel_id, message_id };
    match rest.patch(route, &message).await {
        Err(failure) if failure.is(code::THREAD_ARCHIVED) => {
            rest.patch(Route::Channel { channel_id }, &EditThread::new().archived(false)).await?;
            rest.patch(route, &message).await
        }
        reply => reply,
    }
}

fn nobody() -> CreateAllowedMentions {
    CreateAllowedMentions::new().replied_user(false)
}

fn rows(page: &Page) -> Vec<CreateActionRow> {
    let button = |button: &shared::Button| {
        let style = match button.tone {
            Tone::Primary => ButtonStyle::Primary,
            Tone::Neutral => ButtonStyle::Secondary,
            Tone::Danger => ButtonStyle::Danger,
        };
        CreateButton::new(&button.text).label(&button.label).style(style)
    };
    page.buttons
        .chunks(BUTTONS_IN_A_ROW)
        .map(|row| CreateActionRow::Buttons(row.iter().map(button).collect()))
        .collect()
}

fn parse<T: FromStr>(id: &str) -> Result<T, Failure> {
    id.parse().map_err(|_| Failure::Impossible(format!("`{id}` is not a Discord id, which is a long number")))
}
