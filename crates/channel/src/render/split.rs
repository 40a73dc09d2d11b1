//! Fills pages with blocks, cutting them where a reader minds it least.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use super::{
    Block, Dialect, Kind, Page, Style, utf16_len,
    visible::{CLOSE, CONTINUED, OPEN, is_blank},
};

const MOST_BYTES_IN_A_UNIT: usize = 3;

/// What is left of a page.
#[derive(Debug, Clone, Copy)]
pub(super) struct Room {
    pub(super) units: usize,
    pub(super) marks: usize,
}

impl Room {
    fn less(self, units: usize, marks: usize) -> Option<Self> {
        Some(Self { units: self.units.checked_sub(units)?, marks: self.marks.checked_sub(marks)? })
    }

    pub(super) fn holds(self, other: Self) -> bool {
        self.less(other.units, other.marks).is_some()
    }
}

/// A page that is being filled.
pub(super) struct Sheet {
    pub(super) page: Page,
    pub(super) room: Room,
}

impl Sheet {
    pub(super) fn new(dialect: &dyn Dialect) -> Self {
        let limits = dialect.limits();
        Self { page: Page::default(), room: Room { units: limits.units, marks: limits.marks } }
    }
}

/// Blocks on their way onto pages. Each page takes time in proportion to its own size.
pub(super) struct Flow<'a> {
    dialect: &'a dyn Dialect,
    blocks: &'a [Block],
    /// How much of the first block is already placed.
    offset: usize,
}

impl<'a> Flow<'a> {
    pub(super) fn new(dialect: &'a dyn Dialect, blocks: &'a [Block]) -> Self {
        Self { dialect, blocks, offset: 0 }
    }

    /// Puts as much on `sheet` as fits, and says whether that was all.
    pub(super) fn fill(&mut self, sheet: &mut Sheet) -> bool {
        while let Some((block, later)) = self.blocks.split_first() {
            let rest = trimmed(block, self.offset..block.text().len());
            let is_first = sheet.page.blocks.is_empty();
            let Some(room) = sheet.room.less(usize::from(!is_first), 0) else { return false };
            match self.fit(block, rest.clone(), room) {
                Ok(left) => {
                    if place(block, rest, &mut sheet.page) {
                        sheet.room = left;
                    }
                    (self.blocks, self.offset) = (later, 0);
                }
                Err(_) if !is_first && self.is_better_on_next_page(block, rest.clone(), room) => return false,
                Err(end) => {
                    self.offset = cut(block, rest.start..end);
                    if is_first && self.offset == rest.start {
                        self.offset = block.text().ceil_char_boundary(rest.start + 1);
                    }
                    place(block, trimmed(block, rest.start..self.offset), &mut sheet.page);
                    sheet.room.units = 0;
                    return false;
                }
            }
        }
        true
    }

    fn is_better_on_next_page(&self, block: &Block, rest: Range<usize>, room: Room) -> bool {
        let whole = Sheet::new(self.dialect).room;
        room.units < whole.units / 4 || block.kind != Kind::Prose && self.fit(block, rest, whole).is_ok()
    }

    /// The room that `range` would leave, or else the offset up to which it fits.
    fn fit(&self, block: &Block, range: Range<usize>, room: Room) -> Result<Room, usize> {
        let mut at = range.start;
        let continuations = if block.verbatim { 2 * utf16_len(CONTINUED) } else { 0 };
        let mut room = room.less(continuations, usize::from(block.kind != Kind::Prose)).ok_or(at)?;
        for (text, style) in block.runs_in(range) {
            let after = |len| {
                let (head, _) = text.split_at(text.floor_char_boundary(len));
                room.less(self.dialect.measure(&block.kind, style, head), style.marks())
            };
            let most = room.units.saturating_mul(MOST_BYTES_IN_A_UNIT);
            let Some(left) = (text.len() <= most).then(|| after(text.len())).flatten() else {
                let len = largest(text.len().min(most), |len| after(len).is_some());
                return Err(at + text.floor_char_boundary(len));
            };
            (room, at) = (left, at + text.len());
        }
        Ok(room)
    }
}

impl Iterator for Flow<'_> {
    type Item = Sheet;

    fn next(&mut self) -> Option<Sheet> {
        while !self.blocks.is_empty() {
            let mut sheet = Sheet::new(self.dialect);
            self.fill(&mut sheet);
            if !sheet.page.blocks.is_empty() {
                return Some(sheet);
            }
        }
        None
    }
}

/// The largest number up to `most` that `fits`, or else zero.
fn largest(most: usize, fits: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

fn trimmed(block: &Block, range: Range<usize>) -> Range<usize> {
    let text = block.text().get(range.clone()).unwrap_or_default();
    let tail = match block.kind {
        _ if block.verbatim => return range,
        Kind::Code { .. } => text.trim_start_matches('\n'),
        Kind::Prose | Kind::Quote => text.trim_start(),
    };
    let start = range.end - tail.len();
    start..start + tail.trim_end().len()
}

/// Where to end a page that has room for `fitting`: after a line, else after a word, else after a grapheme.
fn cut(block: &Block, fitting: Range<usize>) -> usize {
    let rest = block.text().get(fitting.start..).unwrap_or_default();
    let head = rest.get(..fitting.len()).unwrap_or_default();
    let after_last = |gap| head.rfind(gap).map(|at| at + 1).filter(|&len| len > head.len() / 2);
    let after_grapheme = || {
        let next = rest.ceil_char_boundary(head.len() + 1);
        GraphemeCursor::new(next, rest.len(), true).prev_boundary(rest, 0).ok()?.filter(|&len| len > 0)
    };
    let len = after_last('\n').or_else(|| after_last(' ')).or_else(after_grapheme).unwrap_or(head.len());
    // A character that is spelled out stays in one piece too.
    let open_spelling =
        head.get(..len).and_then(|kept| kept.rsplit_once(OPEN)).filter(|(_, name)| !name.contains(CLOSE));
    fitting.start + open_spelling.map(|(before, _)| before.len()).filter(|&len| len > 0).unwrap_or(len)
}

/// Adds part of a block to a page, unless it would show nothing.
fn place(block: &Block, range: Range<usize>, page: &mut Page) -> bool {
    if range.is_empty() {
        return false;
    }
    let continued = |is_cut: bool| if block.verbatim && is_cut { CONTINUED } else { "" };
    let mut part = Block::new(block.kind.clone());
    part.push(continued(range.start > 0), &Style::PLAIN);
    block.runs_in(range.clone()).for_each(|(text, style)| part.push(text, style));
    part.push(continued(range.end < block.text().len()), &Style::PLAIN);
    let shows = !is_blank(part.text());
    page.blocks.extend(shows.then_some(part));
    shows
}
