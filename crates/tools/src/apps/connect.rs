//! What stands in for an app's tools while it wants a sign-in, before which they cannot even be listed.

use countersign_types::{Action, Described, Effect, ToolCall, ToolOutput, ToolSpec};
use serde_json::Map;

use super::{AppSettings, catalog::Catalog};

pub(super) fn spec(app: &AppSettings) -> Option<ToolSpec> {
    let description = format!(
        "The app {} is not connected, so its tools are not offered yet. When you need it, call this: your sponsor \
         is asked to sign in, and you are told when they have.",
        app.name
    );
    Some(ToolSpec::fitted(&app.connect_tool()?, description, Map::new()))
}

/// Whichever of the app's tools it names.
pub(super) fn unconnected(call: &ToolCall) -> Described {
    Described { unconnected: true, ..Described::new(Action::other(&call.tool, call.args.clone()), Effect::Open) }
}

/// Once the app is connected, calling the stand-in only tells of the real tools.
pub(super) fn needless(call: &ToolCall) -> Described {
    Described::new(Action::other(&call.tool, Map::new().into()), Effect::Read)
}

pub(super) fn tools_now(catalog: &Catalog) -> ToolOutput {
    let names: Vec<_> = catalog.keys().map(String::as_str).collect();
    ToolOutput::Text(format!("The app is connected. Its tools are: {}.", names.join(", ")))
}
