//! Tables as aligned monospace text.

use unicode_width::UnicodeWidthStr;

/// A longer cell juts out. Padding every row to match it would take space that grows with the square of the input.
const WIDEST_COLUMN: usize = 40;
const GAP: usize = 2;

pub(super) struct Table {
    rows: Vec<Vec<String>>,
    right_aligned: Vec<bool>,
}

impl Table {
    pub(super) fn new(right_aligned: Vec<bool>) -> Self {
        Self { rows: Vec::new(), right_aligned }
    }

    pub(super) fn begin_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub(super) fn begin_cell(&mut self) {
        if let Some(row) = self.rows.last_mut() {
            row.push(String::new());
        }
    }

    pub(super) fn push(&mut self, text: &str) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()) {
            cell.push_str(&text.replace(['\t', '\n'], " "));
        }
    }

    pub(super) fn lay_out(mut self) -> String {
        let mut widths = vec![0; self.right_aligned.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().clamp(*width, WIDEST_COLUMN);
            }
        }
        let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
        self.rows.insert(self.rows.len().min(1), rule);

        let mut text = String::new();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, width), &right_aligned) in row.iter().zip(&widths).zip(&self.right_aligned) {
                let padding = width.saturating_sub(cell.width());
                let before = if right_aligned { padding } else { 0 };
                line.extend([&" ".repeat(before), cell, &" ".repeat(padding - before + GAP)].map(String::as_str));
            }
            text.extend([line.trim_end(), "\n"]);
        }
        text
    }
}
