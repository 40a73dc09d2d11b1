//! Styled text that belongs to no platform.

use std::{io, ops::Range, path::PathBuf, sync::Arc};

use bytes::Bytes;
use countersign_types::{Button, StoredFile, UserId, unicode::display_name};

/// One message on a platform.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    Page(Page),
    File(Upload),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Page {
    pub blocks: Vec<Block>,
    pub buttons: Vec<Button>,
}

impl Page {
    /// The only people whom the page may notify.
    pub fn mentions(&self) -> impl Iterator<Item = &UserId> {
        self.blocks.iter().flat_map(Block::runs).filter_map(|(_, style)| style.mention.as_ref())
    }

    /// The words without their styles.
    pub fn text(&self) -> String {
        self.blocks.iter().map(Block::text).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    Prose,
    Quote,
    /// The language is a short word of ASCII letters, digits and `+#-`.
    Code {
        language: Option<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "the styles combine freely")]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub strike: bool,
    /// Inline code, which has no other style and no link.
    pub code: bool,
    /// An `http` or `https` address of at most 512 ASCII characters, with no space, parenthesis or angle bracket.
    pub link: Option<Arc<str>>,
    /// Notifies this person. The run has no other style, and its text is their name in letters, digits and spaces.
    pub mention: Option<UserId>,
}

impl Style {
    pub const PLAIN: Self = Self { bold: false, italic: false, strike: false, code: false, link: None, mention: None };
    pub const BOLD: Self = Self { bold: true, italic: false, strike: false, code: false, link: None, mention: None };
    pub const CODE: Self = Self { bold: false, italic: false, strike: false, code: true, link: None, mention: None };

    pub(super) fn marks(&self) -> usize {
        let marks = [self.bold, self.italic, self.strike, self.code, self.link.is_some(), self.mention.is_some()];
        marks.into_iter().map(usize::from).sum()
    }
}

/// Text that starts on a line of its own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Block {
    pub kind: Kind,
    /// Every character counts, white space at a cut included.
    pub(super) verbatim: bool,
    text: String,
    runs: Vec<(Range<usize>, Style)>,
}

impl Block {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, in stretches of one style.
    pub fn runs(&self) -> impl Iterator<Item = (&str, &Style)> {
        self.runs_in(0..self.text.len())
    }

    pub(super) fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(super) fn runs_in(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = (&str, &Style)> {
        let first = self.runs.partition_point(|(run, _)| run.end <= start);
        let overlapping = self.runs.iter().skip(first).take_while(move |(run, _)| run.start < end);
        overlapping
            .filter_map(move |(run, style)| Some((self.text.get(run.start.max(start)..run.end.min(end))?, style)))
    }

    pub(super) fn push(&mut self, text: &str, style: &Style) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.runs.last_mut() {
            Some((run, last)) if last == style => run.end = self.text.len(),
            _ if text.is_empty() => {}
            _ => self.runs.push((start..self.text.len(), style.clone())),
        }
    }
}

/// A file to send. It is not empty, and is within the platform's limit.
#[derive(Debug, Clone, PartialEq)]
pub struct Upload {
    /// One short line, with no slash or quotation mark.
    pub name: String,
    pub size: u64,
    source: Source,
}

#[derive(Debug, Clone, PartialEq)]
enum Source {
    Disk(PathBuf),
    Memory(Bytes),
}

impl Upload {
    pub async fn read(&self) -> io::Result<Bytes> {
        match &self.source {
            Source::Disk(path) => tokio::fs::read(path).await.map(Bytes::from),
            Source::Memory(bytes) => Ok(bytes.clone()),
        }
    }

    pub(super) fn of_text(name: impl Into<String>, text: String) -> Self {
        Self { name: name.into(), size: text.len() as u64, source: Source::Memory(text.into()) }
    }

    pub(super) fn of_file(file: &StoredFile) -> Self {
        let name = display_name(&file.name).replace(['/', '\\', '"'], "_");
        let name = if name.is_empty() { "file".into() } else { name };
        Self { name, size: file.size, source: Source::Disk(file.path.clone()) }
    }
}
