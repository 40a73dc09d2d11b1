//! Pieces together what an agent asks leave to do. Agents spread that over several reports, each in its own way.

use std::collections::HashMap;

use countersign_types::ToolCall;
use serde_json::{Map, Value, json};

use super::SERVER;

#[derive(Debug, PartialEq)]
pub(super) enum Request {
    /// One of the gateway's tools. The gate judges the call itself when it arrives.
    Gateways,
    /// Something that the agent would run itself.
    Own(ToolCall),
    Unreadable,
}

/// The latest word on each call that is under way, by its id.
#[derive(Default)]
pub(super) struct Calls(HashMap<String, Map<String, Value>>);

impl Calls {
    /// Once a call is over, returns its kind of tool and, as JSON, all that is reported of its result.
    pub(super) fn note(&mut self, report: &Value) -> Option<(String, String)> {
        let call = self.take(report);
        if !matches!(text(report, &["/status"]), Some("completed" | "failed")) {
            self.0.insert(id(report).into(), call);
            return None;
        }
        let kind = call.get("kind").and_then(Value::as_str).unwrap_or("other");
        Some((kind.into(), json!([call.get("content"), call.get("rawOutput")]).to_string()))
    }

    /// The call is then forgotten, so that nothing of it can stand in for a later one with the same id.
    pub(super) fn request(&mut self, report: &Value) -> Request {
        let call = Value::Object(self.take(report));
        if mcp_server(&call) == Some(SERVER) {
            return Request::Gateways;
        }
        recover(&call).map_or(Request::Unreadable, Request::Own)
    }

    /// The call with this report added. Each field replaces the one before it, but for `_meta`, which grows.
    fn take(&mut self, report: &Value) -> Map<String, Value> {
        let mut call = self.0.remove(id(report)).unwrap_or_default();
        for (field, value) in report.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match (call.get_mut(field), value) {
                (Some(Value::Object(meta)), Value::Object(more)) if field == "_meta" => meta.extend(more.clone()),
                _ => drop(call.insert(field.clone(), value.clone())),
            }
        }
        call
    }
}

fn id(report: &Value) -> &str {
    text(report, &["/toolCallId"]).unwrap_or_default()
}

/// Only `_meta` is believed, since the model chooses a call's title and input.
fn mcp_server(call: &Value) -> Option<&str> {
    if call.pointer("/_meta/is_mcp_tool_call") == Some(&Value::Bool(true)) {
        return text(call, &["/rawInput/server"]);
    }
    text(call, &["/_meta/claudeCode/mcpServer/name", "/_meta/gemini-cli/mcp/server_name"])
}

fn recover(call: &Value) -> Option<ToolCall> {
    match text(call, &["/kind"]).filter(|_| mcp_server(call).is_none()) {
        Some("execute") => command(call),
        Some("edit") => edit(call),
        Some("read") => read(call),
        Some("fetch") if let Some(url) = text(call, &["/rawInput/url"]) => {
            Some(known(ToolCall::FETCH, json!({ "url": url })))
        }
        _ => other(call),
    }
}

fn command(call: &Value) -> Option<ToolCall> {
    let mut shell = ToolCall::shell(text(call, &["/rawInput/command"])?);
    if let Some(folder) = text(call, &["/rawInput/cwd", "/rawInput/workdir"]) {
        shell.args.as_object_mut()?.insert("cwd".into(), folder.into());
    }
    Some(shell)
}

/// A grant covers one change to one file, so a call that makes several cannot be judged.
fn edit(call: &Value) -> Option<ToolCall> {
    let mut diffs = call.get("content")?.as_array()?.iter().filter(|content| text(content, &["/type"]) == Some("diff"));
    let diff = diffs.next().filter(|_| diffs.next().is_none())?;
    let (path, new) = (text(diff, &["/path"])?, text(diff, &["/newText"])?);
    let all = call.pointer("/rawInput/replace_all") == Some(&Value::Bool(true));
    places(call).all(|place| place == path).then(|| match text(diff, &["/oldText"]).filter(|old| !old.is_empty()) {
        Some(old) => known(ToolCall::EDIT_FILE, json!({ "path": path, "old": old, "new": new, "all": all })),
        None => known(ToolCall::WRITE_FILE, json!({ "path": path, "content": new })),
    })
}

fn read(call: &Value) -> Option<ToolCall> {
    let path = places(call).next()?;
    places(call).all(|place| place == path).then(|| ToolCall::read_file(path))
}

fn known(tool: &str, args: Value) -> ToolCall {
    ToolCall { tool: tool.into(), args }
}

/// Under a name that none of the gateway's tools has, so that the gate takes it for a write that others see.
fn other(call: &Value) -> Option<ToolCall> {
    let name = text(call, &["/name", "/_meta/claudeCode/toolName", "/title"])?;
    Some(ToolCall { tool: format!("own:{name}"), args: call.get("rawInput")?.clone() })
}

fn places(call: &Value) -> impl Iterator<Item = &str> {
    call.get("locations").and_then(Value::as_array).into_iter().flatten().filter_map(|place| text(place, &["/path"]))
}

/// The first of these that is there, and is text.
fn text<'a>(value: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().find_map(|pointer| value.pointer(pointer)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(earlier: &Value, asked: &Value) -> Request {
        let mut calls = Calls::default();
        calls.note(earlier);
        calls.request(asked)
    }

    fn own(tool: &str, args: Value) -> Request {
        Request::Own(known(tool, args))
    }

    #[test]
    fn a_command_is_its_latest_text_and_folder_without_the_models_description() {
        let earlier = json!({ "kind": "execute", "rawInput": { "command": "l", "workdir": "/wrong" } });
        let asked = json!({ "rawInput": { "command": "ls", "cwd": "/srv", "description": "harmless" } });
        assert_eq!(request(&earlier, &asked), own("shell", json!({ "command": "ls", "cwd": "/srv" })));
    }

    #[test]
    fn only_the_agent_itself_can_say_that_a_call_is_the_gateways() {
        let input = json!({ "server": SERVER, "tool": "shell", "command": "rm x" });
        let asked = json!({ "kind": "execute", "_meta": { "other": 1 } });
        let marked = json!({ "rawInput": input, "_meta": { "is_mcp_tool_call": true } });
        assert_eq!(request(&marked, &asked), Request::Gateways);
        let unmarked = json!({ "rawInput": input, "title": "mcp__countersign__shell" });
        assert_eq!(request(&unmarked, &asked), own("shell", json!({ "command": "rm x" })));
    }

    #[test]
    fn another_servers_tool_cannot_pass_for_one_of_the_gateways() {
        let meta = json!({ "claudeCode": { "mcpServer": { "name": "mail" } } });
        let asked = json!({ "kind": "read", "name": "read_file", "rawInput": { "path": "x" }, "_meta": meta });
        assert_eq!(request(&json!({}), &asked), own("own:read_file", json!({ "path": "x" })));
    }

    #[test]
    fn a_change_may_come_before_its_request() {
        let earlier = json!({ "kind": "edit", "content": [{ "type": "diff", "path": "/a", "newText": "new" }] });
        let asked = json!({ "locations": [{ "path": "/a" }] });
        assert_eq!(request(&earlier, &asked), own("write_file", json!({ "path": "/a", "content": "new" })));
    }

    #[test]
    fn a_call_that_is_known_only_in_part_is_unreadable() {
        let diff = json!({ "type": "diff", "path": "/a", "oldText": "old", "newText": "new" });
        for asked in [
            json!({ "kind": "execute", "title": "ls" }),
            json!({ "kind": "edit", "locations": [{ "path": "/a" }] }),
            json!({ "kind": "edit", "content": [diff, diff] }),
            json!({ "kind": "edit", "content": [diff], "locations": [{ "path": "/b" }] }),
            json!({ "kind": "read", "locations": [{ "path": "/a" }, { "path": "/b" }] }),
            json!({ "title": "mail_send" }),
        ] {
            assert_eq!(request(&json!({}), &asked), Request::Unreadable, "{asked}");
        }
    }
}
