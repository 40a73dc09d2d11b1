//! What sets one platform's messages apart from another's.

use countersign_types::Button;

use super::{Kind, Style};

/// How much a platform takes.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The size of a page: what [`Dialect::measure`] gives for each run, plus one between blocks. At least 2,000.
    pub units: usize,
    /// Marks on a page: one for each quote or code block, and one for each style and link of each run. At least 50.
    pub marks: usize,
    /// Text that needs more pages than this is attached as a file.
    pub pages: usize,
    /// Buttons on a page. Any more are listed as text.
    pub buttons: usize,
    /// The size of a file.
    pub file_bytes: u64,
}

/// One platform's way with text.
pub trait Dialect {
    fn limits(&self) -> Limits;

    /// The most UTF-16 units that one run can take on the wire, with its escapes and all the markup around it,
    /// its block's included. It is never less than the text's own length, nor less than for the text's beginning.
    fn measure(&self, _kind: &Kind, _style: &Style, text: &str) -> usize {
        utf16_len(text)
    }

    /// Whether `c` would be changed, dropped or taken for markup when it follows `before` in a code block, or in
    /// `inline` code. It is then spelled out. Control characters and hidden ones need not be named.
    fn alters(&self, _before: &str, _c: char, _inline: bool) -> bool {
        false
    }

    /// Whether this word, in prose, would notify someone whatever the adapter did. It is then set as inline code.
    fn pings(&self, _word: &str) -> bool {
        false
    }

    /// Whether the label and the payload are short enough. Neither is empty. Otherwise the button is listed as text.
    fn fits(&self, button: &Button) -> bool;
}

pub fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}
