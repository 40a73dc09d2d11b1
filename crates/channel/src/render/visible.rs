//! Spelling out what a reader could not otherwise see.

use countersign_types::unicode::{display_name, is_direction_mark, is_hidden};
use unicode_width::UnicodeWidthChar;

pub(super) const OPEN: char = '⟦';
pub(super) const CLOSE: char = '⟧';
/// Ends a page's part of a verbatim text, and begins the next page's.
pub const CONTINUED: &str = "⟦…⟧";

const TAB_STOP: usize = 8;

/// `text` such that no other text looks the same. `alters` is given what is shown so far, and the next character.
pub(super) fn exact(text: &str, alters: impl Fn(&str, char) -> bool) -> String {
    if text.is_empty() {
        return format!("{OPEN}empty{CLOSE}");
    }
    let mut shown = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek();
        let at_edge = shown.is_empty() || next.is_none();
        let unseen = match c {
            ' ' => at_edge || next == Some(&'\n'),
            '\n' => at_edge,
            _ => is_hidden(c),
        };
        let spelled = unseen || c == OPEN || alters(&shown, c);
        push(&mut shown, c, spelled);
    }
    shown
}

/// A program's output much as a terminal would show it: no colour codes, tabs as spaces, and plain line breaks.
pub(super) fn readable(output: &str, alters: impl Fn(&str, char) -> bool) -> String {
    let mut shown = String::with_capacity(output.len());
    let mut column = 0;
    let mut chars = anstream::adapter::strip_str(output).flat_map(str::chars).peekable();
    while let Some(c) = chars.next() {
        match c {
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' | '\n' => {
                shown.push('\n');
                column = 0;
            }
            '\t' => {
                shown.extend(std::iter::repeat_n(' ', TAB_STOP - column % TAB_STOP));
                column = 0;
            }
            _ => {
                let spelled = c.is_control() || is_direction_mark(c) || alters(&shown, c);
                push(&mut shown, c, spelled);
                column += c.width().unwrap_or(0);
            }
        }
    }
    shown
}

/// A name that can stand outside code, since no platform finds markup, a link or another mention in it.
pub(super) fn inert_name(name: &str) -> String {
    let inert = display_name(&name.replace(|c: char| !c.is_alphanumeric(), " "));
    if inert.is_empty() { "You".into() } else { inert }
}

pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || is_hidden(c))
}

fn push(shown: &mut String, c: char, spelled: bool) {
    if !spelled {
        return shown.push(c);
    }
    shown.push(OPEN);
    match c {
        ' ' => shown.push_str("space"),
        '\t' => shown.push_str("tab"),
        '\n' => shown.push_str("newline"),
        '`' => shown.push_str("backtick"),
        _ => shown.push_str(&format_code_point(c)),
    }
    shown.push(CLOSE);
}

fn format_code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}
