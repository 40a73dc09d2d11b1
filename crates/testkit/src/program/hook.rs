//! Calling a webhook channel.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Client, RequestBuilder,
    multipart::{Form, Part},
};
use serde_json::Value;

use crate::{File, Look, SeenButton, patiently};

pub(super) fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

/// A webhook channel's caller.
#[derive(Debug, Clone)]
pub struct Hook {
    pub url: String,
    pub secret: String,
    client: Client,
}

impl Hook {
    pub fn new(url: &str, secret: &str) -> Self {
        Self { url: url.into(), secret: secret.into(), client: client() }
    }

    /// A request with the secret and no body yet, for [`Answer::to`].
    pub fn request(&self) -> RequestBuilder {
        self.client.post(&self.url).bearer_auth(&self.secret)
    }

    pub async fn post(&self, body: &Value) -> Answer {
        Answer::to(self.request().json(body)).await
    }

    pub async fn post_with_files(&self, body: &Value, files: impl IntoIterator<Item = File>) -> Answer {
        let attach = |form: Form, file: File| form.part("file", Part::bytes(file.bytes.to_vec()).file_name(file.name));
        let form = files.into_iter().fold(Form::new().text("message", body.to_string()), attach);
        Answer::to(self.request().multipart(form)).await
    }
}

/// An HTTP response.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Answer {
    /// Sends a request, which must be answered.
    pub async fn to(request: RequestBuilder) -> Self {
        let response = patiently(request.send()).await.expect("a response in time").unwrap();
        Self { status: response.status().as_u16(), body: response.text().await.unwrap() }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The messages of a webhook's response, which must be a success.
    pub fn messages(&self) -> Vec<Look> {
        self.identified().into_iter().map(|(_, look)| look).collect()
    }

    pub(super) fn identified(&self) -> Vec<(String, Look)> {
        assert_eq!(self.status, 200, "{}", self.body);
        messages(&self.json())
    }
}

/// The messages in a response or a callback, each with its id.
pub(super) fn messages(body: &Value) -> Vec<(String, Look)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let button = |button: &Value| SeenButton { label: text(&button["label"]), payload: text(&button["text"]) };
    let file = |file: &Value| File {
        name: text(&file["name"]),
        bytes: BASE64_STANDARD.decode(text(&file["base64"])).unwrap().into(),
    };
    let message = |message: &Value| {
        let list = |key: &str| message[key].as_array().into_iter().flatten();
        let (buttons, files) = (list("buttons").map(button).collect(), list("files").map(file).collect());
        (text(&message["id"]), Look { text: text(&message["text"]), buttons, files, ..Look::default() })
    };
    body["messages"].as_array().unwrap().iter().map(message).collect()
}
