//! The route by which channels receive. Each adapter reads its own requests, so the types here only describe.

#![expect(dead_code, reason = "the types only describe what the webhook channel takes and sends")]

use std::sync::Arc;

use axum::{
    extract::{Path, Request, State, rejection::PathRejection},
    response::Response,
};
use countersign_channel::http::Refusal;
use countersign_types::ChannelName;
use utoipa::ToSchema;

use crate::{Server, not_found};

#[derive(ToSchema)]
struct WebhookMessage {
    /// Makes a retry safe.
    id: Option<WebhookId>,
    /// Needed unless the channel has a `sender`.
    from: Option<WebhookSender>,
    /// A room. Without it the chat is the sender's direct chat.
    chat: Option<WebhookId>,
    /// Without it the request only collects what is held, and may have no unknown field.
    text: Option<String>,
    /// The longest that the response may wait.
    #[schema(minimum = 0, maximum = 600)]
    wait_s: Option<f64>,
}

#[derive(ToSchema)]
struct WebhookSender {
    id: WebhookId,
    name: Option<String>,
}

/// A whole number, or 1 to 128 bytes of visible text. A sender's has no space, and no leading `@`.
#[derive(ToSchema)]
#[serde(untagged)]
enum WebhookId {
    Text(String),
    Number(i64),
}

#[derive(ToSchema)]
struct WebhookResponse {
    /// What was held for the sender, and then the turn's messages.
    messages: Vec<WebhookReply>,
}

#[derive(ToSchema)]
struct WebhookReply {
    id: String,
    text: String,
    /// Whom the caller should notify.
    mentions: Option<Vec<String>>,
    buttons: Option<Vec<WebhookButton>>,
    files: Option<Vec<WebhookFile>>,
}

#[derive(ToSchema)]
struct WebhookButton {
    label: String,
    /// What to send, to press it.
    text: String,
}

#[derive(ToSchema)]
struct WebhookFile {
    name: String,
    base64: String,
}

/// Takes a message for a webhook channel. Telegram and Slack post their own payloads here too, with their own proofs.
#[utoipa::path(
    post,
    path = "/w/{workspace}/hooks/{channel}",
    tag = "channels",
    security(("channel_secret" = [])),
    request_body(
        content = WebhookMessage,
        description = "To attach files, send a multipart form with this as its `message` part.",
        example = json!({"id": "m-17", "from": {"id": "priya", "name": "Priya"}, "text": "run df -h"})
    ),
    responses((status = OK, content((WebhookResponse = "application/json"), (String = "text/plain"))))
)]
pub(crate) async fn hook(
    State(server): State<Arc<Server>>,
    path: Result<Path<(String, ChannelName)>, PathRejection>,
    request: Request,
) -> Result<Response, Refusal> {
    let Path((workspace, channel)) = path.map_err(|_| not_found("channel"))?;
    server.workspace(&workspace).await?.hook(&channel, request).await.ok_or_else(|| not_found("channel"))
}
