//! A call's parameters, however they were sent.

use std::{collections::HashMap, ops::Index};

use axum::{
    extract::{FromRequest, Multipart, Request},
    http::header::CONTENT_TYPE,
};
use serde_json::{Map, Value};
use url::form_urlencoded;

use crate::File;

/// In a query or a form, any other parameter that looks like JSON is JSON.
const STRINGS: &[&str] = &["text", "caption", "secret_token", "callback_query_id", "file_id"];

/// Indexing gives `null` for one that is missing.
#[derive(Debug, Default)]
pub(super) struct Params {
    pub(super) values: Map<String, Value>,
    uploads: HashMap<String, File>,
}

impl Params {
    pub(super) async fn read(request: Request) -> Option<Self> {
        let mut params = Self::default();
        params.add_form(request.uri().query().unwrap_or_default().as_bytes());
        let kind = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let (is_multipart, is_json) = (kind.starts_with("multipart/form-data"), kind.starts_with("application/json"));
        if is_multipart {
            params.add_parts(Multipart::from_request(request, &()).await.ok()?).await?;
            return Some(params);
        }
        let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.ok()?;
        if is_json {
            params.values.append(&mut serde_json::from_slice(&body).ok()?);
        } else {
            params.add_form(&body);
        }
        Some(params)
    }

    /// The file sent under this name, or under the one that `attach://` gives for it.
    pub(super) fn upload(&self, name: &str) -> Option<&File> {
        self.uploads.get(self[name].as_str()?.strip_prefix("attach://")?)
    }

    /// A chat's id may be a number or a string.
    pub(super) fn chat(&self) -> Option<i64> {
        self["chat_id"].as_i64().or_else(|| self["chat_id"].as_str()?.parse().ok())
    }

    async fn add_parts(&mut self, mut parts: Multipart) -> Option<()> {
        while let Some(part) = parts.next_field().await.ok()? {
            let key = part.name()?.to_owned();
            let Some(name) = part.file_name().map(String::from) else {
                self.add(key, &part.text().await.ok()?);
                continue;
            };
            if key == "document" {
                self.add(key.clone(), "attach://document");
            }
            self.uploads.insert(key, File { name, bytes: part.bytes().await.ok()? });
        }
        Some(())
    }

    fn add_form(&mut self, form: &[u8]) {
        form_urlencoded::parse(form).for_each(|(key, value)| self.add(key.into(), &value));
    }

    fn add(&mut self, key: String, text: &str) {
        let json = serde_json::from_str(text).ok().filter(|_| !STRINGS.contains(&key.as_str()));
        self.values.insert(key, json.unwrap_or_else(|| text.into()));
    }
}

impl Index<&str> for Params {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.values.get(key).unwrap_or(&Value::Null)
    }
}
