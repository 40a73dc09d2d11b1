//! Checks requests, and the emulator's own answers, against Discord's description of its API.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex},
};

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use super::api::Call;
use crate::specs;

static DESCRIPTION: LazyLock<Option<Value>> =
    LazyLock::new(|| specs::available().then(|| specs::load("discord/openapi.json")));
static OPERATIONS: LazyLock<Mutex<HashMap<String, Arc<Operation>>>> = LazyLock::new(Mutex::default);

/// Reads the description now, so that no request waits for that.
pub(super) fn prepare() {
    LazyLock::force(&DESCRIPTION);
}

pub(super) struct Operation {
    /// For an object of the path's and the query's parameters.
    parameters: Validator,
    body: Option<Validator>,
    answer: Option<Validator>,
}

impl Operation {
    /// Without the specs, there is no operation and nothing is checked.
    pub(super) fn check(call: &Call) -> Result<Option<Arc<Self>>, String> {
        let Some(description) = &*DESCRIPTION else { return Ok(None) };
        let method = call.method.as_str().to_lowercase();
        let routes = description["paths"].as_object().unwrap().iter();
        let matching = routes.filter_map(|(template, route)| Some((template, route, bind(template, &call.path)?)));
        let (template, route, mut parameters) = matching
            .filter(|(_, route, _)| route[&method].is_object())
            .min_by_key(|(_, _, parameters)| parameters.len())
            .ok_or("the description has no such operation")?;
        let mut operations = OPERATIONS.lock().unwrap();
        let operation = operations.entry(format!("{method} {template}"));
        let operation = operation.or_insert_with(|| Arc::new(Self::new(description, route, &route[&method])));

        for (name, value) in &call.query {
            // Ids are strings, and other numbers are numbers.
            let number = value.parse::<u16>().ok().filter(|_| name == "limit");
            parameters.insert(name.clone(), number.map_or_else(|| json!(value), Value::from));
        }
        validate(&operation.parameters, &parameters.into())?;
        match &operation.body {
            Some(body) => validate(body, &call.body)?,
            None if call.body.is_null() => {}
            None => return Err("it takes no body".into()),
        }
        Ok(Some(Arc::clone(operation)))
    }

    pub(super) fn check_answer(&self, answer: &Value) -> Result<(), String> {
        validate(self.answer.as_ref().ok_or("it has no body")?, answer)
    }

    fn new(description: &Value, route: &Value, operation: &Value) -> Self {
        let listed = [route, operation].into_iter().filter_map(|owner| owner["parameters"].as_array()).flatten();
        let properties: Value = listed.map(|it| (it["name"].as_str().unwrap(), it["schema"].clone())).collect();
        let json_in = |owner: &Value| Some(compile(description, owner["content"]["application/json"].get("schema")?));
        Self {
            parameters: compile(description, &json!({ "properties": properties, "additionalProperties": false })),
            body: json_in(&operation["requestBody"]),
            answer: json_in(&operation["responses"]["200"]),
        }
    }
}

/// The values that a path gives a template's parameters, if it fits.
fn bind(template: &str, path: &[String]) -> Option<Map<String, Value>> {
    let (mut segments, mut bound) = (template.split('/').skip(1), Map::new());
    for value in path {
        let segment = segments.next()?;
        match segment.strip_prefix('{') {
            Some(name) => drop(bound.insert(name.trim_end_matches('}').into(), json!(value))),
            None => (segment == value).then_some(())?,
        }
    }
    segments.next().is_none().then_some(bound)
}

/// Only the components that `schema` leads to are compiled, which is far quicker than all of them.
fn compile(description: &Value, schema: &Value) -> Validator {
    let (mut used, mut unread) = (Map::new(), vec![schema]);
    while let Some(value) = unread.pop() {
        match value {
            Value::Array(items) => unread.extend(items),
            Value::Object(fields) => unread.extend(fields.values()),
            Value::String(text) => {
                if let Some(name) = text.strip_prefix("#/components/schemas/").filter(|name| !used.contains_key(*name))
                {
                    let component = &description["components"]["schemas"][name];
                    used.insert(name.into(), component.clone());
                    unread.push(component);
                }
            }
            _ => {}
        }
    }
    jsonschema::draft202012::new(&json!({ "allOf": [schema], "components": { "schemas": used } })).unwrap()
}

fn validate(validator: &Validator, value: &Value) -> Result<(), String> {
    validator.validate(value).map_err(|error| format!("at `{}`: {error}", error.instance_path()))
}
