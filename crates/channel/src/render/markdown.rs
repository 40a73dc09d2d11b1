//! Markdown as blocks.

use std::sync::Arc;

use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use url::Url;

use super::{Block, Dialect, Kind, Style, compose::Composer, table::Table};

const DEEPEST_INDENT: usize = 5;
const LONGEST_LINK: usize = 512;
const LONGEST_LANGUAGE: usize = 20;
const RULE: &str = "──────────";

pub(super) fn blocks(dialect: &dyn Dialect, source: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut reader = Reader::new(dialect);
    Parser::new_ext(source, options).for_each(|event| reader.read(event));
    let blocks = reader.out.finish();
    if !blocks.is_empty() {
        return blocks;
    }
    // Markup that comes to nothing, such as a lone link definition, is still what the agent said.
    let mut out = Composer::new(dialect);
    out.words(source, &Style::PLAIN);
    out.finish()
}

/// What takes the text in place of the open block.
enum Aside {
    Code { language: Option<String>, text: String },
    Table(Table),
}

struct Reader<'a> {
    out: Composer<'a>,
    aside: Option<Aside>,
    /// The style inside each open inline tag.
    styles: Vec<Style>,
    /// For each open link, the address to write after it because it cannot be a link.
    addresses: Vec<Option<String>>,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    quotes: usize,
    after_bullet: bool,
}

impl<'a> Reader<'a> {
    fn new(dialect: &'a dyn Dialect) -> Self {
        Self {
            out: Composer::new(dialect),
            aside: None,
            styles: Vec::new(),
            addresses: Vec::new(),
            lists: Vec::new(),
            quotes: 0,
            after_bullet: false,
        }
    }

    fn read(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text, false),
            Event::Code(code) => self.write(&code, true),
            // In a chat, a line break is meant.
            Event::SoftBreak | Event::HardBreak => self.new_line(1, self.lists.len()),
            Event::Rule => {
                self.paragraph();
                self.write(RULE, false);
            }
            Event::TaskListMarker(done) => self.out.words(if done { "☑ " } else { "☐ " }, &Style::PLAIN),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match (tag, &mut self.aside) {
            (Tag::Paragraph | Tag::HtmlBlock, _) => self.paragraph(),
            (Tag::Heading { .. }, _) => {
                self.paragraph();
                self.restyle(|style| style.bold = true);
            }
            (Tag::Strong, _) => self.restyle(|style| style.bold = true),
            (Tag::Emphasis, _) => self.restyle(|style| style.italic = true),
            (Tag::Strikethrough, _) => self.restyle(|style| style.strike = true),
            (Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }, aside) => {
                let link = safe_link(&dest_url).filter(|_| aside.is_none());
                let shows_itself = matches!(link_type, LinkType::Autolink | LinkType::Email);
                let needs_writing = link.is_none() && !shows_itself && !dest_url.is_empty();
                self.addresses.push(needs_writing.then(|| dest_url.into_string()));
                self.restyle(|style| style.link = link);
            }
            (Tag::BlockQuote(_), _) => self.quote(self.quotes + 1),
            (Tag::List(first), _) => {
                if self.lists.is_empty() {
                    self.paragraph();
                }
                self.lists.push(first);
            }
            (Tag::Item, _) => self.item(),
            (Tag::CodeBlock(kind), aside) => {
                *aside = Some(Aside::Code { language: language(&kind), text: String::new() });
            }
            (Tag::Table(columns), aside) => {
                *aside = Some(Aside::Table(Table::new(columns.iter().map(|&to| to == Alignment::Right).collect())));
            }
            (Tag::TableHead | Tag::TableRow, Some(Aside::Table(table))) => table.begin_row(),
            (Tag::TableCell, Some(Aside::Table(table))) => table.begin_cell(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.out.break_lines(1);
            }
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                if let Some(address) = self.addresses.pop().flatten() {
                    self.write(" (", false);
                    self.write(&address, true);
                    self.write(")", false);
                }
            }
            TagEnd::BlockQuote(_) => self.quote(self.quotes.saturating_sub(1)),
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock | TagEnd::Table => match self.aside.take() {
                Some(Aside::Code { language, text }) => self.out.output(language, &text),
                Some(Aside::Table(table)) => self.out.output(None, &table.lay_out()),
                None => {}
            },
            _ => {}
        }
    }

    fn write(&mut self, words: &str, as_code: bool) {
        self.after_bullet = false;
        match &mut self.aside {
            Some(Aside::Code { text, .. }) => text.push_str(words),
            Some(Aside::Table(table)) => table.push(words),
            None if as_code => self.out.inline_code(words),
            None => self.out.words(words, self.styles.last().unwrap_or(&Style::PLAIN)),
        }
    }

    fn restyle(&mut self, change: impl FnOnce(&mut Style)) {
        let mut style = self.styles.last().cloned().unwrap_or_default();
        change(&mut style);
        self.styles.push(style);
    }

    /// No platform nests quotes, so only the outermost makes a block.
    fn quote(&mut self, depth: usize) {
        if self.quotes == 0 || depth == 0 {
            self.out.begin(if depth == 0 { Kind::Prose } else { Kind::Quote });
        }
        self.quotes = depth;
    }

    fn paragraph(&mut self) {
        if !self.after_bullet {
            self.new_line(if self.lists.is_empty() { 2 } else { 1 }, self.lists.len());
        }
    }

    fn item(&mut self) {
        let depth = self.lists.len().saturating_sub(1);
        self.new_line(1, depth);
        let bullet = match self.lists.last_mut() {
            Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
            _ => if depth == 0 { "• " } else { "◦ " }.into(),
        };
        self.out.words(&bullet, &Style::PLAIN);
        self.after_bullet = true;
    }

    fn new_line(&mut self, breaks: usize, indent: usize) {
        self.out.break_lines(breaks);
        self.out.words(&"    ".repeat(indent.min(DEEPEST_INDENT)), &Style::PLAIN);
    }
}

fn safe_link(address: &str) -> Option<Arc<str>> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let link = url.as_str().replace('(', "%28").replace(')', "%29");
    (link.len() <= LONGEST_LINK).then(|| link.into())
}

fn language(kind: &CodeBlockKind<'_>) -> Option<String> {
    let CodeBlockKind::Fenced(info) = kind else { return None };
    let word = info.split([' ', ',']).next()?;
    let is_name = word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '#' | '-'));
    (is_name && (1..=LONGEST_LANGUAGE).contains(&word.len())).then(|| word.into())
}
