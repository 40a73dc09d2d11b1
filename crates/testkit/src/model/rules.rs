//! What a request must be for every provider to accept it.

use std::collections::HashSet;

use serde_json::Value;

use super::{Api, Request, Role};

pub(super) fn check(request: &Request) -> Result<(), String> {
    if request.model.is_empty() {
        return Err("no model is named".into());
    }
    tools(request)?;
    messages(request)
}

fn tools(request: &Request) -> Result<(), String> {
    let mut names = HashSet::new();
    for tool in &request.tools {
        let name = &tool.name;
        check_name(request.api, name)?;
        if !names.insert((&tool.namespace, name)) {
            return Err(format!("two tools are named {name}"));
        }
        let Some(schema) = &tool.schema else { continue };
        if !schema["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("object")) {
            return Err(format!("the schema of {name} must be of type object"));
        }
        if ["anyOf", "oneOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
            return Err(format!("the schema of {name} must not have anyOf, oneOf or allOf at the top level"));
        }
        if schema.get("properties").is_some_and(|properties| !properties.is_object()) {
            return Err(format!("the properties of {name} must be an object"));
        }
    }
    Ok(())
}

fn check_name(api: Api, name: &str) -> Result<(), String> {
    let longest = if api == Api::Anthropic { 128 } else { 64 };
    let fits =
        (1..=longest).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if fits { Ok(()) } else { Err(format!("the tool name {name:?} does not match ^[a-zA-Z0-9_-]{{1,{longest}}}$")) }
}

fn messages(request: &Request) -> Result<(), String> {
    if request.messages.first().is_none_or(|first| first.role != Role::User) {
        return Err("the first message must be the user's".into());
    }
    let (mut unanswered, mut ids) = (Vec::new(), HashSet::new());
    for (index, message) in request.messages.iter().enumerate() {
        if message.role == Role::Tool {
            let place = unanswered.iter().position(|id| *id == &message.answers);
            unanswered.remove(place.ok_or_else(|| format!("message {index} is a result that follows no call"))?);
            continue;
        }
        if !unanswered.is_empty() {
            break;
        }
        if message.is_empty() {
            return Err(format!("message {index} has no content"));
        }
        for call in &message.calls {
            check_name(request.api, &call.name)?;
            if request.api != Api::Responses && !matches!(call.parsed(), Value::Object(_)) {
                return Err(format!("the arguments of a call in message {index} are not a JSON object"));
            }
            if request.api == Api::Anthropic && !ids.insert(&call.id) {
                return Err(format!("the call id {:?} is used twice", call.id));
            }
            unanswered.push(&call.id);
        }
    }
    if unanswered.is_empty() { Ok(()) } else { Err(format!("the calls {unanswered:?} have no results straight after")) }
}
