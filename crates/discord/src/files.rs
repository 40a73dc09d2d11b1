//! The files that people attach.

use bytes::Bytes;
use countersign_channel::{FetchError, http};
use countersign_types::Attachment;
use serde::Deserialize;
use serde_json::json;
use serenity::{
    http::Route,
    model::{
        channel::{self, Message},
        id::{AttachmentId, ChannelId, MessageId},
    },
};

use crate::{rest::Rest, wire::Pruned};

/// The address expires, so it comes with the way to a new one.
#[derive(Deserialize)]
struct Source {
    url: String,
    channel: ChannelId,
    message: MessageId,
    file: AttachmentId,
}

pub(crate) fn attachments(message: &Message) -> Vec<Attachment> {
    let describe = |file: &channel::Attachment| Attachment {
        name: file.filename.clone(),
        media_type: file.content_type.clone(),
        size: Some(file.size.into()),
        source: json!({ "url": file.url, "channel": message.channel_id, "message": message.id, "file": file.id })
            .to_string(),
    };
    files(message).map(describe).collect()
}

pub(crate) async fn fetch(rest: &Rest, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
    if attachment.size.is_some_and(|size| size > limit) {
        return Err(FetchError::TooLarge { limit });
    }
    let source: Source = serde_json::from_str(&attachment.source).map_err(|_| failed("it is not a Discord file"))?;
    let download = async |url| rest.download(url).await.map_err(|error| failed(http::cause(&error)));
    let response = download(&source.url).await?;
    if !response.status().is_client_error() {
        return http::download(response, limit).await;
    }
    let route = Route::ChannelMessage { channel_id: source.channel, message_id: source.message };
    let Pruned::<Message>(message) = rest.get(route).await.map_err(failed)?;
    let renewed = files(&message).find(|file| file.id == source.file).ok_or_else(|| failed("it has been removed"))?;
    http::download(download(&renewed.url).await?, limit).await
}

/// Its own, and those of a message that it forwards.
fn files(message: &Message) -> impl Iterator<Item = &channel::Attachment> {
    message.attachments.iter().chain(message.message_snapshots.iter().flat_map(|forwarded| &forwarded.attachments))
}

fn failed(reason: impl std::fmt::Display) -> FetchError {
    FetchError::Failed(reason.to_string())
}
