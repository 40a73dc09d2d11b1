//! An app's tools: their names here, and what a call to one amounts to.

use std::collections::BTreeMap;

use countersign_types::{Access, Action, Described, Effect, ToolCall, ToolSpec, Touch};
use rmcp::model::Tool;
use serde_json::{Map, Value};

use super::{AppSettings, Server};
use crate::{
    ToolError, arguments, files,
    layout::View,
    paths::{self, Resolved},
};

const DESCRIPTION_CHARS: usize = 1024;
const SCHEMA_BYTES: usize = 64 << 10;
const MOST_TOOLS: usize = 256;

/// By the names that agents use.
pub(super) type Catalog = BTreeMap<String, AppTool>;

#[derive(Debug)]
pub(super) struct AppTool {
    pub(super) spec: ToolSpec,
    /// What the app calls it.
    pub(super) own_name: String,
    effect: Effect,
    approve_on: Option<String>,
    outbound: bool,
    /// The app runs on this machine, so its paths are this machine's.
    is_local: bool,
}

pub(super) fn catalog(app: &AppSettings, listed: &[Tool]) -> Catalog {
    for name in app.tools.keys().filter(|name| listed.iter().all(|tool| tool.name != **name)) {
        tracing::warn!(app = app.name, tool = name, "the configuration classifies a tool that the app does not have");
    }
    let usable = listed.iter().map(|tool| AppTool::new(app, tool));
    // Every agent with the app is given that name, whatever else it is denied.
    let usable = usable.filter(|tool| app.connect_tool().as_ref() != Some(&tool.spec.name));
    let usable = usable.filter(|tool| tool.spec.schema.to_string().len() <= SCHEMA_BYTES).take(MOST_TOOLS);
    let catalog: Catalog = usable.map(|tool| (tool.spec.name.clone(), tool)).collect();
    if catalog.len() < listed.len() {
        tracing::warn!(app = app.name, "some tools were left out for being too many, too large or of one name");
    }
    catalog
}

impl AppTool {
    fn new(app: &AppSettings, tool: &Tool) -> Self {
        let class = app.class(&tool.name);
        let is_hinted = tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
        let description = tool.description.as_deref().unwrap_or(&tool.name).chars().take(DESCRIPTION_CHARS).collect();
        Self {
            spec: ToolSpec::fitted(&(app.prefix() + &tool.name), description, (*tool.input_schema).clone()),
            own_name: tool.name.to_string(),
            effect: class.effect.unwrap_or(if app.trust_hints && is_hinted { Effect::Read } else { Effect::Visible }),
            approve_on: class.approve_on,
            outbound: class.outbound.unwrap_or_default(),
            is_local: matches!(app.server, Server::Command { .. }),
        }
    }

    pub(super) fn describe(&self, view: View<'_>, call: &ToolCall) -> Result<Described, ToolError> {
        let mut args = object(&call.args)?;
        let access = if self.effect == Effect::Read { Access::Read } else { Access::Write };
        let (mut paths, mut touches) = (Vec::new(), Vec::new());
        for named in self.paths_in(&mut args)? {
            let path = view.layout.locate(named).path;
            touches.push(Touch { access, zone: files::zone_of(view, &path, access) });
            if self.is_local {
                *named = paths::text_of(&path)?;
            }
            paths.push(named.clone());
        }
        if paths.iter().any(|path| path.contains(char::is_control)) {
            return Err(ToolError::PathNotText);
        }
        // With no path to go by, the whole call is what gets approved. So it is for what others will see.
        let action = match call.tool.clone() {
            tool if paths.is_empty() || self.effect == Effect::Visible => Action::other(tool, args.into()),
            tool => Action::Paths { tool, paths },
        };
        Ok(Described { touches, outbound: self.outbound, ..Described::new(action, self.effect) })
    }

    /// The call's arguments with the very paths that were approved, so that the app cannot read a name another way.
    pub(super) fn with_paths(&self, args: &Value, approved: &[String]) -> Result<Map<String, Value>, ToolError> {
        let mut args = object(args)?;
        let named = self.paths_in(&mut args)?;
        let has_moved = |path: &String| self.is_local && Resolved::of(path.as_ref()).path.as_os_str() != &**path;
        if named.len() != approved.len() || approved.iter().any(has_moved) {
            return Err(ToolError::Changed);
        }
        named.into_iter().zip(approved).for_each(|(named, path)| named.clone_from(path));
        Ok(args)
    }

    fn paths_in<'a>(&self, args: &'a mut Map<String, Value>) -> Result<Vec<&'a mut String>, ToolError> {
        let values = match self.approve_on.as_ref().and_then(|key| args.get_mut(key)) {
            None | Some(Value::Null) => &mut [],
            Some(Value::Array(values)) => values.as_mut_slice(),
            Some(value) => std::slice::from_mut(value),
        };
        let path = |value: &'a mut Value| match value {
            Value::String(path) if arguments::is_usable(path) => Ok(path),
            _ => Err(ToolError::Arguments("its path, or each in its list of paths, as text that is not empty")),
        };
        values.iter_mut().map(path).collect()
    }
}

pub(super) fn object(args: &Value) -> Result<Map<String, Value>, ToolError> {
    arguments::read(args, "a JSON object", |_| true).map(Option::unwrap_or_default)
}
