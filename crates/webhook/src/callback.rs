//! Posts messages to the caller's own URL, signed as Standard Webhooks specifies.

use std::{fmt, time::Duration};

use countersign_channel::{BadSetting, SendResult, Target, http};
use countersign_types::{MessageId, Outgoing, Place};
use jiff::Timestamp;
use reqwest::{Client, StatusCode, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook as Signer};
use url::Url;

use crate::wire;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Callback {
    url: Url,
    signer: Signer,
    client: Client,
}

impl Callback {
    pub(crate) fn new(url: Url, secret: &SecretString) -> Result<Self, BadSetting> {
        if !["http", "https"].contains(&url.scheme()) {
            return Err(BadSetting::new("callback_url", "this is not an HTTP address", "start it with `https://`"));
        }
        let signer = signer(secret.expose_secret()).ok_or_else(|| {
            BadSetting::new("secret", "what follows `whsec_` is not base64", "copy the whole secret again")
        })?;
        Ok(Self { url, signer, client: http::client(TIMEOUT)? })
    }

    pub(crate) async fn post(&self, target: Target<'_>, message: &Outgoing) -> SendResult {
        let chat = match &target.chat.place {
            Place::Direct(user) => user.as_str(),
            Place::Room(room) => room.as_str(),
        };
        let messages = [wire::Message::new(target.delivery, message).await];
        let body = json!({ "chat": chat, "direct": target.chat.is_direct(), "messages": messages }).to_string();
        let (id, timestamp) = (format!("msg_{}", target.delivery), Timestamp::now().as_second());
        let Ok(signature) = self.signer.sign(&id, timestamp, body.as_bytes()) else {
            return SendResult::Rejected("it could not be signed".into());
        };
        let request = self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json");
        let request = request.header(HEADER_WEBHOOK_ID, &id).header(HEADER_WEBHOOK_TIMESTAMP, timestamp);
        match request.header(HEADER_WEBHOOK_SIGNATURE, signature).body(body).send().await {
            Ok(response) => judge(&response, MessageId::new(id)),
            Err(error) => http::unanswered(&error),
        }
    }
}

fn signer(secret: &str) -> Option<Signer> {
    if secret.starts_with("whsec_") { Signer::new(secret).ok() } else { Signer::from_bytes(secret.into()).ok() }
}

fn judge(response: &reqwest::Response, id: MessageId) -> SendResult {
    let status = response.status();
    let reason = format!("the callback answered {status}");
    // A 401 means that the two sides' secrets differ, which someone can put right.
    let passing =
        [StatusCode::UNAUTHORIZED, StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
    if status.is_success() {
        SendResult::Sent(id)
    } else if status.is_client_error() && !passing {
        SendResult::Rejected(reason)
    } else {
        let seconds = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        SendResult::Retry { after: seconds.filter(|&seconds| seconds > 0).map(Duration::from_secs), reason }
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Callback").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_the_specifications_known_answer() {
        let signer = signer("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let signature = signer.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, br#"{"test": 2432232314}"#).unwrap();
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
