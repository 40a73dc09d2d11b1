//! Characters that hide themselves or their neighbours.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

const NAME_LIMIT: usize = 64;

/// Whether a reader cannot see `c`, or cannot tell it from a space or a line break. Those two are not hidden.
pub fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, SpaceSeparator, Unassigned};
    if c.is_ascii() {
        return c.is_ascii_control() && c != '\n';
    }
    // Letters, marks and symbols by category, which nevertheless draw nothing.
    let blank = matches!(
        c,
        '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}' | '\u{2800}'
            | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..='\u{E01EF}'
    );
    blank
        || matches!(
            c.general_category(),
            Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | SpaceSeparator | Unassigned
        )
}

/// Whether `c` only sets the direction of the text around it.
pub fn is_direction_mark(c: char) -> bool {
    matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line with nothing hidden in it, ending in `…` if it had more than `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().filter(|word| !word.chars().all(is_hidden));
    let mut chars = words.flat_map(|word| " ".chars().chain(word.chars().filter(|&c| !is_hidden(c)))).skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `text` with each hidden character written as JSON would escape it, so that it can do nothing to a terminal. JSON stays
/// the same JSON.
pub fn escape_hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            shown.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A name as it may be shown.
pub fn display_name(name: &str) -> String {
    one_line(name, NAME_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_short_line_without_marks() {
        assert_eq!(display_name(" Sam\r\n\u{202E}Approved \u{200B} by\tme\u{7}"), "Sam Approved by me");
        assert_eq!(display_name(&"é".repeat(64)), "é".repeat(64));
        assert_eq!(display_name(&"é".repeat(65)), "é".repeat(63) + "…");
    }
}
