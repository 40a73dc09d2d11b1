//! The workspace file's JSON Schema, made from the types that read it.

use std::borrow::Cow;

use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema, transform::RecursiveTransform,
};
use serde_json::{Value, json};

use super::{File, agents::AgentEntry, channels::CommonKeys, kinds};
use crate::platforms::KINDS;

/// In draft 7, which editors know best.
pub(crate) fn schema() -> Schema {
    // They would be written as the program holds them, which is not as the file has them.
    let without_defaults = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("default")));
    let settings = SchemaSettings::draft07().with_transform(without_defaults);
    let mut schema = settings.into_generator().into_root_schema_for::<File>();
    schema.insert("title".into(), "A Countersign workspace".into());
    schema
}

pub(super) enum Channel {}

impl JsonSchema for Channel {
    fn schema_name() -> Cow<'static, str> {
        "Channel".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        by_kind(&CommonKeys::json_schema(generator), KINDS.iter().map(|kind| (kind.name, (kind.schema)(generator))))
    }
}

pub(super) enum Agent {}

impl JsonSchema for Agent {
    fn schema_name() -> Cow<'static, str> {
        "Agent".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        by_kind(&AgentEntry::json_schema(generator), kinds::schemas(generator))
    }
}

/// A table that has the common keys and its own kind's, and no other.
fn by_kind<'a>(common: &Schema, kinds: impl IntoIterator<Item = (&'a str, Schema)>) -> Schema {
    let table = |(kind, own): (&str, Schema)| {
        let both = |part| [common, &own].into_iter().filter_map(move |schema| schema.get(part));
        let mut keys: serde_json::Map<_, _> =
            both("properties").filter_map(Value::as_object).flat_map(Clone::clone).collect();
        keys.insert("kind".into(), json!({ "const": kind }));
        let required: Vec<_> = both("required").filter_map(Value::as_array).flatten().collect();
        json!({ "type": "object", "properties": keys, "required": required, "additionalProperties": false })
    };
    json_schema!({ "oneOf": kinds.into_iter().map(table).collect::<Vec<_>>() })
}
