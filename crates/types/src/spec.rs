//! A tool as a model is offered it. One name or schema that a provider rejects would fail every request.

use serde_json::{Map, Value, json};

use crate::Digest;

/// The least that any provider allows.
const NAME_BYTES: usize = 64;
const HASH_BYTES: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

impl ToolSpec {
    /// Somebody else's tool, altered as far as every provider needs.
    pub fn fitted(name: &str, description: String, mut schema: Map<String, Value>) -> Self {
        schema.retain(|keyword, _| !["$schema", "anyOf", "oneOf", "allOf", "not", "enum"].contains(&keyword.as_str()));
        schema.insert("type".into(), "object".into());
        schema.entry("properties").or_insert_with(|| json!({}));
        Self { name: Self::fit_name(name), description, schema: schema.into() }
    }

    /// A name that has to be altered ends in a hash of the original, which keeps it apart from the others.
    pub fn fit_name(name: &str) -> String {
        let lead = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "t_" };
        if lead.is_empty() && name.len() <= NAME_BYTES && name.chars().all(Self::allows_in_name) {
            return name.into();
        }
        let likeness = lead.chars().chain(name.chars()).map(|c| if Self::allows_in_name(c) { c } else { '_' });
        let start: String = likeness.take(NAME_BYTES - HASH_BYTES - 1).collect();
        format!("{start}_{:.HASH_BYTES$}", Digest::of(name).to_string())
    }

    pub fn allows_in_name(c: char) -> bool {
        c.is_ascii_alphanumeric() || "_-".contains(c)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn any_names_become_plain_and_stay_apart() {
        let long = "x".repeat(100);
        let names = ["shell", "mail__a.b", "mail__a/b", "mail__a_b", "1st__été", "", &long, &format!("{long}y")];
        let fitted = BTreeSet::from(names.map(ToolSpec::fit_name));
        assert_eq!(fitted.len(), names.len());
        assert!(fitted.contains("shell") && fitted.contains("mail__a_b"));
        for name in fitted {
            assert!(name.len() <= NAME_BYTES && ToolSpec::fit_name(&name) == name, "{name}");
        }
    }

    #[test]
    fn any_schema_is_offered_as_an_objects() {
        for schema in [json!({}), json!({ "$schema": "draft", "type": "object", "oneOf": [{ "required": ["a"] }] })] {
            let spec = ToolSpec::fitted("search", String::new(), schema.as_object().unwrap().clone());
            assert_eq!(spec.schema, json!({ "type": "object", "properties": {} }));
        }
    }
}
