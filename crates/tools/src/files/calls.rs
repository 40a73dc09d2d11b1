//! From a file tool's call to its action.

use countersign_types::{Access, Action, Change, Described, Effect, ToolCall, Touch, Zone};
use serde::Deserialize;
use serde_json::Value;

use super::{is_own, zone_of};
use crate::{
    ToolError,
    arguments::{self, is_usable},
    layout::View,
    paths::{self, Resolved},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadArgs<'a> {
    path: &'a str,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WriteArgs<'a> {
    path: &'a str,
    content: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditArgs<'a> {
    path: &'a str,
    old: String,
    new: String,
    all: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ListArgs<'a> {
    #[serde(borrow)]
    path: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchArgs<'a> {
    pattern: String,
    #[serde(borrow)]
    path: Option<&'a str>,
}

/// No system opens a longer path.
const PATH_BYTES: usize = 4096;

/// It reads no file, so its answer tells nothing about one that the gate goes on to refuse.
pub(crate) fn describe(view: View<'_>, start: &Resolved, call: &ToolCall) -> Result<Described, ToolError> {
    let (args, describer) = (&call.args, Describer { view, start });
    match call.tool.as_str() {
        ToolCall::READ_FILE => {
            let usage = "a path and, if wanted, a start_line and an end_line, counted from 1 and in that order";
            let range = |args: &ReadArgs| (args.start_line.unwrap_or(1), args.end_line.unwrap_or(usize::MAX));
            let args = arguments::read(args, usage, |args| (1..=range(args).1).contains(&range(args).0))?;
            let lines = args.start_line.or(args.end_line).map(|_| range(&args));
            describer.at(args.path, Access::Read, |path| Action::Read { path, lines })
        }
        ToolCall::WRITE_FILE => {
            let WriteArgs { path, content } = arguments::read(args, "a path and its content, both as text", |_| true)?;
            describer.at(path, Access::Write, |path| Action::Edit { path, change: Change::Content(content) })
        }
        ToolCall::EDIT_FILE => {
            let usage = "a path, the old text, which is not empty, the new text and, if wanted, all as true or false";
            let EditArgs { path, old, new, all } =
                arguments::read(args, usage, |args: &EditArgs| !args.old.is_empty())?;
            let change = Change::Replace { old, new, all: all.unwrap_or_default() };
            describer.at(path, Access::Write, |path| Action::Edit { path, change })
        }
        ToolCall::LIST_FILES => {
            let ListArgs { path } = match args {
                Value::Null => ListArgs::default(),
                args => arguments::read(args, "a path, or nothing", |_| true)?,
            };
            describer.at(or_here(path), Access::Read, |path| Action::List { path })
        }
        ToolCall::SEARCH_FILES => {
            let usage = "a pattern, which is not empty, and, if wanted, a path";
            let SearchArgs { pattern, path } =
                arguments::read(args, usage, |args: &SearchArgs| !args.pattern.is_empty())?;
            describer.at(or_here(path), Access::Read, |path| Action::Search { path, pattern })
        }
        _ => Err(ToolError::UnknownTool),
    }
}

fn or_here(path: Option<&str>) -> &str {
    path.filter(|path| !path.is_empty()).unwrap_or(".")
}

struct Describer<'a> {
    view: View<'a>,
    start: &'a Resolved,
}

impl Describer<'_> {
    fn at(&self, named: &str, access: Access, action: impl FnOnce(String) -> Action) -> Result<Described, ToolError> {
        if !is_usable(named) || named.len() > PATH_BYTES {
            return Err(ToolError::Arguments("a path of 1 to 4096 bytes, with no NUL in it"));
        }
        let path = self.start.join(self.view.layout.expand_tilde(named).as_ref()).path;
        let zone = zone_of(self.view, &path, access);
        let effect = match (access, zone) {
            (Access::Read, _) => Effect::Read,
            (Access::Write, Zone::Attachments) => return Err(ToolError::OffLimits),
            (Access::Write, Zone::Notes) => Effect::Own,
            (Access::Write, _) if is_own(self.view, &path, zone) => Effect::Own,
            (Access::Write, _) => Effect::Open,
        };
        let touches = vec![Touch { access, zone }];
        Ok(Described { touches, ..Described::new(action(paths::text_of(&path)?), effect) })
    }
}
