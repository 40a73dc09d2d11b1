//! To genai's words and back, within what every provider accepts.

use std::borrow::Cow;

use countersign_types::{Digest, ToolCall, ToolSpec};
use genai::chat::{self, CacheControl, ChatMessage, ChatRequest, ChatRole, ContentPart, StreamEnd, Tool, ToolResponse};
use serde_json::{Value, json};

use crate::{Call, Message, Picture, Request, Speech};

const NAME_BYTES: usize = 64;

pub(crate) fn request(request: &Request) -> ChatRequest {
    let mut messages = vec![ChatMessage::system(request.system)];
    let mut calls = 0;
    for message in &request.messages {
        match message {
            Message::User { text, pictures } => {
                let parts = pictures.iter().map(picture).chain([ContentPart::from_text(text)]);
                messages.push(ChatMessage::user(parts.collect::<Vec<_>>()));
            }
            Message::Model(speech) => add_speech(&mut messages, speech, &mut calls),
        }
    }
    // What is cached: the part that never changes, the turns that are over, and this turn so far.
    let asked = messages.iter().rposition(|message| matches!(message.role, ChatRole::User)).unwrap_or(0);
    for mark in [0, asked.saturating_sub(1), messages.len() - 1] {
        if let Some(message) = messages.get_mut(mark) {
            message.options = Some(CacheControl::Ephemeral.into());
        }
    }
    let tools = (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect());
    ChatRequest { tools, ..ChatRequest::new(messages) }
}

fn picture(Picture { media_type, base64 }: &Picture) -> ContentPart {
    ContentPart::from_binary_base64(*media_type, base64.clone(), None)
}

fn add_speech(messages: &mut Vec<ChatMessage>, speech: &Speech, calls: &mut usize) {
    let mut parts = speech.thoughts.clone();
    parts.extend((!speech.text.trim().is_empty()).then(|| ContentPart::from_text(&speech.text)));
    let mut results = Vec::new();
    for Call { asked, result, id, signatures } in &speech.calls {
        *calls += 1;
        let call = chat::ToolCall {
            // Nine letters and digits are what the strictest provider takes.
            call_id: id.clone().unwrap_or_else(|| format!("c{calls:08}")),
            fn_name: tool_name(&asked.tool).into(),
            fn_arguments: if asked.args.is_object() { asked.args.clone() } else { json!({}) },
            thought_signatures: signatures.clone(),
        };
        // A message for each, since Ollama's adapter keeps only a message's last.
        results.push(ChatMessage::from(ToolResponse::from_tool_call(&call, result)));
        parts.push(ContentPart::ToolCall(call));
    }
    messages.push(ChatMessage::assistant(parts));
    messages.append(&mut results);
}

/// An app's schema can be any JSON Schema, and one that a provider rejects would fail every request.
fn tool(spec: &ToolSpec) -> Tool {
    let mut schema = spec.schema.as_object().cloned().unwrap_or_default();
    schema.retain(|keyword, _| !["$schema", "anyOf", "oneOf", "allOf", "not", "enum"].contains(&keyword.as_str()));
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert_with(|| json!({}));
    Tool::new(tool_name(&spec.name).into_owned()).with_description(&spec.description).with_schema(schema.into())
}

/// The name itself if providers take it, or else a likeness that no other name has.
fn tool_name(name: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if name.len() <= NAME_BYTES && name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_plain) {
        return name.into();
    }
    let likeness: String = name.chars().take(NAME_BYTES - 11).map(|c| if is_plain(c) { c } else { '_' }).collect();
    format!("t_{likeness}_{:.8}", Digest::of_json(name.into()).to_string()).into()
}

pub(crate) fn speech(end: StreamEnd, text: String, tools: &[ToolSpec]) -> Speech {
    let mut speech = Speech { text, ..Speech::default() };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::ToolCall(made) => speech.calls.push(call(made, tools)),
            ContentPart::Text(_) => {}
            thought => speech.thoughts.push(thought),
        }
    }
    if speech.thoughts.is_empty() {
        speech.thoughts.extend(end.captured_reasoning_content.map(ContentPart::ReasoningContent));
    }
    speech
}

fn call(made: chat::ToolCall, tools: &[ToolSpec]) -> Call {
    let offered = tools.iter().find(|tool| tool_name(&tool.name) == made.fn_name);
    let has_none = made.fn_arguments == Value::Null || made.fn_arguments == "";
    Call {
        asked: ToolCall {
            tool: offered.map_or(made.fn_name, |tool| tool.name.clone()),
            args: if has_none { json!({}) } else { made.fn_arguments },
        },
        result: String::new(),
        id: Some(made.call_id).filter(|id| !id.is_empty()),
        signatures: made.thought_signatures,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(name: &str, schema: Value) -> ToolSpec {
        ToolSpec { name: name.into(), description: String::new(), schema }
    }

    #[test]
    fn a_tool_with_any_name_is_offered_under_a_plain_one_and_called_by_its_own() {
        let long = "x".repeat(100);
        let names = ["shell", "mail__a.b", "mail__a/b", "mail__a_b", "1st__été", &long, &format!("{long}y")];
        let tools = names.map(|name| spec(name, json!({})));
        for name in names {
            let offered = tool_name(name).into_owned();
            assert!(offered.len() <= NAME_BYTES && tool_name(&offered) == offered, "{offered}");
            let made = chat::ToolCall {
                call_id: "1".into(),
                fn_name: offered,
                fn_arguments: "".into(),
                thought_signatures: None,
            };
            assert_eq!(call(made, &tools).asked, ToolCall { tool: name.into(), args: json!({}) });
        }
    }

    #[test]
    fn any_schema_is_offered_as_an_objects() {
        for schema in [json!(true), json!({}), json!({ "type": "object", "oneOf": [{ "required": ["a"] }] })] {
            assert_eq!(tool(&spec("search", schema)).schema, Some(json!({ "type": "object", "properties": {} })));
        }
    }
}
