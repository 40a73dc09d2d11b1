//! Messages for tests to send, and a way to read them back.

use countersign_channel::render::CONTINUED;
use countersign_types::{Button, Card, Content, Field, Outgoing, Text, Tone, Verbatim};

use crate::Seen;

pub fn button(label: &str, text: &str) -> Button {
    Button { label: label.into(), text: text.into(), tone: Tone::Neutral }
}

/// A card with three buttons, whose id is `k7mq`.
pub fn open_card(asker: &str, action: &str) -> Outgoing {
    let footer = Text::from("Answer ").code("#k7mq approve").plain(" or ").code("#k7mq no").plain(".");
    card(asker, action, footer).with_buttons([
        Button { tone: Tone::Primary, ..button("Approve once", "#k7mq approve") },
        button("Always allow", "#k7mq always"),
        Button { tone: Tone::Danger, ..button("Deny", "#k7mq no") },
    ])
}

/// The same card, once it says `Approved by` someone.
pub fn closed_card(asker: &str, action: &str) -> Outgoing {
    card(asker, action, Text::from("Approved by ").foreign(asker))
}

fn card(asker: &str, action: &str, footer: Text) -> Outgoing {
    let fields = vec![Field { label: "From".into(), value: Text::default().foreign(asker) }];
    let blocks = vec![Verbatim { label: "Command".into(), text: action.into() }];
    Content::Card(Card { title: "Permission needed".into(), fields, blocks, footer }).into()
}

/// The action as a careful sponsor would read it from a card's pieces: the attached file if there is one, and
/// otherwise the code blocks, with whatever was spelled out put back.
pub fn action_shown(pieces: &[Seen]) -> String {
    let shown = match pieces.iter().find_map(|piece| piece.files.first()) {
        Some(file) => String::from_utf8(file.bytes.to_vec()).expect("an attached action is text"),
        None => pieces.iter().flat_map(|piece| &piece.code).map(|code| code.replace(CONTINUED, "")).collect(),
    };
    let mut parts = shown.split('⟦');
    let mut action = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('⟧').expect("every spelling is closed");
        action.extend(spelled(name));
        action.push_str(rest);
    }
    action
}

fn spelled(name: &str) -> Option<char> {
    match name {
        "empty" => None,
        "space" => Some(' '),
        "tab" => Some('\t'),
        "newline" => Some('\n'),
        "backtick" => Some('`'),
        _ => char::from_u32(u32::from_str_radix(name.trim_start_matches("U+"), 16).expect("a code point")),
    }
}
