//! OpenAI's Responses.

use serde_json::{Value, json};

use super::{
    Answer, Call, Message, Request, Role, Tool,
    answer::Spoken,
    request::{list, string},
};

pub(super) fn read(body: &Value, request: &mut Request) -> Result<(), String> {
    request.system = string(&body["instructions"]);
    read_tools(&body["tools"], None, request);
    if body["input"].is_string() {
        request.messages.push(Message::from_content(&body["input"])?);
    }
    for item in list(&body["input"]) {
        match item["type"].as_str() {
            None | Some("message") => request.add(&item["role"], Message::from_content(&item["content"])?)?,
            Some("function_call") => add_call(request, item, string(&item["arguments"])),
            Some("custom_tool_call") => add_call(request, item, item["input"].to_string()),
            Some("function_call_output" | "custom_tool_call_output") => {
                request.messages.push(Message::result(&item["call_id"], &item["output"])?);
            }
            Some(_) => read_tools(&item["tools"], None, request),
        }
    }
    Ok(())
}

fn read_tools(tools: &Value, namespace: Option<&str>, request: &mut Request) {
    for tool in list(tools) {
        if tool["type"] == "namespace" {
            read_tools(&tool["tools"], tool["name"].as_str(), request);
        } else {
            let name = tool.get("name").unwrap_or(&tool["type"]);
            let namespace = namespace.map(str::to_owned);
            request.tools.push(Tool { namespace, ..Tool::new(name, &tool["parameters"]) });
        }
    }
}

/// Each call is an item of its own here, and belongs with what the model said just before.
fn add_call(request: &mut Request, item: &Value, arguments: String) {
    let call = Call { id: string(&item["call_id"]), name: string(&item["name"]), arguments };
    match request.messages.last_mut() {
        Some(last) if last.role == Role::Assistant => last.calls.push(call),
        _ => request.messages.push(Message { role: Role::Assistant, calls: vec![call], ..Message::default() }),
    }
}

pub(super) fn speak(request: &Request, answer: &Answer, serial: usize) -> Spoken {
    let response = |status: &str, output: &[Value]| {
        let (input, tokens) = (request.tokens(), answer.tokens());
        json!({
            "id": format!("resp_{serial}"), "object": "response", "created_at": 1, "status": status,
            "model": request.model, "output": output,
            "usage": {
                "input_tokens": input, "input_tokens_details": { "cached_tokens": 0 },
                "output_tokens": tokens, "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": input + tokens,
            },
        })
    };
    let event = |stage: &str, index: usize, item: &Value| json!({ "type": format!("response.output_item.{stage}"), "output_index": index, "item": item });
    let delta = |kind: &str, index: usize, id: &Value, delta: &str| {
        let kind = format!("response.{kind}.delta");
        json!({ "type": kind, "output_index": index, "content_index": 0, "item_id": id, "delta": delta })
    };

    let mut opening = vec![json!({ "type": "response.created", "response": response("in_progress", &[]) })];
    let (mut output, mut words, mut closing) = (Vec::new(), Vec::new(), Vec::new());
    if !answer.text.is_empty() {
        let mut item = json!({ "type": "message", "id": format!("msg_{serial}"), "role": "assistant", "content": [] });
        opening.push(event("added", 0, &item));
        words.extend(answer.words().map(|word| delta("output_text", 0, &item["id"], word)));
        item["content"] = json!([{ "type": "output_text", "text": answer.text, "annotations": [] }]);
        closing.push(event("done", 0, &item));
        output.push(item);
    }
    for call in &answer.calls {
        let tool = request.tools.iter().find(|tool| tool.name == call.name);
        let mut item = json!({ "id": format!("fc_{}", call.id), "call_id": call.id, "name": call.name });
        if let Some(namespace) = tool.and_then(|tool| tool.namespace.as_deref()) {
            item["namespace"] = namespace.into();
        }
        if tool.is_some_and(|tool| tool.schema.is_none()) {
            (item["type"], item["input"]) = ("custom_tool_call".into(), call.parsed());
        } else {
            (item["type"], item["arguments"]) = ("function_call".into(), "".into());
            closing.push(event("added", output.len(), &item));
            closing.extend(call.halves().map(|half| delta("function_call_arguments", output.len(), &item["id"], half)));
            item["arguments"] = call.arguments.as_str().into();
        }
        closing.push(event("done", output.len(), &item));
        output.push(item);
    }
    let whole = response("completed", &output);
    closing.push(json!({ "type": "response.completed", "response": whole }));
    Spoken { whole, opening, words, closing }
}
