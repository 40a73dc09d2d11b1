//! Checks calls against the Bot API's reference, where that is at hand.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use crate::specs;

static REFERENCE: LazyLock<Option<Value>> =
    LazyLock::new(|| specs::available().then(|| specs::load("telegram/bot-api.json")));

/// Each parameter that is unknown, missing or of the wrong type, at any depth.
pub(super) fn problems(method: &str, params: &Map<String, Value>) -> Vec<String> {
    let Some(reference) = &*REFERENCE else { return Vec::new() };
    match reference["methods"].as_object().unwrap().iter().find(|(name, _)| name.eq_ignore_ascii_case(method)) {
        Some((name, method)) => misfits(reference, method, params).map(|misfit| format!("{name}: {misfit}")).collect(),
        None => vec![format!("the Bot API has no method {method}")],
    }
}

/// `shape` is a method or a type.
fn misfits(reference: &Value, shape: &Value, given: &Map<String, Value>) -> impl Iterator<Item = String> {
    let is_known = |key: &&String| list(&shape["fields"]).any(|field| field["name"] == **key);
    let unknown = given.keys().filter(move |key| !is_known(key)).map(|key| format!("{key} is unknown"));
    let wrong = list(&shape["fields"]).filter_map(|field| {
        let name = field["name"].as_str().unwrap();
        match given.get(name) {
            None => (field["required"] == true).then(|| format!("{name} is missing")),
            Some(value) if list(&field["types"]).any(|kind| fits(reference, kind.as_str().unwrap(), value)) => None,
            Some(value) => Some(format!("{name} is not {}: {value}", field["types"])),
        }
    });
    unknown.chain(wrong)
}

fn fits(reference: &Value, kind: &str, value: &Value) -> bool {
    let shape = &reference["types"][kind];
    match (kind, kind.strip_prefix("Array of "), value) {
        ("String", ..) => value.is_string(),
        ("Integer", ..) => value.is_i64(),
        ("Float", ..) => value.is_number(),
        ("Boolean", ..) => value.is_boolean(),
        (_, Some(item), Value::Array(items)) => items.iter().all(|value| fits(reference, item, value)),
        _ if shape.get("subtypes").is_some() => {
            list(&shape["subtypes"]).any(|kind| fits(reference, kind.as_str().unwrap(), value))
        }
        (_, None, Value::Object(fields)) => misfits(reference, shape, fields).next().is_none(),
        _ => false,
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
