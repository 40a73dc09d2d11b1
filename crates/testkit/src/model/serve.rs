//! The routes, and the way from a request through the script to a response.

use std::{
    io,
    sync::{Arc, atomic::Ordering},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, Multipart, Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Answer, Api, KEY, Request, Shared, answer::Spoken, anthropic, chat, gemini, ollama, responses, rules};

pub(super) fn routes(shared: Arc<Shared>) -> Router {
    let route = |api| {
        post(async move |State(shared): State<Arc<Shared>>, headers: HeaderMap, Json(body): Json<Value>| {
            respond(&shared, &headers, Request::new(api, &body), &body).await
        })
    };
    Router::new()
        .route("/v1/chat/completions", route(Api::Chat))
        .route("/v1/responses", route(Api::Responses))
        .route("/v1/messages", route(Api::Anthropic))
        .route("/api/chat", route(Api::Ollama))
        .route("/v1beta/models/{call}", post(generate))
        .route("/v1/audio/transcriptions", post(transcribe))
        .layer(DefaultBodyLimit::max(32 << 20))
        .with_state(shared)
}

async fn generate(
    State(shared): State<Arc<Shared>>,
    Path(call): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let (model, stream) = match call.split_once(':') {
        Some((model, "generateContent")) => (model.into(), false),
        Some((model, "streamGenerateContent")) => (model.into(), true),
        _ => return error(Api::Gemini, 404, "no such method"),
    };
    respond(&shared, &headers, Request { model, stream, ..Request::new(Api::Gemini, &body) }, &body).await
}

async fn transcribe(headers: HeaderMap, mut form: Multipart) -> Response {
    if let Some(refusal) = refuse_key(Api::Chat, &headers) {
        return refusal;
    }
    let (mut named, mut heard) = (false, None);
    while let Some(field) = form.next_field().await.unwrap() {
        named |= field.name() == Some("model");
        let extension = field.file_name().and_then(|name| name.rsplit_once('.')).map_or("", |(_, end)| end);
        if ["flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm"].contains(&extension) {
            heard = String::from_utf8(field.bytes().await.unwrap().into()).ok();
        }
    }
    match heard.filter(|_| named) {
        Some(text) => Json(json!({ "text": text })).into_response(),
        None => error(Api::Chat, 400, "Invalid file format."),
    }
}

async fn respond(shared: &Shared, headers: &HeaderMap, mut request: Request, body: &Value) -> Response {
    let api = request.api;
    let read = match api {
        Api::Chat => chat::read,
        Api::Responses => responses::read,
        Api::Anthropic => anthropic::read,
        Api::Gemini => gemini::read,
        Api::Ollama => ollama::read,
    };
    let sound = read(body, &mut request).and_then(|()| rules::check(&request));
    let serial = {
        let mut requests = shared.requests.lock().unwrap();
        requests.push(request.clone());
        requests.len()
    };
    if let Some(refusal) = refuse_key(api, headers) {
        return refusal;
    }
    if let Err(fault) = sound {
        shared.violations.add(format!("{api:?}: {fault}"));
        return error(api, 400, &fault);
    }
    let (tokens, window) = (request.tokens(), shared.window.load(Ordering::Relaxed));
    if tokens > window {
        return error(api, 400, &overflow(api, tokens, window));
    }

    let mut answer = (shared.script)(&request);
    if let Some(cue) = &answer.start {
        cue.given().await;
    }
    if let Some(status) = answer.status {
        let wait = answer.retry_after.map(|seconds| [(header::RETRY_AFTER, seconds)]);
        return (wait, error(api, status, &answer.text)).into_response();
    }
    for (index, call) in answer.calls.iter_mut().enumerate() {
        call.id = format!("call_{serial}_{index}");
    }
    let spoken = match api {
        Api::Chat => chat::speak(&request, &answer, serial),
        Api::Responses => responses::speak(&request, &answer, serial),
        Api::Anthropic => anthropic::speak(&request, &answer, serial),
        Api::Gemini => gemini::speak(&request, &answer),
        Api::Ollama => ollama::speak(&request, &answer),
    };
    if request.stream { streamed(api, spoken, answer) } else { Json(spoken.whole).into_response() }
}

fn streamed(api: Api, spoken: Spoken, answer: Answer) -> Response {
    let last_word = spoken.opening.len() + spoken.words.len().saturating_sub(1);
    let events = spoken.opening.into_iter().chain(spoken.words).chain(spoken.closing);
    let answer = Arc::new(answer);
    let body = stream::iter(events.enumerate()).then(move |(index, event)| {
        let answer = Arc::clone(&answer);
        async move {
            if !answer.pace.is_zero() {
                tokio::time::sleep(answer.pace).await;
            }
            if let Some(cue) = answer.resume.as_ref().filter(|_| index == last_word) {
                cue.given().await;
            }
            if answer.cut && index == last_word {
                // Lets the server write out what came before.
                tokio::task::yield_now().await;
                return Err(io::Error::other("cut"));
            }
            Ok(match (api, event["type"].as_str(), event.as_str()) {
                (Api::Ollama, ..) => format!("{event}\n"),
                (_, Some(kind), _) => format!("event: {kind}\ndata: {event}\n\n"),
                (_, _, Some(bare)) => format!("data: {bare}\n\n"),
                _ => format!("data: {event}\n\n"),
            })
        }
    });
    let kind = if api == Api::Ollama { "application/x-ndjson" } else { "text/event-stream" };
    ([(header::CONTENT_TYPE, kind)], Body::from_stream(body)).into_response()
}

/// Quotes the wrong key, as some providers do.
fn refuse_key(api: Api, headers: &HeaderMap) -> Option<Response> {
    let get = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = get("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let key = match api {
        Api::Chat | Api::Responses => bearer,
        Api::Anthropic => get("x-api-key").or(bearer),
        Api::Gemini => get("x-goog-api-key"),
        Api::Ollama => return None,
    };
    (key != Some(KEY)).then(|| error(api, 401, &format!("Incorrect API key provided: {}", key.unwrap_or_default())))
}

fn overflow(api: Api, tokens: usize, window: usize) -> String {
    match api {
        Api::Chat => format!("This model's maximum context length is {window} tokens. You sent {tokens} tokens."),
        Api::Responses => "Your input exceeds the context window of this model.".into(),
        Api::Anthropic => format!("prompt is too long: {tokens} tokens > {window} maximum"),
        Api::Gemini => {
            format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")
        }
        Api::Ollama => "the input length exceeds the context length".into(),
    }
}

fn error(api: Api, status: u16, message: &str) -> Response {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let body = match api {
        Api::Chat | Api::Responses => json!({ "error": { "message": message, "type": kind, "code": null } }),
        Api::Anthropic => json!({ "type": "error", "error": { "type": kind, "message": message } }),
        Api::Gemini => json!({ "error": { "code": status, "message": message } }),
        Api::Ollama => json!({ "error": message }),
    };
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}
