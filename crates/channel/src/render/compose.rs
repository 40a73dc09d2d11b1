//! Gathers text into blocks, making it safe for one dialect on the way.

use std::mem;

use countersign_types::{Span, Text, unicode::one_line};

use super::{Block, Dialect, Kind, Style, visible};

pub(super) struct Composer<'a> {
    dialect: &'a dyn Dialect,
    done: Vec<Block>,
    open: Block,
}

impl<'a> Composer<'a> {
    pub(super) fn new(dialect: &'a dyn Dialect) -> Self {
        Self { dialect, done: Vec::new(), open: Block::default() }
    }

    pub(super) fn finish(mut self) -> Vec<Block> {
        self.begin(Kind::Prose);
        self.done
    }

    /// Ends the open block, and opens one of this kind.
    pub(super) fn begin(&mut self, kind: Kind) {
        let draft = mem::replace(&mut self.open, Block::new(kind));
        if !visible::is_blank(draft.text()) {
            self.done.push(self.defused(&draft));
        }
    }

    /// Makes the open block end in at least `count` line breaks.
    pub(super) fn break_lines(&mut self, count: usize) {
        let present = self.open.text().bytes().rev().take(count).take_while(|&byte| byte == b'\n').count();
        self.open.push(&"\n".repeat(count - present), &Style::PLAIN);
    }

    pub(super) fn words(&mut self, words: &str, style: &Style) {
        for stretch in anstream::adapter::strip_str(words) {
            for (number, line) in stretch.split('\n').enumerate() {
                if number > 0 {
                    self.open.push("\n", &Style::PLAIN);
                }
                self.open.push(&line.replace(char::is_control, " "), style);
            }
        }
    }

    pub(super) fn inline_code(&mut self, code: &str) {
        self.open.push(&visible::readable(code, |_, _| false).replace('\n', " "), &Style::CODE);
    }

    /// A code block that is for reading, not for approving.
    pub(super) fn output(&mut self, language: Option<String>, output: &str) {
        let shown = visible::readable(output, |before, c| self.dialect.alters(before, c, false));
        self.code_block(Block::new(Kind::Code { language }), shown.trim_end().trim_start_matches('\n'));
    }

    pub(super) fn verbatim(&mut self, text: &str) {
        let shown = visible::exact(text, |before, c| self.dialect.alters(before, c, false));
        let mut block = Block::new(Kind::Code { language: None });
        block.verbatim = true;
        self.code_block(block, &shown);
    }

    pub(super) fn text(&mut self, text: &Text) {
        for span in &text.0 {
            match span {
                Span::Plain(words) => self.words(words, &Style::PLAIN),
                Span::Strong(words) => self.words(words, &Style::BOLD),
                Span::Code(code) => self.open.push(&visible::exact(code, |_, c| c == '\n'), &Style::CODE),
                Span::Foreign(words) => self.inline_code(&one_line(words, usize::MAX)),
                Span::Verbatim(text) => self.verbatim(text),
                Span::Mention { name, user } => {
                    self.open.push(&visible::inert_name(name), &Style { mention: Some(user.clone()), ..Style::PLAIN });
                }
            }
        }
    }

    fn code_block(&mut self, mut block: Block, shown: &str) {
        self.begin(self.open.kind.clone());
        block.push(shown, &Style::PLAIN);
        self.done.push(block);
    }

    /// Runs are looked at only once they are whole, since a parser hands a word over in several parts.
    fn defused(&self, draft: &Block) -> Block {
        let mut quiet = Block::new(draft.kind.clone());
        for (text, style) in draft.runs_in(0..draft.text().trim_end().len()) {
            for word_and_gap in text.split_inclusive(char::is_whitespace) {
                let (word, gap) = word_and_gap.split_at(word_and_gap.trim_end().len());
                quiet.push(word, if self.dialect.pings(word) { &Style::CODE } else { style });
                quiet.push(gap, style);
            }
        }
        let mut block = Block::new(draft.kind.clone());
        for (text, style) in quiet.runs() {
            if style.code {
                block.push(&visible::readable(text, |before, c| self.dialect.alters(before, c, true)), style);
            } else {
                block.push(text, style);
            }
        }
        block
    }
}
