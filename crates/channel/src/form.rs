//! Reads a multipart form whose `message` part is the message, and whose other parts are files.

use std::path::Path;

use axum::{
    body::HttpBody,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
};
use bytes::Bytes;
use countersign_types::Attachment;
use multer::{Constraints, Multipart, SizeLimit};

use crate::{
    NotStored,
    http::{Refusal, within_body_timeout},
    spool,
};

const MESSAGE_PART: &str = "message";
pub const MOST_FILES: usize = 10;

#[derive(Debug)]
pub struct Form {
    pub message: Bytes,
    pub files: Vec<Received>,
}

/// A file that is not yet durable.
#[derive(Debug)]
pub struct Received {
    name: String,
    media_type: Option<String>,
    bytes: Bytes,
}

impl Received {
    /// Makes it an attachment that [`spool::fetch`] finds.
    pub async fn keep(self, folder: &Path) -> Result<Attachment, NotStored> {
        let Self { name, media_type, bytes } = self;
        let size = Some(bytes.len() as u64);
        let kept = spool::keep(folder, bytes).await.map_err(|_| NotStored)?;
        Ok(Attachment { name, media_type, size, source: kept.file_name().unwrap_or_default().to_string_lossy().into() })
    }
}

/// `None` unless the request is a multipart form.
pub fn boundary(request: &Request) -> Option<String> {
    multer::parse_boundary(request.headers().get(CONTENT_TYPE)?.to_str().ok()?).ok()
}

pub async fn read(request: Request, message_limit: u64, file_limit: u64) -> Result<Form, Refusal> {
    let boundary = boundary(&request).ok_or_else(|| bad("the body is not a multipart form"))?;
    let body = request.into_body();
    let whole = file_limit.saturating_mul(MOST_FILES as u64).saturating_add(message_limit.saturating_mul(2));
    if body.size_hint().lower() > whole {
        return Err(Refusal::too_large("the form", whole));
    }
    let limits = SizeLimit::new().whole_stream(whole).per_field(file_limit).for_field(MESSAGE_PART, message_limit);
    let parts = Multipart::with_constraints(body.into_data_stream(), boundary, Constraints::new().size_limit(limits));
    within_body_timeout(collect(parts)).await
}

async fn collect(mut parts: Multipart<'_>) -> Result<Form, Refusal> {
    let (mut message, mut files) = (None, Vec::new());
    while let Some(part) = parts.next_field().await.map_err(unreadable)? {
        if part.name() == Some(MESSAGE_PART) {
            message = Some(part.bytes().await.map_err(unreadable)?);
            continue;
        }
        if files.len() == MOST_FILES {
            let problem = format!("the limit is {MOST_FILES} files in one message");
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem));
        }
        let name: String =
            part.file_name().ok_or_else(|| bad("each part but `message` must be a file, with a file name"))?.into();
        let media_type = part.content_type().map(ToString::to_string);
        let bytes = part.bytes().await.map_err(unreadable)?;
        // A browser sends such a part when no file was chosen.
        if !(name.is_empty() && bytes.is_empty()) {
            files.push(Received { name, media_type, bytes });
        }
    }
    Ok(Form { message: message.ok_or_else(|| bad("the form has no `message` part"))?, files })
}

fn bad(problem: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, problem)
}

fn unreadable(error: multer::Error) -> Refusal {
    match error {
        multer::Error::FieldSizeExceeded { limit, .. } => Refusal::too_large("a part of the form", limit),
        multer::Error::StreamSizeExceeded { limit } => Refusal::too_large("the form", limit),
        error => bad(format!("the form cannot be read: {error}")),
    }
}
