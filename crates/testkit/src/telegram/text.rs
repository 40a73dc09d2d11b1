//! What the server and its clients do to text. Entities count in UTF-16 units.

use std::ops::Range;

use countersign_types::UserId;
use serde_json::{Value, json};

use super::api::Refusal;
use crate::{Look, Ping, Style};

const MOST_CHARS: usize = 4096;
const MOST_RAW_BYTES: usize = 32_768;
/// Any more are dropped in silence.
const MOST_ENTITIES: usize = 100;

/// A text and its entities.
pub(super) type Formatted = (String, Vec<Value>);

pub(super) fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Puts words into a `Message`, as its caption if it has a file.
pub(super) fn write(message: &mut Value, (text, entities): Formatted) {
    let keys = if message.get("document").is_some() { ["caption", "caption_entities"] } else { ["text", "entities"] };
    let fields = message.as_object_mut().unwrap();
    fields.retain(|key, _| !keys.contains(&key.as_str()));
    fields.extend((!text.is_empty()).then(|| (keys[0].into(), text.into())));
    fields.extend((!entities.is_empty()).then(|| (keys[1].into(), entities.into())));
}

/// What a client makes of typed text: a pair of backticks becomes a `code` entity.
pub(super) fn typed(keys: &str) -> Formatted {
    let (mut text, mut entities, mut rest) = (String::new(), Vec::new(), keys.trim());
    while let Some((before, (code, after))) = rest.split_once('`').and_then(|(a, b)| Some((a, b.split_once('`')?))) {
        text.push_str(before);
        entities.extend((!code.is_empty()).then(|| entity("code", units(&text)..units(&text) + units(code))));
        text.push_str(code);
        rest = after;
    }
    text.push_str(rest);
    with_spotted(text, entities)
}

/// Checks a bot's text, and rewrites it as the server does.
pub(super) fn accept(raw: &str, given: &[Value]) -> Result<Formatted, Refusal> {
    // Where each unit of the raw text ends up. The middle of a character is nowhere.
    let (mut text, mut landing, mut length) = (String::new(), Vec::new(), 0);
    let first_entity = given.iter().map(|given| span(given).start).min().unwrap_or(usize::MAX);
    for c in raw.chars() {
        let kept = rewritten(c).filter(|c| length > 0 || !matches!(c, ' ' | '\n') || landing.len() >= first_entity);
        landing.extend([Some(length), None].into_iter().take(c.len_utf16()));
        length += kept.map_or(0, char::len_utf16);
        text.extend(kept);
    }
    landing.push(Some(length));
    text.truncate(text.trim_end_matches([' ', '\n']).len());
    if text.trim().is_empty() {
        return Err(Refusal::mistake("message text is empty"));
    }
    if raw.len() > MOST_RAW_BYTES || text.chars().count() > MOST_CHARS {
        return Err(Refusal::mistake("message is too long"));
    }
    let length = units(&text);
    let mut entities = Vec::new();
    for given in given.iter().take(MOST_ENTITIES) {
        let land = |at: usize| Some((*landing.get(at)?)?.min(length));
        let (Some(start), Some(end)) = (land(span(given).start), land(span(given).end)) else {
            return Err(Refusal::mistake("can't parse entities: one is outside the text or splits a UTF-16 symbol"));
        };
        if given["type"] == "text_link" && given["url"].as_str().is_none_or(|url| url::Url::parse(url).is_err()) {
            return Err(Refusal::mistake("can't parse entities: wrong HTTP URL"));
        }
        let mut entity = given.clone();
        (entity["offset"], entity["length"]) = (start.into(), (end - start).into());
        entities.extend((start < end).then_some(entity));
    }
    Ok(with_spotted(text, entities))
}

fn rewritten(c: char) -> Option<char> {
    match c {
        '\r' | '\u{2028}'..='\u{202E}' | '\u{30A}' | '\u{333}' | '\u{33F}' => None,
        '\0'..='\t' | '\u{B}'..='\u{1F}' => Some(' '),
        _ => Some(c),
    }
}

/// Adds the mentions, commands, tags and addresses that the server finds by itself, outside code.
fn with_spotted(text: String, mut entities: Vec<Value>) -> Formatted {
    let dead: Vec<_> = entities.iter().filter(|it| it["type"] == "code" || it["type"] == "pre").map(span).collect();
    let (mut unit, mut free_from, mut previous) = (0, 0, ' ');
    for (at, c) in text.char_indices() {
        let starts_word = at >= free_from && !previous.is_alphanumeric() && previous != '_';
        if let Some((kind, found)) = starts_word.then(|| spot(text.split_at(at).1, previous)).flatten() {
            let live = unit..unit + units(found);
            free_from = at + found.len();
            if dead.iter().all(|dead| dead.end <= live.start || live.end <= dead.start) {
                entities.push(entity(kind, live));
            }
        }
        (unit, previous) = (unit + c.len_utf16(), c);
    }
    entities.sort_by_key(|entity| span(entity).start);
    (text, entities)
}

/// The entity that `rest` starts with, if any.
fn spot(rest: &str, previous: char) -> Option<(&'static str, &str)> {
    let name =
        |from: usize| rest.bytes().skip(from).take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let (kind, len) = match rest.as_bytes() {
        [b'@', ..] if (3..=32).contains(&name(1)) => ("mention", 1 + name(1)),
        [b'#', ..] if name(1) > 0 => ("hashtag", 1 + name(1)),
        [b'/', ..] if name(1) > 0 && !"/<>".contains(previous) => {
            let command = 1 + name(1);
            let names_bot = rest.as_bytes().get(command) == Some(&b'@') && name(command + 1) >= 3;
            ("bot_command", if names_bot { command + 1 + name(command + 1) } else { command })
        }
        _ if rest.starts_with("https://") || rest.starts_with("http://") => {
            ("url", rest.find(char::is_whitespace).unwrap_or(rest.len()))
        }
        _ => return None,
    };
    Some((kind, rest.split_at(len).0))
}

/// What people see of an accepted text. Only the first address is previewed.
pub(super) fn look(text: &str, entities: &[Value], previews: bool) -> Look {
    let mut look = Look { text: text.into(), ..Look::default() };
    let encoded: Vec<_> = text.encode_utf16().collect();
    for entity in entities {
        let words = String::from_utf16(&encoded[span(entity)]).unwrap();
        let address = entity["url"].as_str().unwrap_or(&words).to_owned();
        match (entity["type"].as_str().unwrap_or_default(), address.strip_prefix("tg://user?id=")) {
            ("pre", _) => look.code.push(words),
            ("mention", _) => look.pings.push(Ping::Others(words)),
            ("text_mention", _) => look.pings.push(Ping::Person(UserId::new(&entity["user"]["id"]))),
            ("text_link", Some(user)) => look.pings.push(Ping::Person(user.into())),
            ("text_link" | "url", _) => {
                look.previews.extend((previews && look.previews.is_empty()).then(|| address.clone()));
                look.styled.push((Style::Link(address), words));
            }
            (kind, _) => look.styled.extend(style(kind).map(|style| (style, words))),
        }
    }
    look
}

fn style(kind: &str) -> Option<Style> {
    match kind {
        "bold" => Some(Style::Bold),
        "italic" => Some(Style::Italic),
        "strikethrough" => Some(Style::Strike),
        "code" => Some(Style::Code),
        "blockquote" | "expandable_blockquote" => Some(Style::Quote),
        _ => None,
    }
}

fn entity(kind: &str, span: Range<usize>) -> Value {
    json!({"type": kind, "offset": span.start, "length": span.len()})
}

/// One with a missing or negative number is outside every text.
fn span(entity: &Value) -> Range<usize> {
    let number = |key| entity[key].as_u64().map_or(usize::MAX, |number| number.try_into().unwrap());
    number("offset")..number("offset").saturating_add(number("length"))
}
