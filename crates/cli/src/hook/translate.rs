//! From a host's call to the one that the gate judges.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use countersign_types::ToolCall;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    hosts::{Argument, Counterpart, Host},
    patch,
};

/// What every host sends its hook.
#[derive(Deserialize)]
pub(super) struct Event {
    #[serde(rename = "hook_event_name")]
    name: String,
    cwd: PathBuf,
    tool_name: String,
    tool_input: Map<String, Value>,
}

impl Event {
    /// `None` if it touches nothing.
    pub(super) fn into_call(self, host: Host) -> anyhow::Result<Option<ToolCall>> {
        let Self { name, cwd, tool_name, tool_input: mut input } = self;
        ensure!(name == host.event(), "this hook is for {}, and was run for {name:?}", host.event());
        ensure!(cwd.is_absolute(), "the hook's input has a `cwd` that is not absolute");
        if host.idle_tools().contains(&tool_name.as_str()) {
            return Ok(None);
        }
        if host == Host::Gemini {
            // Any of its tools takes this, to be run after the one before.
            input.remove("wait_for_previous");
            if tool_name == "grep_search"
                && input.get("fixed_strings") == Some(&Value::Bool(true))
                && let Some(Value::String(pattern)) = input.get_mut("pattern")
            {
                *pattern = regex::escape(pattern);
            }
        }
        if let Some(counterpart) = host.counterparts().iter().find(|known| known.theirs == tool_name) {
            return translate(counterpart, input, &cwd).map(Some);
        }
        let patch =
            input.get("command").filter(|_| host == Host::Codex && tool_name == "apply_patch" && input.len() == 1);
        let edit = patch.and_then(|patch| patch::as_call(patch.as_str()?, &cwd));
        Ok(Some(edit.unwrap_or_else(|| ToolCall { tool: tool_name, args: json!({ "cwd": cwd, "input": input }) })))
    }
}

/// Whatever is not known to be inert goes along as `extra`, which the sponsor then has to confirm.
fn translate(counterpart: &Counterpart, input: Map<String, Value>, cwd: &Path) -> anyhow::Result<ToolCall> {
    let (mut args, mut extra) = (Map::new(), Map::new());
    if counterpart.ours == ToolCall::SHELL {
        args.insert("cwd".into(), json!(cwd));
    }
    for (theirs, argument) in counterpart.arguments {
        match argument {
            Argument::Folder(ours) => drop(args.insert((*ours).into(), json!(cwd))),
            Argument::File => ensure!(input.contains_key(*theirs), "the call has no `{theirs}`"),
            _ => {}
        }
    }
    for (key, value) in
        input.into_iter().filter(|(key, value)| !value.is_null() && !counterpart.inert.contains(&&**key))
    {
        let path = || value.as_str().map(|path| absolute(path, cwd)).with_context(|| format!("`{key}` is not text"));
        match counterpart.arguments.iter().find(|(theirs, _)| *theirs == key).map(|(_, argument)| *argument) {
            Some(Argument::Plain(ours)) => args.insert(ours.into(), value),
            Some(Argument::File) => args.insert("path".into(), path()?),
            Some(Argument::Folder(ours)) => args.insert(ours.into(), path()?),
            Some(Argument::Glob) if value.as_str().is_some_and(stays_inside) => None,
            Some(Argument::Switch) if value == false => None,
            _ => extra.insert(key, value),
        };
    }
    if !extra.is_empty() {
        args.insert("extra".into(), extra.into());
    }
    // Replacing nothing is how the hosts create a file.
    if args.get("old").is_some_and(|old| old == "") {
        let content = args.remove("new").unwrap_or_default();
        args.retain(|key, _| key != "old" && key != "all");
        args.insert("content".into(), content);
        return Ok(ToolCall { tool: ToolCall::WRITE_FILE.into(), args: args.into() });
    }
    Ok(ToolCall { tool: counterpart.ours.into(), args: args.into() })
}

/// The hosts take `~` for the home folder of whoever runs them, which need not be the gateway's.
fn absolute(path: &str, cwd: &Path) -> Value {
    let at_home = Path::new(path).strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    at_home.unwrap_or_else(|| cwd.join(path)).components().collect::<PathBuf>().to_string_lossy().into()
}

fn stays_inside(glob: &str) -> bool {
    let climbs = glob.replace(['{', '}', '[', ']', '\\'], "").contains("..");
    !climbs && glob.split(['{', ',', '(', '|']).all(|choice| !choice.trim_start().starts_with(['/', '~']))
}
