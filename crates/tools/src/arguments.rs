//! Reading a call's arguments.

use serde::Deserialize;
use serde_json::Value;

use crate::ToolError;

/// The error gives `usage` and not the parser's message, which would repeat the caller's text as the gateway's own.
pub(crate) fn read<'a, T: Deserialize<'a>>(
    args: &'a Value,
    usage: &'static str,
    is_valid: impl FnOnce(&T) -> bool,
) -> Result<T, ToolError> {
    T::deserialize(args).ok().filter(is_valid).ok_or(ToolError::Arguments(usage))
}

/// The arguments that an action holds. Unreadable ones are `null`, which no tool takes.
pub(crate) fn parse(canonical: &str) -> Value {
    serde_json::from_str(canonical).unwrap_or_default()
}

pub(crate) fn is_usable(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains('\0')
}
