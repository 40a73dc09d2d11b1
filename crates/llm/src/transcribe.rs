//! Speech to text, by OpenAI's transcription API.

use bytes::Bytes;
use reqwest::multipart::{Form, Part};
use serde::Deserialize;

use crate::{
    Failure, Model,
    failure::Fault,
    model::{CONNECT_TIMEOUT, backoff},
};

#[derive(Deserialize)]
struct Transcript {
    text: String,
}

impl Model {
    /// The file name's ending tells the provider the recording's format.
    pub async fn transcribe(&self, file_name: &str, recording: Bytes) -> Result<String, Failure> {
        let mut backoff = backoff();
        loop {
            match self.upload(file_name, recording.clone()).await {
                Ok(text) => return Ok(text),
                Err(fault) => self.recover(&fault, &mut backoff).await?,
            }
        }
    }

    async fn upload(&self, file_name: &str, recording: Bytes) -> Result<String, Fault> {
        let client = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(self.endpoint.timeout)
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let file = Part::stream(recording).file_name(file_name.to_owned());
        let form = Form::new().text("model", self.endpoint.name.clone()).part("file", file);
        let request = client.post(self.endpoint.url("audio/transcriptions")).multipart(form);
        let request = self.endpoint.exposed_key().into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
        let response = request.send().await?;
        let (status, headers) = (response.status(), response.headers().clone());
        if !status.is_success() {
            return Err(Fault::refused(status, &headers, &response.text().await?));
        }
        Ok(response.json::<Transcript>().await?.text)
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let failure = if error.is_timeout() { Failure::TimedOut } else { Failure::Unavailable };
        Self { failure, ..Self::broken(&error) }
    }
}
