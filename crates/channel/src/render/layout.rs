//! Decides what goes on which piece of a message.

use std::collections::HashSet;

use countersign_types::{Button, Card, Content, Outgoing, Span, Text, unicode::one_line};

use super::{
    Block, Dialect, Kind, Piece, Style, Upload,
    compose::Composer,
    markdown, plain,
    split::{Flow, Room, Sheet},
    visible,
};

/// Kept free on a card's last page, enough for a footer in which every character is escaped.
const FOOTER: Room = Room { units: 2 * Card::FOOTER_LIMIT + 100, marks: 30 };
/// How much of an attached text is also shown.
const LEAD: Room = Room { units: 800, marks: 30 };
/// Markdown with more bytes than this for each unit that its pages hold is attached without being read to the end.
const MOST_BYTES_OF_SOURCE: usize = 8;

/// Splits `message` into what the platform takes, in the order to send it.
pub fn pieces(dialect: &dyn Dialect, message: &Outgoing) -> Vec<Piece> {
    let mut layout = Layout { dialect, done: Vec::new(), last: Sheet::new(dialect), notes: Text::default() };
    message.files.iter().for_each(|file| layout.attach(Upload::of_file(file)));
    match &message.content {
        Content::Markdown(source) => layout.markdown(source),
        Content::Notice(text) => layout.notice(text, || Upload::of_text("message.txt", plain(&message.content))),
        Content::Card(card) => layout.card(card),
    }
    layout.finish(&message.buttons)
}

struct Layout<'a> {
    dialect: &'a dyn Dialect,
    done: Vec<Piece>,
    last: Sheet,
    /// What is still to be said about files.
    notes: Text,
}

impl Layout<'_> {
    fn markdown(&mut self, source: &str) {
        let limits = self.dialect.limits();
        let most = limits.units.saturating_mul(limits.pages).saturating_mul(MOST_BYTES_OF_SOURCE);
        let (head, unread) = source.split_at(source.floor_char_boundary(most));
        let blocks = markdown::blocks(self.dialect, head);
        if !(unread.is_empty() && self.write_if_short(&blocks)) {
            self.lead_to(&blocks, Upload::of_text("reply.md", source.into()));
        }
        self.write_notes();
    }

    fn notice(&mut self, text: &Text, as_file: impl FnOnce() -> Upload) {
        let blocks = self.compose(text);
        if !self.write_if_short(&blocks) {
            self.lead_to(&blocks, as_file());
        }
        self.write_notes();
    }

    fn card(&mut self, card: &Card) {
        if !self.write_if_short(&self.compose(&plain::card_body(card, |_, text| Text::default().verbatim(text)))) {
            self.write_with_action_attached(card);
        }
        self.write_notes();
        if !self.last.room.holds(FOOTER) {
            self.turn_page();
        }
        // A footer is cut short rather than let onto another page, which an edit could not reach.
        let footer = self.compose(&card.footer);
        Flow::new(self.dialect, &footer).fill(&mut self.last);
        if self.last.page.blocks.is_empty() {
            self.write_ellipsis();
        }
    }

    fn write_with_action_attached(&mut self, card: &Card) {
        let limits = self.dialect.limits();
        let mut files = Vec::new();
        let body = plain::card_body(card, |number, text| {
            let shown = visible::exact(text, |_, _| false);
            if shown.len() <= LEAD.units || shown.len() as u64 > limits.file_bytes {
                return Text::default().verbatim(text);
            }
            let name = if number == 0 { "action.txt".into() } else { format!("action-{}.txt", number + 1) };
            let note = Text::from("Too long to show here. Read all of it in ").code(&name).plain(".");
            files.push(Upload::of_text(name, shown));
            note
        });
        self.write(&self.compose(&body));
        if !files.is_empty() {
            self.turn_page();
        }
        self.done.extend(files.into_iter().map(Piece::File));
    }

    /// Shows how `blocks` begin, and attaches the whole.
    fn lead_to(&mut self, blocks: &[Block], whole: Upload) {
        let mut lead = Sheet { room: LEAD, ..Sheet::new(self.dialect) };
        Flow::new(self.dialect, blocks).fill(&mut lead);
        self.write(&lead.page.blocks);
        self.write(&self.compose(&Text::from("… The whole text is in ").code(&whole.name).plain(".")));
        self.attach(whole);
    }

    fn attach(&mut self, file: Upload) {
        let limit = self.dialect.limits().file_bytes;
        let problem = match file.size {
            0 => "it is empty".into(),
            size if size > limit => format!("it has {size} bytes, and the limit here is {limit}"),
            _ => return self.done.push(Piece::File(file)),
        };
        self.notes.0.extend([Span::Foreign(file.name), Span::Plain(format!(" could not be sent: {problem}.\n"))]);
    }

    fn finish(mut self, buttons: &[Button]) -> Vec<Piece> {
        let (buttons, listed) = sort_buttons(self.dialect, buttons);
        let listed = self.compose(&listed);
        let mut trial = Sheet { room: self.last.room, ..Sheet::new(self.dialect) };
        trial.room.units = trial.room.units.saturating_sub(1);
        if Flow::new(self.dialect, &listed).fill(&mut trial) {
            self.last.page.blocks.append(&mut trial.page.blocks);
        } else {
            // A long list goes ahead of the last page, so that an edit still finds that page as it expects.
            self.done.extend(Flow::new(self.dialect, &listed).map(|sheet| Piece::Page(sheet.page)));
        }
        if self.last.page.blocks.is_empty() && !buttons.is_empty() {
            self.write_ellipsis();
        }
        self.last.page.buttons = buttons;
        self.turn_page();
        self.done
    }

    fn write_if_short(&mut self, blocks: &[Block]) -> bool {
        let most = self.dialect.limits().pages;
        let mut sheets: Vec<_> = Flow::new(self.dialect, blocks).take(most.saturating_add(1)).collect();
        if sheets.len() > most {
            return false;
        }
        self.last = sheets.pop().unwrap_or_else(|| Sheet::new(self.dialect));
        self.done.extend(sheets.into_iter().map(|sheet| Piece::Page(sheet.page)));
        true
    }

    fn write(&mut self, blocks: &[Block]) {
        let mut flow = Flow::new(self.dialect, blocks);
        while !flow.fill(&mut self.last) {
            self.turn_page();
        }
    }

    fn write_notes(&mut self) {
        self.write(&self.compose(&self.notes));
    }

    /// No platform takes a message without text.
    fn write_ellipsis(&mut self) {
        let mut block = Block::new(Kind::Prose);
        block.push("…", &Style::PLAIN);
        self.write(&[block]);
    }

    fn turn_page(&mut self) {
        let page = std::mem::replace(&mut self.last, Sheet::new(self.dialect)).page;
        if !page.blocks.is_empty() {
            self.done.push(Piece::Page(page));
        }
    }

    fn compose(&self, text: &Text) -> Vec<Block> {
        let mut composer = Composer::new(self.dialect);
        composer.text(text);
        composer.finish()
    }
}

/// The buttons that the platform takes, and a list of the others with what to type instead.
fn sort_buttons(dialect: &dyn Dialect, buttons: &[Button]) -> (Vec<Button>, Text) {
    let (mut kept, mut listed) = (Vec::new(), Text::default());
    let (mut labels, mut payloads) = (HashSet::new(), HashSet::new());
    for button in buttons {
        let button = Button { label: one_line(&button.label, usize::MAX), ..button.clone() };
        let is_new = labels.insert(button.label.clone()) & payloads.insert(button.text.clone());
        let is_whole = !button.label.is_empty() && !button.text.is_empty();
        if is_new && is_whole && kept.len() < dialect.limits().buttons && dialect.fits(&button) {
            kept.push(button);
        } else {
            listed = listed.plain("• ");
            if !button.text.ends_with(&button.label) {
                listed = listed.foreign(button.label).plain(": ");
            }
            listed = listed.code(button.text).plain("\n");
        }
    }
    (kept, listed)
}
