//! Turns an outgoing message into pieces that a platform accepts.
//!
//! An adapter describes its platform as a [`Dialect`], calls [`pieces`], and writes each [`Page`] in its wire form:
//! the blocks one under another with a line break between them, each block's [runs](Block::runs) side by side, and
//! then the buttons. No text in a page is markup, so the adapter escapes all of it.
//!
//! What an adapter can rely on:
//!
//! - A page is within the [`Limits`], as [`Dialect::measure`] counts, and has at least one block. No block is blank.
//! - Prose and quotes neither start nor end with white space, and their line breaks are all in unstyled runs. Runs
//!   are never empty, and neighbours differ in style. Lists, headings and rules are already text, and tables are code.
//! - A code block is one unstyled run. Neither it nor inline code holds anything that the dialect
//!   [alters](Dialect::alters), and no text holds a control character but the line break.
//! - Other people's words in a card or notice are inline code, where no platform formats, links or mentions.
//! - A page is to notify the people that it [mentions](Page::mentions), and nobody else.
//! - Only the last piece has buttons, and it is a page unless the message is nothing but files. A card's last piece
//!   shows the same part of the card whatever its footer and buttons, so it alone needs editing.
//! - A message with nothing to show has no pieces.
//!
//! In verbatim text, what cannot be seen is written as `⟦tab⟧` or `⟦U+202E⟧`, as is `⟦` itself. Where such a text
//! spans pages, [`CONTINUED`] stands on both sides of the cut.

mod compose;
mod dialect;
mod layout;
mod markdown;
mod page;
mod plain;
mod split;
mod table;
mod visible;

pub use dialect::{Dialect, Limits, utf16_len};
pub use layout::pieces;
pub use page::{Block, Kind, Page, Piece, Style, Upload};
pub use plain::plain;
pub use visible::CONTINUED;
