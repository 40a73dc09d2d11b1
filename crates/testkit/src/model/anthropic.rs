//! Anthropic's messages.

use serde_json::{Value, json};

use super::{
    Answer, Call, Message, Request, Tool,
    answer::Spoken,
    request::{list, string},
};

const MOST_CACHE_MARKS: usize = 4;

pub(super) fn read(body: &Value, request: &mut Request) -> Result<(), String> {
    request.system = Message::from_content(&body["system"])?.text;
    request.tools = list(&body["tools"]).iter().map(|tool| Tool::new(&tool["name"], &tool["input_schema"])).collect();
    for given in list(&body["messages"]) {
        let mut message = Message::from_content(&given["content"])?;
        let before = request.messages.len();
        for (place, block) in list(&given["content"]).iter().enumerate() {
            match block["type"].as_str() {
                Some("tool_use") if !block["input"].is_object() => return Err("tool_use.input: not an object".into()),
                Some("tool_use") => {
                    let arguments = block["input"].to_string();
                    message.calls.push(Call { id: string(&block["id"]), name: string(&block["name"]), arguments });
                }
                Some("tool_result") if place > request.messages.len() - before => {
                    return Err("tool_result blocks must come first in their message".into());
                }
                Some("tool_result") => {
                    request.messages.push(Message::result(&block["tool_use_id"], &block["content"])?);
                }
                Some("text") if string(&block["text"]).trim().is_empty() => {
                    return Err("text content blocks must contain non-whitespace text".into());
                }
                _ => {}
            }
        }
        if request.messages.len() == before || !message.is_empty() {
            request.add(&given["role"], message)?;
        }
    }

    let blocks = list(&body["messages"]).iter().flat_map(|message| list(&message["content"]));
    let places = blocks.chain(list(&body["system"])).chain(list(&body["tools"])).chain([body]);
    let marks = places.filter(|place| place["cache_control"].is_object()).count();
    if marks > MOST_CACHE_MARKS {
        return Err(format!(
            "A maximum of {MOST_CACHE_MARKS} blocks with cache_control may be provided. Found {marks}."
        ));
    }
    body["max_tokens"].as_u64().map(drop).ok_or_else(|| "max_tokens: Field required".into())
}

pub(super) fn speak(request: &Request, answer: &Answer, serial: usize) -> Spoken {
    let stop = if answer.calls.is_empty() { "end_turn" } else { "tool_use" };
    let message = |content: &[Value], stop: Option<&str>, output: usize| {
        json!({
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": request.model,
            "content": content, "stop_reason": stop, "stop_sequence": null,
            "usage": { "input_tokens": request.tokens(), "output_tokens": output },
        })
    };
    let start =
        |index: usize, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta = |index: usize, delta: Value| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let end = |index: usize| json!({ "type": "content_block_stop", "index": index });

    let mut opening = vec![json!({ "type": "message_start", "message": message(&[], None, 0) })];
    let (mut content, mut closing) = (Vec::new(), Vec::new());
    if !answer.text.is_empty() {
        opening.push(start(0, json!({ "type": "text", "text": "" })));
        closing.push(end(0));
        content.push(json!({ "type": "text", "text": answer.text }));
    }
    for call in &answer.calls {
        let index = content.len();
        let block = |input: Value| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input });
        closing.push(start(index, block(json!({}))));
        closing.extend(
            call.halves().map(|half| delta(index, json!({ "type": "input_json_delta", "partial_json": half }))),
        );
        closing.push(end(index));
        content.push(block(call.parsed()));
    }
    closing.push(json!({
        "type": "message_delta", "delta": { "stop_reason": stop, "stop_sequence": null },
        "usage": { "output_tokens": answer.tokens() },
    }));
    closing.push(json!({ "type": "message_stop" }));
    let words = answer.words().map(|word| delta(0, json!({ "type": "text_delta", "text": word }))).collect();
    Spoken { whole: message(&content, Some(stop), answer.tokens()), opening, words, closing }
}
