//! The Events API: Slack posts each event and tap, signed.

use axum::{
    extract::Request,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
};
use countersign_channel::http::{Refusal, read_body};
use secrecy::{ExposeSecret, SecretString};
use slack_morphism::signature_verifier::{SlackEventSignatureVerifier as Verifier, SlackEventSignatureVerifierError};
use url::form_urlencoded;

use super::Intake;
use crate::wire::Payload;

pub(crate) async fn hook(intake: Intake<'_>, secret: &SecretString, request: Request) -> Result<String, Refusal> {
    let (request, body) = request.into_parts();
    let body = read_body(body, intake.slack.site.body_limit).await?;
    verify(secret, &request.headers, &body)?;
    match parse(&request.headers, &body) {
        Payload::UrlVerification { challenge } => Ok(challenge),
        payload => {
            let batch = intake.translate(payload).await;
            let batch = batch.map_err(|failure| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, failure.to_string()))?;
            intake.store(batch).await?;
            Ok(String::new())
        }
    }
}

fn verify(secret: &SecretString, headers: &HeaderMap, body: &[u8]) -> Result<(), Refusal> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (signature, time) = (header(Verifier::SLACK_SIGNED_HASH_HEADER), header(Verifier::SLACK_SIGNED_TIMESTAMP));
    let verifier = Verifier::new(&secret.expose_secret().into());
    let problem = match str::from_utf8(body).map(|body| verifier.verify(signature, body, time)) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(SlackEventSignatureVerifierError::IncorrectOrExpiredTimestampError(_))) => {
            "the request was signed more than five minutes from now by the gateway's clock"
        }
        _ => "the signature is missing, or was not made with the channel's `signing_secret`",
    };
    Err(Refusal::new(StatusCode::UNAUTHORIZED, problem))
}

/// An event is JSON, and a tap is a form with JSON in one field.
fn parse(headers: &HeaderMap, body: &[u8]) -> Payload {
    let kind = headers.get(CONTENT_TYPE);
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/x-www-form-urlencoded")) {
        return Payload::or_skip(serde_json::from_slice(body));
    }
    let field = form_urlencoded::parse(body).find(|(name, _)| name == "payload");
    field.map_or(Payload::Other, |(_, json)| Payload::or_skip(serde_json::from_str(&json)))
}
