//! To genai's words and back, within what every provider accepts.

use countersign_types::{ToolCall, ToolSpec};
use genai::chat::{self, CacheControl, ChatMessage, ChatRequest, ChatRole, ContentPart, StreamEnd, Tool, ToolResponse};
use serde_json::{Value, json};

use crate::{Call, Message, Picture, Request, Speech};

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
            // The model may have made the name up.
            fn_name: ToolSpec::fit_name(&asked.tool),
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

fn tool(spec: &ToolSpec) -> Tool {
    Tool::new(spec.name.clone()).with_description(&spec.description).with_schema(spec.schema.clone())
}

pub(crate) fn speech(end: StreamEnd, text: String) -> Speech {
    let mut speech = Speech { text, ..Speech::default() };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::ToolCall(made) => speech.calls.push(call(made)),
            ContentPart::Text(_) => {}
            thought => speech.thoughts.push(thought),
        }
    }
    if speech.thoughts.is_empty() {
        speech.thoughts.extend(end.captured_reasoning_content.map(ContentPart::ReasoningContent));
    }
    speech
}

fn call(made: chat::ToolCall) -> Call {
    let has_none = made.fn_arguments == Value::Null || made.fn_arguments == "";
    Call {
        asked: ToolCall { tool: made.fn_name, args: if has_none { json!({}) } else { made.fn_arguments } },
        result: String::new(),
        id: Some(made.call_id).filter(|id| !id.is_empty()),
        signatures: made.thought_signatures,
    }
}
