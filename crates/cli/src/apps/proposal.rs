//! A first guess at what an app's tools do, written as configuration for an admin to read and keep.

use std::{collections::HashMap, fmt::Write};

use countersign_gateway::Secrets;
use countersign_tools::{AppSettings, ToolClass};
use countersign_types::{Effect, unicode::one_line};
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::presets;

const DESCRIPTION_CHARS: usize = 110;
const READING: &str = "count describe find get list lookup read search show status view";
const SENDING: &str = "comment forward invite post publish push reply send share submit upload";
const ACTING: &str = "add and apply approve archive buy call cancel clear click close copy create delete deploy drop \
                      edit eval exec execute import insert install kill manage mark merge modify move or pay put \
                      remove rename replace reset restart run save set sql start stop sync then update write";

/// One table to a tool, because TOML lets those follow anything that the file already says about the app.
pub(super) fn propose(app: &AppSettings, mut tools: Vec<Tool>, secrets: &Secrets) -> String {
    tools.sort_by(|one, other| one.name.cmp(&other.name));
    tools.dedup_by(|one, other| one.name == other.name);
    let (listed, nearest) = (tools.len(), nearest_preset(&tools));
    tools.retain(|tool| !app.tools.contains_key(&*tool.name) && !app.preset.contains_key(&*tool.name));
    let mut toml = format!("# Tools of {}: {listed}, of which not yet classified: {}.", app.name, tools.len());
    if !tools.is_empty() {
        toml.push_str("\n# Read each entry before you add it to the file: an app can say anything of itself.");
    }
    let scrubbed = |text: &str| {
        let mut text = text.to_owned();
        secrets.scrub(&mut text);
        text
    };
    for tool in &tools {
        let known = nearest.as_ref().and_then(|(name, classes)| Some((name, classes.get(&*tool.name)?)));
        let (class, basis) = match known {
            Some((name, class)) if class.effect != Some(Effect::Read) || hint(tool) != Some(false) => {
                (class.clone(), format!(r#"as in preset = "{name}""#))
            }
            _ => guess(tool),
        };
        let description = one_line(&scrubbed(tool.description.as_deref().unwrap_or_default()), DESCRIPTION_CHARS);
        let lines = [
            Some(format!("\n[apps.{}.tools.{}]", app.name, key(&scrubbed(&tool.name)))),
            (!description.is_empty()).then(|| format!("# The app says: {description}")),
            class.effect.map(|effect| format!("effect = {} # {basis}", json!(effect))),
            class.approve_on.map(|argument| format!("approve_on = {}", json!(argument))),
            (class.outbound == Some(true)).then(|| "outbound = true".into()),
        ];
        toml.extend(lines.into_iter().flatten().flat_map(|line| ["\n".into(), line]));
    }
    toml
}

/// The preset that knows most of these tools, if it knows over half. A few common names prove nothing.
fn nearest_preset(tools: &[Tool]) -> Option<(&'static str, HashMap<String, ToolClass>)> {
    let known = |classes: &HashMap<_, _>| tools.iter().filter(|tool| classes.contains_key(&*tool.name)).count();
    let all = presets::all().iter().map(|(name, preset)| (name.as_str(), preset.classes()));
    all.max_by_key(|(_, classes)| known(classes)).filter(|(_, classes)| 2 * known(classes) > tools.len())
}

fn hint(tool: &Tool) -> Option<bool> {
    let hints = tool.annotations.as_ref()?;
    hints.read_only_hint.or(hints.destructive_hint.filter(|&destroys| destroys).map(|_| false))
}

fn guess(tool: &Tool) -> (ToolClass, String) {
    let name = words(&tool.name);
    let is_among = |word: &String, list: &str| list.split(' ').any(|listed| listed == word);
    let says = |list| name.iter().any(|word| is_among(word, list));
    // Further on it is likely a noun, as in `update_contact_list`.
    let reads = name.iter().take(2).any(|word| is_among(word, READING));
    let mut arguments = tool.input_schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let takes_address = arguments.any(|(argument, _)| words(argument).iter().any(|word| is_among(word, "url urls")));
    let (effect, basis) = match hint(tool) {
        Some(false) => (Effect::Visible, "the app says that it writes"),
        _ if says(SENDING) || says(ACTING) => (Effect::Visible, "by its name, it may write"),
        None if !reads => (Effect::Visible, "nothing says what it does"),
        _ if takes_address => (Effect::Open, "it seems to read, but from any address"),
        Some(true) => (Effect::Read, "the app says that it only reads"),
        None => (Effect::Read, "by its name alone"),
    };
    let outbound = Some(says(SENDING) || takes_address);
    (ToolClass { effect: Some(effect), approve_on: None, outbound }, basis.into())
}

/// The words of `list_files`, `list-files` or `listFiles`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' ').into_iter().chain([c]));
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// In plain ASCII, so that it can neither end the key nor drive a terminal.
fn key(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return name.into();
    }
    let escaped = name.chars().fold(String::new(), |mut text, c| {
        match c {
            ' '..='~' if !r#""\"#.contains(c) => text.push(c),
            _ => drop(write!(text, "\\U{:08X}", u32::from(c))),
        }
        text
    });
    format!(r#""{escaped}""#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_is_a_read_only_if_nothing_speaks_against_it() {
        for (name, read_only, arguments, expected) in [
            ("listPages", None, json!({}), Effect::Read),
            ("wiki_search", None, json!({}), Effect::Read),
            ("weather", Some(true), json!({}), Effect::Read),
            ("get_page", Some(true), json!({ "pageUrl": {} }), Effect::Open),
            ("get_page", Some(false), json!({}), Effect::Visible),
            ("get_or_create_page", None, json!({}), Effect::Visible),
            ("deleteAll", Some(true), json!({}), Effect::Visible),
            ("purge_contact_list", None, json!({}), Effect::Visible),
            ("query", None, json!({}), Effect::Visible),
        ] {
            let (schema, hints) = (json!({ "properties": arguments }), json!({ "readOnlyHint": read_only }));
            let tool = serde_json::from_value(json!({ "name": name, "inputSchema": schema, "annotations": hints }));
            assert_eq!(guess(&tool.unwrap()).0.effect, Some(expected), "{name}");
        }
    }

    #[test]
    fn any_name_is_one_key_in_plain_text() {
        for name in ["", "a.b", "x\"]\n[agents.evil]", "\\", "\u{1b}[2J\u{7f}\u{202E}", "été😀"] {
            let written = key(name);
            assert!(written.chars().all(|c| (' '..='~').contains(&c)), "{written}");
            let read: HashMap<String, u8> = toml::from_str(&format!("{written} = 1")).unwrap();
            assert_eq!(read, [(name.into(), 1)].into());
        }
    }
}
