//! Ollama's own chat API.

use serde_json::{Value, json};

use super::{
    Answer, Call, Message, Picture, Request,
    answer::Spoken,
    chat,
    request::{list, string},
};

pub(super) fn read(body: &Value, request: &mut Request) -> Result<(), String> {
    request.tools = chat::tools(body);
    for given in list(&body["messages"]) {
        let mut message = Message { text: string(&given["content"]), ..Message::default() };
        for image in list(&given["images"]) {
            message.pictures.push(Picture::decode(None, &string(image))?);
        }
        for function in list(&given["tool_calls"]).iter().map(|call| &call["function"]) {
            let arguments = function["arguments"].to_string();
            message.calls.push(Call { id: String::new(), name: string(&function["name"]), arguments });
        }
        request.add(&given["role"], message)?;
    }
    Ok(())
}

pub(super) fn speak(request: &Request, answer: &Answer) -> Spoken {
    let chunk = |text: &str, calls: &[Value]| {
        let mut message = json!({ "role": "assistant", "content": text });
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        json!({ "model": request.model, "created_at": "2027-01-01T00:00:00Z", "message": message, "done": false })
    };
    let last = |mut chunk: Value| {
        (chunk["done"], chunk["done_reason"]) = (true.into(), "stop".into());
        (chunk["prompt_eval_count"], chunk["eval_count"]) = (request.tokens().into(), answer.tokens().into());
        chunk
    };
    let call = |call: &Call| json!({ "function": { "name": call.name, "arguments": call.parsed() } });
    let calls: Vec<_> = answer.calls.iter().map(call).collect();
    let mut closing: Vec<_> = (!calls.is_empty()).then(|| chunk("", &calls)).into_iter().collect();
    closing.push(last(chunk("", &[])));
    let words = answer.words().map(|word| chunk(word, &[])).collect();
    Spoken { whole: last(chunk(&answer.text, &calls)), opening: Vec::new(), words, closing }
}
