//! Files: the methods, and the two routes that carry the bytes.

use axum::{
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{Html, IntoResponse, Redirect, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    BOT_TOKEN, Shared,
    api::{Call, Refusal, bearer},
    world::World,
};
use crate::{File, Look};

const LARGEST_FILE: usize = 1_000_000_000;

pub(super) struct StoredFile {
    file: File,
    /// The length that an upload announced, until it is completed.
    awaited: Option<usize>,
    /// Where it is kept, if not on Slack.
    pub(super) elsewhere: Option<String>,
    pub(super) redirect: Option<String>,
}

impl World {
    pub(super) fn keep_file(&mut self, file: File) -> String {
        let id = self.new_id('F');
        self.files.insert(id.clone(), StoredFile { file, awaited: None, elsewhere: None, redirect: None });
        id
    }

    pub(super) fn file_json(&self, id: &str) -> Value {
        let StoredFile { file, elsewhere, .. } = &self.files[id];
        json!({
            "id": id,
            "name": file.name,
            "mimetype": "application/octet-stream",
            "size": file.bytes.len(),
            "is_external": elsewhere.is_some(),
            "url_private": elsewhere.clone().unwrap_or_else(|| format!("{}/files-pri/{id}", self.origin)),
        })
    }

    pub(super) fn file_info(&self, call: &Call) -> Result<Value, Refusal> {
        self.require("files:read")?;
        let id = call.required("file")?;
        self.files.get(id).ok_or("file_not_found")?;
        Ok(json!({ "file": self.file_json(id) }))
    }

    pub(super) fn begin_upload(&mut self, call: &Call) -> Result<Value, Refusal> {
        self.require("files:write")?;
        let length = call.required("length")?.parse().ok().filter(|length| (1..=LARGEST_FILE).contains(length));
        let length = length.ok_or_else(|| Refusal::mistake("invalid_arguments", "the length is out of range"))?;
        let id = self.keep_file(File { name: call.required("filename")?.into(), bytes: Bytes::new() });
        self.files.get_mut(&id).unwrap().awaited = Some(length);
        Ok(json!({ "upload_url": format!("{}/upload/{id}", self.origin), "file_id": id }))
    }

    pub(super) fn complete_upload(&mut self, call: &Call) -> Result<Value, Refusal> {
        self.require("files:write")?;
        let channel = call.required("channel_id")?;
        self.writable(channel)?;
        let id = call.arguments["files"][0]["id"].as_str().unwrap_or_default();
        let stored = self.files.get_mut(id).ok_or_else(|| Refusal::mistake("file_not_found", id))?;
        if stored.awaited.take() != Some(stored.file.bytes.len()) {
            return Err(Refusal::mistake("file_update_failed", "it was completed before, or its bytes never came"));
        }
        let look = Look { files: vec![stored.file.clone()], ..Look::default() };
        let message = json!({ "text": "", "subtype": "file_share", "files": [self.file_json(id)] });
        self.show(channel, call.text("thread_ts"), message, look);
        Ok(json!({ "files": [{ "id": id }] }))
    }
}

pub(super) async fn download(State(shared): State<Shared>, Path(id): Path<String>, headers: HeaderMap) -> Response {
    let world = shared.world();
    if bearer(&headers) != Some(BOT_TOKEN) || world.tokens_revoked || world.require("files:read").is_err() {
        return Html("<!DOCTYPE html><title>Sign in</title>").into_response();
    }
    match world.files.get(&id) {
        Some(StoredFile { redirect: Some(location), .. }) => Redirect::to(location).into_response(),
        Some(stored) => stored.file.bytes.clone().into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

pub(super) async fn upload(State(shared): State<Shared>, Path(id): Path<String>, bytes: Bytes) -> Response {
    let mut world = shared.world();
    let Some(stored) = world.files.get_mut(&id).filter(|stored| stored.awaited == Some(bytes.len())) else {
        shared.stage.violations.add(format!("an upload of {} bytes is not the one announced", bytes.len()));
        return StatusCode::BAD_REQUEST.into_response();
    };
    stored.file.bytes = bytes;
    format!("OK - {}", stored.file.bytes.len()).into_response()
}
