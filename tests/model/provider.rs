//! The scripted model itself, since the other tests prove nothing unless it is as strict as a provider.

use countersign_testkit::{
    model::{Answer, Api, KEY, ScriptedModel},
    program,
};
use serde_json::{Value, json};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const ANTHROPIC: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/m:generateContent";
const OLLAMA: &str = "/api/chat";

async fn post(model: &ScriptedModel, path: &str, key: &str, mut body: Value) -> program::Answer {
    (body["model"], body["max_tokens"], body["stream"]) = ("m".into(), 100.into(), false.into());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = client.post(format!("{}{path}", model.url())).bearer_auth(key).header("x-goog-api-key", key);
    program::Answer::to(request.json(&body)).await
}

#[tokio::test]
async fn each_api_answers_whole_when_no_stream_is_asked_for() {
    let model = ScriptedModel::start(|request| Answer::text(format!("You said {}", request.news())));
    let messages = json!([{ "role": "user", "content": "hi" }]);
    for (path, body, place) in [
        (CHAT, json!({ "messages": messages }), "/choices/0/message/content"),
        (RESPONSES, json!({ "input": messages }), "/output/0/content/0/text"),
        (ANTHROPIC, json!({ "messages": messages }), "/content/0/text"),
        (GEMINI, json!({ "contents": [{ "parts": [{ "text": "hi" }] }] }), "/candidates/0/content/parts/0/text"),
        (OLLAMA, json!({ "messages": messages }), "/message/content"),
    ] {
        assert_eq!(post(&model, path, KEY, body.clone()).await.json().pointer(place), Some(&json!("You said hi")));
        let status = post(&model, path, "another-key", body).await.status;
        assert_eq!(status == 401, super::last(&model).api != Api::Ollama, "{path}");
    }
}

#[rustfmt::skip]
#[tokio::test]
async fn what_providers_reject_is_rejected() {
    let model = ScriptedModel::start(|_| Answer::text("Fine"));
    let hi = json!({ "role": "user", "content": "hi" });
    let call = json!({ "type": "function_call", "call_id": "1", "name": "shell", "arguments": "{}" });
    let marked = json!({ "role": "user", "content": [{ "type": "text", "text": "hi", "cache_control": {} }] });
    let parts = [json!({ "text": "hi" }), json!({ "functionCall": { "name": "shell", "args": {} } })];
    for (path, body, reason) in [
        (RESPONSES, json!({ "input": [hi, call, hi] }), "have no results"),
        (CHAT, json!({ "messages": [hi, { "role": "tool", "tool_call_id": "1", "content": "x" }] }), "follows no call"),
        (CHAT, json!({ "messages": [hi, { "role": "assistant", "content": "" }, hi] }), "has no content"),
        (CHAT, json!({ "messages": [hi], "tools": [{ "function": { "name": "a.b" } }] }), "does not match"),
        (ANTHROPIC, json!({ "messages": [hi], "tools": [{ "name": "a", "input_schema": {} }] }), "of type object"),
        (ANTHROPIC, json!({ "messages": vec![marked; 5] }), "blocks with cache_control"),
        (GEMINI, json!({ "contents": [{ "parts": [parts[0]] }, { "role": "model", "parts": [parts[1]] }] }), "thought_signature"),
    ] {
        let answer = post(&model, path, KEY, body).await;
        assert!(answer.status == 400 && answer.body.contains(reason), "{answer:?}");
        assert_eq!(model.violations().take().len(), 1);
    }
}
