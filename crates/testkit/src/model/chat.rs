//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{
    Answer, Call, Message, Request, Tool,
    answer::Spoken,
    request::{list, string},
};

pub(super) fn read(body: &Value, request: &mut Request) -> Result<(), String> {
    if body["tools"] == json!([]) {
        return Err("tools: an empty array is not allowed".into());
    }
    request.tools = tools(body);
    for given in list(&body["messages"]) {
        let mut message = Message::result(&given["tool_call_id"], &given["content"])?;
        for call in list(&given["tool_calls"]) {
            let function = &call["function"];
            let arguments = function["arguments"].as_str().ok_or("a call's arguments must be a string")?.into();
            message.calls.push(Call { id: string(&call["id"]), name: string(&function["name"]), arguments });
        }
        request.add(&given["role"], message)?;
    }
    Ok(())
}

pub(super) fn tools(body: &Value) -> Vec<Tool> {
    let functions = list(&body["tools"]).iter().map(|tool| &tool["function"]);
    functions.map(|function| Tool::new(&function["name"], &function["parameters"])).collect()
}

pub(super) fn speak(request: &Request, answer: &Answer, serial: usize) -> Spoken {
    let (input, output) = (request.tokens(), answer.tokens());
    let usage = json!({ "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output });
    let finish = if answer.calls.is_empty() { "stop" } else { "tool_calls" };
    let envelope = |object: &str, choices: Value, usage: &Value| {
        json!({
            "id": format!("chatcmpl-{serial}"), "object": object, "created": 1, "model": request.model,
            "choices": choices, "usage": usage,
        })
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        envelope(
            "chat.completion.chunk",
            json!([{ "index": 0, "delta": delta, "finish_reason": finish }]),
            &Value::Null,
        )
    };

    let mut message = json!({ "role": "assistant", "content": (!answer.text.is_empty()).then_some(&answer.text) });
    let (mut calls, mut closing) = (Vec::new(), Vec::new());
    for (index, call) in answer.calls.iter().enumerate() {
        let with = |arguments: &str| {
            let function = json!({ "name": call.name, "arguments": arguments });
            json!({ "index": index, "id": call.id, "type": "function", "function": function })
        };
        calls.push(with(&call.arguments));
        let halves = call.halves().map(|half| json!({ "index": index, "function": { "arguments": half } }));
        closing.extend([with("")].iter().chain(&halves).map(|piece| chunk(json!({ "tool_calls": [piece] }), None)));
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    closing.push(chunk(json!({}), Some(finish)));
    if request.body["stream_options"]["include_usage"] == true {
        closing.push(envelope("chat.completion.chunk", json!([]), &usage));
    }
    closing.push("[DONE]".into());
    Spoken {
        whole: envelope(
            "chat.completion",
            json!([{ "index": 0, "message": message, "finish_reason": finish }]),
            &usage,
        ),
        opening: vec![chunk(json!({ "role": "assistant", "content": "" }), None)],
        words: answer.words().map(|word| chunk(json!({ "content": word }), None)).collect(),
        closing,
    }
}
