//! Pages as plain text with entities, which needs no escaping.

use countersign_channel::render::{Dialect, Kind, Limits, Page, Style, utf16_len};
use countersign_types::Button;
use teloxide_core::types::{InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity, MessageEntityKind};
use url::Url;

const LIMITS: Limits = Limits {
    units: 4096,
    // Later entities are dropped without a word, and the text under them would come alive.
    marks: 100,
    pages: 4,
    buttons: 40,
    file_bytes: 50_000_000,
};
const PAYLOAD_BYTES: usize = 64;
/// Telegram states no limit, but cuts a label to the width of the screen.
const LABEL_CHARS: usize = 64;
/// The longest label that fits half of a phone's width.
const HALF_ROW_CHARS: usize = 16;

pub(crate) struct Entities;

impl Dialect for Entities {
    fn limits(&self) -> Limits {
        LIMITS
    }

    /// The server deletes these, even inside `pre`.
    fn alters(&self, _before: &str, c: char, _inline: bool) -> bool {
        matches!(c, '\u{30A}' | '\u{333}' | '\u{33F}' | '\u{2028}'..='\u{202E}')
    }

    /// No switch turns `@name` off. After a letter or digit, as in a mail address, it is not a mention.
    fn pings(&self, word: &str) -> bool {
        word.split('@').rev().skip(1).any(|before| !before.ends_with(|c: char| c.is_ascii_alphanumeric()))
    }

    fn fits(&self, button: &Button) -> bool {
        button.text.len() <= PAYLOAD_BYTES && button.label.chars().count() <= LABEL_CHARS
    }
}

/// The entities for [`Page::text`].
pub(crate) fn entities(page: &Page) -> Vec<MessageEntity> {
    let mut entities = Vec::new();
    let mut offset = 0;
    for block in &page.blocks {
        let whole = match &block.kind {
            Kind::Prose => None,
            Kind::Quote => Some(MessageEntityKind::Blockquote),
            Kind::Code { language } => Some(MessageEntityKind::Pre { language: language.clone() }),
        };
        entities.extend(whole.map(|kind| MessageEntity::new(kind, offset, utf16_len(block.text()))));
        for (text, style) in block.runs() {
            let length = utf16_len(text);
            entities.extend(kinds(style).map(|kind| MessageEntity::new(kind, offset, length)));
            offset += length;
        }
        offset += "\n".len();
    }
    entities
}

fn kinds(style: &Style) -> impl Iterator<Item = MessageEntityKind> {
    let mention = style.mention.as_ref().map(|user| format!("tg://user?id={user}"));
    let link = style.link.as_deref().or(mention.as_deref()).and_then(|link| Url::parse(link).ok());
    let kinds = [
        link.map(|url| MessageEntityKind::TextLink { url }),
        style.bold.then_some(MessageEntityKind::Bold),
        style.italic.then_some(MessageEntityKind::Italic),
        style.strike.then_some(MessageEntityKind::Strikethrough),
        style.code.then_some(MessageEntityKind::Code),
    ];
    kinds.into_iter().flatten()
}

pub(crate) fn keyboard(buttons: &[Button]) -> InlineKeyboardMarkup {
    let per_row = if buttons.iter().all(|button| button.label.chars().count() <= HALF_ROW_CHARS) { 2 } else { 1 };
    let key = |button: &Button| InlineKeyboardButton::callback(&button.label, &button.text);
    InlineKeyboardMarkup::new(buttons.chunks(per_row).map(|row| row.iter().map(key)))
}
