//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{
    Answer, Call, Message, Picture, Request, Role, Tool,
    answer::Spoken,
    request::{append, list, string},
};

/// What the model signs the first call of each answer with.
const SIGNATURE: &str = "c2NyaXB0ZWQgdGhvdWdodA==";
/// What Google documents for a call that Gemini did not make. It costs the model its train of thought.
const STAND_IN: &str = "skip_thought_signature_validator";

/// A field, in either of the spellings that Google's JSON allows.
fn field<'a>(value: &'a Value, camel: &str, snake: &str) -> &'a Value {
    value.get(camel).unwrap_or(&value[snake])
}

pub(super) fn read(body: &Value, request: &mut Request) -> Result<(), String> {
    request.system = Message::from_content(&field(body, "systemInstruction", "system_instruction")["parts"])?.text;
    let groups = list(&body["tools"]).iter().map(|tool| field(tool, "functionDeclarations", "function_declarations"));
    for function in groups.flat_map(list) {
        if let Some(keyword) = unknown_keyword(&function["parameters"]) {
            return Err(format!("Invalid JSON payload received. Unknown name {keyword:?} in a function's parameters"));
        }
        request.tools.push(Tool::new(&function["name"], field(function, "parametersJsonSchema", "parameters")));
    }

    // Only the calls since the user last spoke must be signed.
    let mut unsigned = false;
    for content in list(&body["contents"]) {
        let role = if content["role"] == "model" { Role::Assistant } else { Role::User };
        let mut message = Message { role, ..Message::default() };
        let before = request.messages.len();
        for part in list(&content["parts"]) {
            append(&mut message.text, part["text"].as_str().unwrap_or_default());
            if let picture @ Value::Object(_) = field(part, "inlineData", "inline_data") {
                let mime = field(picture, "mimeType", "mime_type").as_str();
                message.pictures.push(Picture::decode(mime, &string(&picture["data"]))?);
            } else if let Some(call) = part.get("functionCall") {
                let signed = part["thoughtSignature"] == SIGNATURE || part["thoughtSignature"] == STAND_IN;
                unsigned |= message.calls.is_empty() && !signed;
                let name = string(&call["name"]);
                message.calls.push(Call { id: name.clone(), name, arguments: call["args"].to_string() });
            } else if let Some(result) = part.get("functionResponse") {
                let response = &result["response"];
                let text =
                    field(response, "content", "output").as_str().map_or_else(|| response.to_string(), Into::into);
                request.messages.push(Message::result(&result["name"], &text.into())?);
            }
        }
        if request.messages.len() == before || !message.is_empty() {
            unsigned &= role == Role::Assistant;
            request.messages.push(message);
        }
    }
    if unsigned { Err("Function call is missing a thought_signature in functionCall parts.".into()) } else { Ok(()) }
}

/// `parameters` takes only OpenAPI's part of JSON Schema.
fn unknown_keyword(schema: &Value) -> Option<&'static str> {
    let own = ["$schema", "$ref", "$defs", "additionalProperties", "const"];
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let mut inner = properties.chain(schema.get("items")).chain(list(&schema["anyOf"]));
    own.into_iter().find(|keyword| schema.get(keyword).is_some()).or_else(|| inner.find_map(unknown_keyword))
}

pub(super) fn speak(request: &Request, answer: &Answer) -> Spoken {
    let chunk = |parts: &[Value]| {
        let candidate = json!({ "index": 0, "content": { "role": "model", "parts": parts } });
        json!({ "candidates": [candidate], "modelVersion": request.model })
    };
    let last = |parts: &[Value]| {
        let (mut last, input, output) = (chunk(parts), request.tokens(), answer.tokens());
        last["candidates"][0]["finishReason"] = "STOP".into();
        last["usageMetadata"] =
            json!({ "promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output });
        last
    };
    let call = |call: &Call| json!({ "functionCall": { "name": call.name, "args": call.parsed() } });
    let mut calls: Vec<_> = answer.calls.iter().map(call).collect();
    if let Some(first) = calls.first_mut() {
        first["thoughtSignature"] = SIGNATURE.into();
    }
    let text = (!answer.text.is_empty()).then(|| json!({ "text": answer.text }));
    let parts: Vec<_> = text.into_iter().chain(calls.clone()).collect();
    let mut closing: Vec<_> = (!calls.is_empty()).then(|| chunk(&calls)).into_iter().collect();
    closing.push(last(&[json!({ "text": "" })]));
    let words = answer.words().map(|word| chunk(&[json!({ "text": word })])).collect();
    Spoken { whole: last(&parts), opening: Vec::new(), words, closing }
}
