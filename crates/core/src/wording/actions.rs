//! An action as a card shows it: all of it, as a person would read it, and such that no other action looks the same.

use countersign_types::{Action, Change, Field, Identity, Script, Text, ToolCall, Verbatim};
use serde_json::Value;
use similar::{Algorithm, ChangeTag, utils::diff_slices};

use super::{joined, notice, someone};
use crate::{people::Person, questions::Proposal};

/// A longer value gets a block of its own.
const INLINE_CHARS: usize = 80;
/// A call with more values than this is shown as JSON, which can be attached as one file.
const MOST_VALUES: usize = 24;
/// Comparing takes time by the square of this. A longer edit is shown as all of the old text and then all of the new.
const MOST_LINES_COMPARED: usize = 500;

/// The part of a card that shows what would run.
pub(super) struct Body {
    pub(super) fields: Vec<Field>,
    pub(super) blocks: Vec<Verbatim>,
}

pub(super) fn body(proposal: &Proposal) -> Body {
    let blocks = match &proposal.action {
        Action::Shell { command, folder, scripts } => {
            let sandbox = proposal.sandbox.as_ref().map(|sandbox| format!(" (sandbox: {sandbox})")).unwrap_or_default();
            let command = block(notice("Command, in ").code(folder).plain(sandbox), command);
            std::iter::once(command).chain(scripts.iter().map(script)).collect()
        }
        Action::Read { path, .. } => vec![block("File to read", path)],
        Action::List { path } => vec![block("Folder to list", path)],
        Action::Search { path, pattern } => vec![block("Search in", path), block("For", pattern)],
        Action::Edit { path, change } => edit(path, change),
        action @ Action::Paths { tool, .. } => {
            let label = notice("Call to ").code(tool).plain(", with any other arguments, on");
            vec![block(label, &action.quote())]
        }
        Action::Other { tool, arguments } => match serde_json::from_str::<Value>(arguments) {
            Ok(args) if tool == ToolCall::SEND_MESSAGE && !proposal.runs_outside => {
                vec![block("Message", args.get("text").and_then(Value::as_str).unwrap_or(arguments))]
            }
            args => match args.ok().and_then(|args| call(tool, &args)) {
                Some(Body { fields, blocks }) => {
                    return Body { fields: [fields, proposal.facts.clone()].concat(), blocks };
                }
                None => vec![block(notice("Call to ").code(tool), arguments)],
            },
        },
    };
    Body { fields: proposal.facts.clone(), blocks }
}

/// Whom a message is for. An id that is nobody's is taken for a room's.
pub(crate) fn recipient(to: &Identity, person: Option<&Person>) -> Field {
    let value = match person {
        Some(person) => someone(&person.name, to).plain(", in their direct chat."),
        None => notice("the room ").code(to.to_string()).plain(". No person known here has that id."),
    };
    Field { label: "To".into(), value }
}

fn block(label: impl Into<Text>, text: &str) -> Verbatim {
    Verbatim { label: label.into(), text: text.into() }
}

/// The names are the agent's words, so they are set as code, where they cannot pass for the card's own labels.
fn call(tool: &str, args: &Value) -> Option<Body> {
    let mut values = Vec::new();
    for (name, value) in args.as_object()? {
        gather(&[name], value, &mut values)?;
    }
    let mut list = Text::default().code(tool).plain(if values.is_empty() { ", with no arguments" } else { "" });
    let mut blocks = Vec::new();
    for (names, text) in values {
        let name = joined(names.into_iter().map(|name| Text::default().code(name)), " › ");
        if is_short(&text) {
            list = list.plain("\n• ").then(name).plain(": ").code(text);
        } else {
            blocks.push(Verbatim { label: notice("• ").then(name), text });
        }
    }
    Some(Body { fields: vec![Field { label: "Call to".into(), value: list }], blocks })
}

/// Adds each value under the names that lead to it. Gives up if they are too many, or a name is too long.
fn gather<'a>(names: &[&'a str], value: &'a Value, values: &mut Vec<(Vec<&'a str>, String)>) -> Option<()> {
    if values.len() == MOST_VALUES || !is_short(&names.join(" ")) {
        return None;
    }
    let text = match value {
        Value::Object(inner) if !inner.is_empty() => {
            return inner.iter().try_for_each(|(name, value)| gather(&[names, &[name]].concat(), value, values));
        }
        // Text that could be taken for a number, a list or the like keeps its quotes.
        Value::String(text) if serde_json::from_str::<Value>(text).is_err() => text.clone(),
        other => other.to_string(),
    };
    values.push((names.into(), text));
    Some(())
}

fn is_short(text: &str) -> bool {
    !text.contains('\n') && text.chars().nth(INLINE_CHARS).is_none()
}

fn edit(path: &str, change: &Change) -> Vec<Verbatim> {
    match change {
        Change::Content(content) if content.is_empty() => {
            vec![block("File to create or overwrite, with nothing in it", path)]
        }
        Change::Content(content) => {
            vec![block("File to create or overwrite", path), block("Its whole content", content)]
        }
        Change::Replace { old, new, all } => {
            let label = if *all { "The change, wherever the old text occurs" } else { "The change" };
            vec![block("File to change", path), block(label, &diff(old, new))]
        }
    }
}

/// Every line of both texts. Those that stay have a mark too, since a leading space is easily lost.
fn diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.split('\n').filter(|_| !text.is_empty()).collect::<Vec<_>>());
    let stretches = if old.len() + new.len() > MOST_LINES_COMPARED {
        vec![(ChangeTag::Delete, &old[..]), (ChangeTag::Insert, &new[..])]
    } else {
        diff_slices(Algorithm::Myers, &old, &new)
    };
    let marked = stretches.into_iter().flat_map(|(change, lines)| {
        let mark = match change {
            ChangeTag::Equal => "·",
            ChangeTag::Delete => "-",
            ChangeTag::Insert => "+",
        };
        lines.iter().map(move |line| if line.is_empty() { mark.into() } else { format!("{mark} {line}") })
    });
    marked.collect::<Vec<_>>().join("\n")
}

fn script(Script { path, digest, text }: &Script) -> Verbatim {
    let (label, text) = match (text, digest) {
        (Some(text), _) if text.is_empty() => (notice("It runs this file, which is empty"), path.clone()),
        (Some(text), _) => (notice("It runs ").code(path), text.clone()),
        (None, Some(digest)) => {
            (notice("It runs ").code(path).plain(", which is not text. Its SHA-256"), digest.to_string())
        }
        (None, None) => (notice("It runs this file, which does not exist yet"), path.clone()),
    };
    Verbatim { label, text }
}
