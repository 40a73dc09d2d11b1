//! Checks calls against Slack's method reference, and blocks against their schema.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::http::Method;
use jsonschema::Validator;
use serde_json::Value;

use super::api::Call;
use crate::specs;

struct Reference {
    methods: BTreeMap<String, Value>,
    blocks: Validator,
}

static REFERENCE: LazyLock<Option<Reference>> = LazyLock::new(|| {
    specs::available().then(|| Reference {
        methods: specs::load_all("slack/methods"),
        blocks: jsonschema::draft202012::new(&specs::load("slack/block-kit-subset.schema.json")).unwrap(),
    })
});

/// Reads the reference now, so that no request waits for that.
pub(super) fn prepare() {
    LazyLock::force(&REFERENCE);
}

/// Without the specs, nothing is checked.
pub(super) fn check(call: &Call) -> Result<(), String> {
    let Some(reference) = &*REFERENCE else { return Ok(()) };
    let method = reference.methods.get(&call.method).ok_or("the reference has no such method")?;
    if method["http_method"] == "POST" && call.verb != Method::POST {
        return Err(format!("it is a POST, not a {}", call.verb));
    }
    if call.is_json && method["json_input_supported"] != true {
        return Err("it does not take JSON".into());
    }
    let given = call.arguments.as_object().ok_or("the arguments are not an object")?;
    let mut required = method["args"]["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(missing) = required.find(|&name| name != "token" && !given.contains_key(name)) {
        return Err(format!("`{missing}` is required"));
    }
    for (name, value) in given {
        let described = method["args"]["properties"].get(name).ok_or_else(|| format!("it takes no `{name}`"))?;
        if !is_of_type(value, described["type"].as_str(), call.is_json) {
            return Err(format!("`{name}` is not of type {}: {value}", described["type"]));
        }
    }
    let Some(blocks) = given.get("blocks") else { return Ok(()) };
    reference.blocks.validate(blocks).map_err(|error| format!("in `blocks{}`: {error}", error.instance_path()))
}

/// In a query or a form, what is not a string is written as JSON.
fn is_of_type(value: &Value, kind: Option<&str>, is_json: bool) -> bool {
    let parsed = value.as_str().filter(|_| !is_json).and_then(|text| serde_json::from_str::<Value>(text).ok());
    let typed = parsed.as_ref().unwrap_or(value);
    match kind {
        Some("string") => value.is_string(),
        Some("boolean") => typed.is_boolean(),
        Some("number" | "integer") => typed.is_number(),
        Some("array") => typed.is_array(),
        _ => !value.is_null(),
    }
}
