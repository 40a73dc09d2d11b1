//! Files, in both directions.

use bytes::Bytes;
use countersign_channel::{FetchError, http, render::Upload};
use countersign_types::{Attachment, MessageId};
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, de::IgnoredAny};
use slack_morphism::{
    SlackTs,
    api::{
        SlackApiFilesComplete, SlackApiFilesCompleteUploadExternalRequest, SlackApiFilesGetUploadUrlExternalRequest,
        SlackApiFilesGetUploadUrlExternalResponse,
    },
};
use url::Url;

use crate::{api::Api, failure::Failure, ids::message_id, wire::File};

/// An attachment's source is the file's id. Its address is asked for each time, since some events leave it out.
pub(crate) async fn download(api: &Api, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
    #[derive(Deserialize)]
    struct Reply {
        file: File,
    }
    let failed = |failure: Failure| FetchError::Failed(failure.to_string());
    let Reply { file } = api.get("files.info", &[("file", &attachment.source)]).await.map_err(failed)?;
    if file.size.is_some_and(|size| size > limit) {
        return Err(FetchError::TooLarge { limit });
    }
    let url = file.url_private_download.or(file.url_private).and_then(|url| Url::parse(&url).ok());
    let url = url.filter(|url| api.is_slacks(url));
    let url = url.ok_or_else(|| FetchError::Failed("it is kept outside Slack".into()))?;
    let response = api.download(url).await.map_err(failed)?;
    let is_page = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    if is_page && response.status().is_success() && file.mimetype.as_deref() != Some("text/html") {
        return Err(FetchError::Failed("Slack sent its sign-in page instead: the app needs files:read".into()));
    }
    http::download(response, limit).await
}

/// Slack does not say which message a file became, so the id that this returns is made from the file's.
pub(crate) async fn share(
    api: &Api,
    channel: &str,
    thread: Option<SlackTs>,
    upload: &Upload,
) -> Result<MessageId, Failure> {
    let file = stage(api, upload).await.map_err(Failure::before_sending)?;
    let id = message_id(channel, &file.id);
    let request = SlackApiFilesCompleteUploadExternalRequest::new(vec![file])
        .with_channel_id(channel.into())
        .opt_thread_ts(thread);
    api.write::<IgnoredAny>("files.completeUploadExternal", &request).await?;
    Ok(id)
}

/// Hands Slack the bytes, which nobody sees yet.
async fn stage(api: &Api, upload: &Upload) -> Result<SlackApiFilesComplete, Failure> {
    let bytes = upload.read().await;
    let bytes = bytes.map_err(|error| Failure::Refused(format!("{} cannot be read: {error}", upload.name)))?;
    let request = SlackApiFilesGetUploadUrlExternalRequest::new(upload.name.clone(), bytes.len());
    let slot: SlackApiFilesGetUploadUrlExternalResponse = api.post("files.getUploadURLExternal", &request).await?;
    let post = api.upload(slot.upload_url.0).header(CONTENT_TYPE, "application/octet-stream");
    let status = post.body(bytes).send().await?.status();
    if !status.is_success() {
        return Err(Failure::Passing(format!("Slack answered an upload with {status}")));
    }
    Ok(SlackApiFilesComplete::new(slot.file_id).with_title(upload.name.clone()))
}
