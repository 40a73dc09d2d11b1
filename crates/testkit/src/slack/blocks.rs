//! Checks a message's text and blocks, and works out what people see.
//!
//! It knows rich text and buttons. Any other block is refused, since how it would look is not emulated.

use std::collections::HashSet;

use countersign_channel::render::utf16_len;
use serde_json::Value;

use super::api::{Call, Refusal};
use crate::{Look, Ping, SeenButton, Style};

const MOST_TEXT_BYTES: usize = 4000;
const MOST_BLOCKS: usize = 50;
const MOST_TEXT_IN_BLOCKS: usize = 12_000;
const MOST_BUTTONS: usize = 25;
const LONGEST_ID: usize = 255;
const LONGEST_LABEL: usize = 75;
const LONGEST_VALUE: usize = 2000;
const LONGEST_URL: usize = 3000;

pub(super) fn look(call: &Call, unfurls: bool) -> Result<Look, Refusal> {
    let (text, mut look) = (call.text("text").unwrap_or_default(), Look::default());
    if text.len() > MOST_TEXT_BYTES {
        return Err(Refusal::mistake("msg_too_long", format!("the text has {} bytes", text.len())));
    }
    match call.arguments.get("blocks") {
        Some(blocks) => draw(blocks, &mut look).map_err(|what| Refusal::mistake("invalid_blocks", what))?,
        None => look.text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
    }
    if look.text.trim().is_empty() {
        return Err(Refusal::mistake("no_text", "it shows nothing"));
    }
    if utf16_len(&look.text) > MOST_TEXT_IN_BLOCKS {
        return Err(Refusal::mistake("msg_blocks_too_long", "the blocks hold too much text"));
    }
    // With blocks the text is only the notification, and still pings.
    for token in text.split('<').skip(1).filter_map(|rest| rest.split_once('>')?.0.split('|').next()) {
        match token.split_at_checked(1) {
            Some(("@", user)) => look.pings.push(Ping::Person(user.into())),
            Some(("!", _)) => look.pings.push(Ping::Others(token.into())),
            _ => look.styled.push((Style::Link(token.into()), token.into())),
        }
    }
    if call.arguments["link_names"] == true || call.text("parse") == Some("full") {
        look.pings
            .extend(text.split_whitespace().filter(|word| word.starts_with('@')).map(|it| Ping::Others(it.into())));
    }
    if unfurls {
        let links =
            look.styled.iter().filter_map(|(style, _)| if let Style::Link(url) = style { Some(url) } else { None });
        look.previews = links.cloned().collect();
    }
    Ok(look)
}

fn draw(blocks: &Value, look: &mut Look) -> Result<(), String> {
    let mut ids = HashSet::new();
    for block in list(blocks, MOST_BLOCKS)? {
        if block.get("block_id").is_some() && !ids.insert(string(block, "block_id", LONGEST_ID)?) {
            return Err("two blocks have one id".into());
        }
        match block["type"].as_str() {
            Some("rich_text") => list(&block["elements"], usize::MAX)?.iter().try_for_each(|it| paragraph(it, look))?,
            Some("actions") => buttons(block, look)?,
            other => return Err(format!("the block {other:?} is not emulated")),
        }
    }
    look.text.truncate(look.text.trim_end_matches('\n').len());
    Ok(())
}

/// One section runs on from another. A quote or a code block has lines of its own.
fn paragraph(element: &Value, look: &mut Look) -> Result<(), String> {
    let mut text = String::new();
    for run in list(&element["elements"], usize::MAX)? {
        text.push_str(&inline(run, look)?);
    }
    match element["type"].as_str() {
        Some("rich_text_section") => {
            look.text.push_str(&text);
            return Ok(());
        }
        Some("rich_text_preformatted") => look.code.push(text.clone()),
        Some("rich_text_quote") => look.styled.push((Style::Quote, text.clone())),
        other => return Err(format!("the element {other:?} is not emulated")),
    }
    let is_at_line_start = look.text.is_empty() || look.text.ends_with('\n');
    look.text.extend([if is_at_line_start { "" } else { "\n" }, &text, "\n"]);
    Ok(())
}

fn inline(run: &Value, look: &mut Look) -> Result<String, String> {
    let text = match run["type"].as_str() {
        Some("text") => string(run, "text", usize::MAX)?,
        Some("link") => {
            let url = string(run, "url", LONGEST_URL)?;
            let label = run["text"].as_str().unwrap_or(url);
            look.styled.push((Style::Link(url.into()), label.into()));
            label
        }
        Some("user") => {
            let user = string(run, "user_id", LONGEST_ID)?;
            look.pings.push(Ping::Person(user.into()));
            user
        }
        Some(crowd @ ("broadcast" | "usergroup")) => {
            look.pings.push(Ping::Others(run.to_string()));
            crowd
        }
        other => return Err(format!("the run {other:?} is not emulated")),
    };
    let styles = [("bold", Style::Bold), ("italic", Style::Italic), ("strike", Style::Strike), ("code", Style::Code)];
    let set = styles.into_iter().filter(|(name, _)| run["style"][name] == true);
    look.styled.extend(set.map(|(_, style)| (style, text.into())));
    Ok(text.into())
}

fn buttons(block: &Value, look: &mut Look) -> Result<(), String> {
    let mut ids = HashSet::new();
    for button in list(&block["elements"], MOST_BUTTONS)? {
        if button["type"] != "button" || button["text"]["type"] != "plain_text" {
            return Err(format!("this is not a button: {button}"));
        }
        if !ids.insert(string(button, "action_id", LONGEST_ID)?) {
            return Err("two buttons have one id".into());
        }
        let (label, value) = (string(&button["text"], "text", LONGEST_LABEL)?, string(button, "value", LONGEST_VALUE)?);
        look.buttons.push(SeenButton { label: label.into(), payload: value.into() });
    }
    Ok(())
}

fn list(value: &Value, most: usize) -> Result<&[Value], String> {
    let items = value.as_array().filter(|items| (1..=most).contains(&items.len()));
    items.map(Vec::as_slice).ok_or_else(|| format!("expected from 1 to {most} items: {value}"))
}

fn string<'a>(object: &'a Value, field: &str, longest: usize) -> Result<&'a str, String> {
    let text = object[field].as_str().filter(|text| (1..=longest).contains(&utf16_len(text)));
    text.ok_or_else(|| format!("`{field}` must have from 1 to {longest} characters: {object}"))
}
