//! How values are written in a workspace file, for its schema, where the types that hold them do not say.

use schemars::JsonSchema;

/// A secret, or where to find it.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, deny_unknown_fields)]
pub enum Secret {
    Text(String),
    Variable { env: String },
    File { file: String },
}

/// A number of bytes, or a size such as "25 MiB".
#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Size {
    Bytes(u64),
    Text(String),
}
